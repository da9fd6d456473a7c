//! Seeded properties of the scanner.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::{Evidence, Finder, Interest, Mark, Scanner, Sieve, Step, shape_of};

#[rustfmt::skip]
const PIECES: [&str; 26] = [
    "\n", "\n", "\n", "\r\n", "\r", "2025-03-01T10:00:00.0000000Z ", "##[group]Run ", "##[endgroup]", "##[error]",
    "Process completed with exit code 1.", "error: ", "Run ", "  ", "\x1b[31m", "^[[0m", "\0", "漢é", "\u{feff}",
    "travis_time:start", "section_start:1:step_script\r", "\n2025-03-01T10:00:01.0000000Z ", "01O ", "\x1b[", "\x1b[?25l",
    "\u{a0}", "\t",
];

fn sieve() -> Sieve {
    Sieve::new([("error", Interest::High)], Default::default(), Default::default(), String::new())
}

fn scan(chunks: &[&[u8]]) -> Evidence {
    let sieve = sieve();
    let mut scanner = Scanner::new(&sieve);
    chunks.iter().for_each(|chunk| scanner.feed(chunk));
    scanner.finish()
}

fn first_places<const STRIDE: usize>(words: &[&str], text: &str) -> Vec<Option<usize>> {
    let mut places = vec![None; words.len()];
    let note = |word: usize, at: usize| places[word] = places[word].into_iter().chain([at]).min();
    Finder::<STRIDE>::new(words).each_in(text.as_bytes(), note);
    places
}

fn log() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        60 => select(&PIECES[..]).prop_map(str::to_owned),
        1 => (1_usize..9000).prop_map(|count| "wide ".repeat(count)),
    ];
    prop::collection::vec(piece, 0..400).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn chunk_boundaries_change_nothing(log in log(), size in 1_usize..5000, cut: Index) {
        let bytes = log.as_bytes();
        let whole = scan(&[bytes]);
        prop_assert_eq!(&scan(&bytes.chunks(size).collect::<Vec<_>>()), &whole);
        let (head, tail) = bytes.split_at(cut.index(bytes.len() + 1));
        prop_assert_eq!(&scan(&[head, b"", tail]), &whole);
    }

    #[test]
    fn the_short_cut_for_usual_lines_changes_nothing(log in log()) {
        let sieve = sieve();
        let mut scanner = Scanner::new(&sieve);
        (1..).zip(log.split('\n')).for_each(|(number, line)| scanner.line(number, None, line.as_bytes()));
        prop_assert_eq!(scan(&[log.as_bytes()]), scanner.finish());
    }

    #[test]
    fn the_finder_agrees_with_a_plain_search(
        words in prop::collection::vec("[ab :]{1,16}|[ab]?a{8,20}b?", 1..30),
        parts in prop::collection::vec((any::<Index>(), "[aAbB :]{0,5}|a{0,40}"), 0..8),
    ) {
        let text: String = parts.iter().map(|(word, filler)| word.get(&words).to_uppercase() + filler).collect();
        let (words, text): (Vec<&str>, _) = (words.iter().map(String::as_str).collect(), text.to_lowercase());
        let expected: Vec<_> = words.iter().map(|word| text.find(word)).collect();
        prop_assert_eq!(&first_places::<1>(&words, &text), &expected);
        prop_assert_eq!(&first_places::<4>(&words, &text), &expected);
    }

    #[test]
    fn packing_changes_nothing(log in log()) {
        let (plain, mut packed) = (scan(&[log.as_bytes()]), scan(&[log.as_bytes()]));
        packed.steps.pack();
        prop_assert_eq!(&packed.clone(), &plain);
        let marked = |steps: &[Step]| {
            steps.iter().flat_map(|step| &step.lines).filter(|line| line.mark != Mark::Output).count()
        };
        prop_assert_eq!(marked(packed.steps.outline()), marked(&plain.steps));
        prop_assert!(packed.steps.is_packed());
    }

    #[test]
    fn a_shape_ignores_numbers_and_spacing_alone(parts in prop::collection::vec(("[a-z:]{1,90}", "[0-9 ]{0,40}"), 1..9)) {
        let bare: String = parts.iter().map(|(word, _)| &**word).collect();
        let spaced: String = parts.iter().flat_map(|(word, number)| [&**word, number]).collect();
        prop_assert_eq!(shape_of(bare.as_bytes()), shape_of(spaced.as_bytes()));
        prop_assert_ne!(shape_of(bare.as_bytes()), shape_of(format!("X{}", &bare[1..]).as_bytes()));
    }

    #[test]
    fn a_kept_line_has_its_true_number(log in log()) {
        let numbered: String = (1..).zip(log.split('\n')).map(|(number, line)| format!("{line} x<{number}>\n")).collect();
        for step in &scan(&[numbered.as_bytes()]).steps {
            for line in step.lines.iter().chain(&step.script) {
                let source = numbered.split('\n').nth(line.number as usize - 1).unwrap_or_default();
                let was_overwritten = source.contains('\r') && !line.text.contains(" x<");
                prop_assert!(line.text.ends_with(&format!("<{}>", line.number)) || was_overwritten, "{line:?}");
            }
        }
    }
}

#[test]
fn a_chunk_that_is_shared_among_threads_reads_as_small_ones_do() {
    let line = |number: usize| {
        format!("{} {number:x}\n", ["error: unit", "\x1b[1mbuilt the unit"][usize::from(!number.is_multiple_of(97))])
    };
    let log: String = (0..60_000).map(line).collect();
    assert!(log.len() > 1 << 20);
    assert_eq!(scan(&[log.as_bytes()]), scan(&log.as_bytes().chunks(4096).collect::<Vec<_>>()));
}

#[test]
fn routine_lines_that_pass_in_bulk_keep_their_numbers_and_places() {
    let line = |number: u64| match number {
        1 => "##[group]Run make".to_owned(),
        2 => "##[endgroup]".to_owned(),
        _ if number.is_multiple_of(5000) => format!("error: unit {number}"),
        _ => format!("built unit {number}"),
    };
    let log: String = (1..30_000).map(|number| format!("2025-03-01T10:00:00.0000000Z {}\n", line(number))).collect();
    let kept = &scan(&[log.as_bytes()]).steps[0].lines;
    let expected = (5000..30_000).step_by(5000).flat_map(|error| error - 4..=error + 8).chain(29_850..30_000);
    let expected: Vec<_> = expected.map(|number| (number, number - 3, line(number))).collect();
    assert_eq!(kept.iter().map(|it| (it.number, it.ordinal, it.text.clone())).collect::<Vec<_>>(), expected);
}
