//! Checks with a real GitHub-flavoured Markdown parser that a stranger's text stays text.

use comrak::nodes::{AstNode, NodeValue};
use comrak::{Arena, Options, parse_document};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::render;
use crate::model::*;

const OUR_SITE: &str = "https://github.example/";
const LIMIT: usize = 65_536;
const STANDINGS: [Standing; 6] =
    [Standing::Fix, Standing::Investigate, Standing::Retry, Standing::Flaky, Standing::Base, Standing::KnockOn];
#[rustfmt::skip]
const PIECES: [&str; 66] = [
    "@", "@octocat", "@acme/team", "#", "#12", "GH-12", "acme/widgets#12", "&#64;octocat", "&commat;x", "\\@x", "1",
    "https://evil.example/a", "www.evil.example", "me@evil.example", "mailto:a@b.example", "<https://evil.example>",
    "[", "]", "(", ")", "!", "[a](//evil.example)", "![a](//evil.example/a.png)", "[a]: //evil.example", "[a]", "[^1]",
    "<", ">", "<img src=x>", "</details>", "</summary>", "<!--", "-->", "<!-- ci-triage -->", "<script>", "<?",
    "`", "``", "```", "````", "~~~", "~~", "*", "**", "_", "__", "$", "\\", "|", "| a | b |\n|---|---|", "- [ ] ",
    "\n", "\n\n", "\r", "\t", " ", "    ", "# ", "1. ", "---", "===", "\u{202e}", "\u{a0}", "a_b", ":100:", "`a`",
];

fn hostile() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(&PIECES[..]), 0..7).prop_map(|pieces| pieces.concat())
}

/// A problem in which every text that a log, job or branch can reach is taken from `text`.
fn problem(id: usize, jobs: usize, text: &mut impl FnMut() -> String) -> Problem {
    let mut finding = |job: usize| Finding {
        fingerprint: Fingerprint::of(&id.to_string()),
        test: (jobs == 2).then(|| text().into()),
        title: text(),
        basis: Basis::Cause,
        reproduce: Some(text()),
        failure: Failure {
            job: text().into(),
            job_index: 10 * id + job,
            step: Some(text().into()),
            workflow: Some(text().into()),
            line: Some(9),
            message: format!("{} {id}", text()).into(),
            excerpt: (9..11).map(|line| ExcerptLine { line, text: text() }).filter(|_| jobs != 3).collect(),
            url: Some(format!("{OUR_SITE}job/{job}")),
            command: Some(text()),
            location: Some(Location { path: text().into(), line: Some(1), ..Location::default() }),
            ..Failure::default()
        },
        ..Finding::default()
    };
    let findings = (0..jobs).map(&mut finding).collect();
    Problem {
        priors: vec![Prior { base: OnBase::NeverRan(text().into()), ..Prior::default() }],
        changed: Some(text().into()),
        ruling: Ruling { origin: Origin::New, advice: text(), ..Ruling::default() },
        names: vec![text()],
        contrast: Some(text()),
        ..Problem::of(findings)
    }
}

fn comment(problems: Vec<(Standing, &Problem)>, gaps: &[Gap], limit: usize) -> String {
    let ruled =
        |(standing, it): (_, &Problem)| Problem { ruling: Ruling { standing, ..it.ruling.clone() }, ..it.clone() };
    let problems: Vec<Problem> = problems.into_iter().map(ruled).collect();
    let (commit, pending) = ("0123456789", Pending::default());
    render(
        &Briefing {
            commit,
            url: None,
            runs: &[],
            problems: problems.iter().collect(),
            let_through: Vec::new(),
            pending,
            unexplained: 0,
            gaps,
            missing: &[],
            notes: &[],
            new_warnings: &[],
        },
        limit,
    )
}

/// Every standing, and a gap.
fn comment_of(mut text: impl FnMut() -> String) -> String {
    let standings = [&[Standing::Fix; 2][..], &STANDINGS].concat();
    let problems: Vec<_> = (0..standings.len()).map(|id| problem(id, 1 + id % 3, &mut text)).collect();
    let gaps = [Gap::new(text(), text())];
    comment(standings.into_iter().zip(&problems).collect(), &gaps, usize::MAX)
}

fn parse<'a>(arena: &'a Arena<'a>, markdown: &str) -> &'a AstNode<'a> {
    let mut options = Options::default();
    let on = &mut options.extension;
    (on.table, on.autolink, on.strikethrough, on.tasklist, on.footnotes, on.math_dollars) =
        (true, true, true, true, true, true);
    parse_document(arena, markdown, &options)
}

/// The headings, cells, links and HTML of a comment. Fails on anything that we never write.
fn skeleton(markdown: &str) -> Vec<String> {
    let arena = Arena::new();
    let mut bones = Vec::new();
    for node in parse(&arena, markdown).descendants() {
        match &node.data.borrow().value {
            NodeValue::Heading(heading) => bones.push(format!("h{}", heading.level)),
            NodeValue::Link(link) => bones.push(link.url.clone()),
            NodeValue::HtmlBlock(html) => bones.push(without_code(&html.literal)),
            NodeValue::HtmlInline(html) => bones.push(html.clone()),
            NodeValue::CodeBlock(code) => assert!(code.fenced && matches!(&*code.info, "text" | "diff"), "{markdown}"),
            NodeValue::Text(text) => assert!(!would_notify(text), "{text:?} in\n{markdown}"),
            NodeValue::Strong(_) => assert!(node.children().count() == 1 && is_label(node), "{markdown}"),
            NodeValue::Document | NodeValue::Paragraph | NodeValue::Code(_) => {}
            NodeValue::TableCell => bones.push("cell".to_owned()),
            NodeValue::Table(_) | NodeValue::TableRow(_) => {}
            NodeValue::List(_) | NodeValue::Item(_) => {}
            other => panic!("{other:?} in\n{markdown}"),
        }
    }
    bones
}

/// A fold's title quotes names, as the only content of a `<code>`.
fn without_code(html: &str) -> String {
    regex::Regex::new("<code>[^<>\n]*</code>").unwrap().replace_all(html, "").into_owned()
}

/// Our own bold text opens a paragraph, or is the headline.
fn is_label<'a>(node: &'a AstNode<'a>) -> bool {
    node.previous_sibling().is_none() || node.data.borrow().sourcepos.start.line == 1
}

/// GitHub finds these in text after parsing, so a backslash does not stop them.
fn would_notify(text: &str) -> bool {
    let numbered = |mark| text.split(mark).skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    text.contains('@') || text.contains("://") || text.contains(":100:") || numbered("#") || numbered("GH-")
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_strangers_text_never_changes_the_comments_shape(texts in prop::collection::vec(hostile(), 1..40)) {
        let mut texts = texts.into_iter().cycle();
        // An empty text would rightly remove its line, so each has a letter at one end or the other.
        let mut flip = false;
        let hostile = comment_of(|| {
            let text = texts.next().unwrap();
            flip = !flip;
            if flip { text + "x" } else { format!("x{text}") }
        });
        prop_assert_eq!(skeleton(&hostile), skeleton(&comment_of(|| "plain".to_owned())), "{}", hostile);
    }

    #[test]
    fn a_strangers_text_alone_links_nowhere(text in hostile()) {
        let plain = skeleton(&comment_of(|| "plain".to_owned()));
        prop_assert!(skeleton(&comment_of(|| text.clone())).iter().all(|bone| plain.contains(bone)));
    }
}

#[test]
fn a_secret_is_redacted_in_every_field_even_where_it_is_cut() {
    let token = format!("ghp_{}", "aB3".repeat(12));
    for padding in [0, 190, 283, 590] {
        let comment = comment_of(|| format!("{} {token} https://me:swordfish@host/", "x".repeat(padding)));
        assert!(!comment.contains("ghp_") && !comment.contains("swordfish"), "{comment}");
    }
}

#[test]
fn detail_is_dropped_in_order_and_the_comment_says_so() {
    let problems: Vec<_> = (0..30).map(|id| problem(id, 2, &mut || "some text".to_owned())).collect();
    let standings = std::iter::repeat_n(Standing::Fix, 10).chain(std::iter::repeat(Standing::Base));
    let problems: Vec<_> = standings.zip(&problems).collect();
    let mut text = comment(problems.clone(), &[], usize::MAX);
    assert!(!text.contains("Left out"));
    for dropped in ["the link to each job", "lines of 20 rows", "lines of 26 rows", "lines of 27 rows", "most links"] {
        assert!(!text.contains(dropped));
        text = comment(problems.clone(), &[], text.len() - 1);
        assert!(text.lines().last().unwrap().contains(dropped), "{text}");
        assert!(text.starts_with("❌ **10 to fix, 20 not yours**") && text.contains("\n! ") && text.contains("| 30 |"));
    }
    assert!(comment(problems, &[], text.len() - 1).contains("; 6 more problems."));
}

#[test]
fn the_longest_texts_in_many_problems_still_fit() {
    // Backticks lengthen the fences around them, and the clef takes four bytes.
    for long in ["`".repeat(650), ("𝄞".repeat(320) + "\n").repeat(2)] {
        let problems: Vec<_> = (0..30).map(|id| problem(id, 2, &mut || long.clone())).collect();
        let text = comment(problems.iter().map(|problem| (Standing::Fix, problem)).collect(), &[], LIMIT);
        assert!(text.len() <= LIMIT && text.contains("30 to fix") && text.contains("| 1 |"));
        skeleton(&text);
    }
}
