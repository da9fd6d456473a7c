//! Joins findings whose fingerprints differ but whose problem is one. Every rule works through an index, not on pairs.

use std::collections::{BTreeMap, HashMap, HashSet};

use aho_corasick::AhoCorasick;

use crate::judge::identity::{self, file, file_of_bare_test, is_specific, own_words, telling, test_key};
use crate::model::{Basis, Category, Finding, Location, ProblemKind, job_name};

/// A diagnostic needs this many telling words before finding it inside another means anything.
const MIN_QUOTED_WORDS: usize = 3;
/// A name's words are only perhaps matrix values, so what is left without them must say more than usual.
const MIN_WORDS_WITHOUT_NAME: usize = 2;
/// How many findings of one fingerprint, and how many earlier ones with one clue, are compared.
const MOST_COMPARED: usize = 50;

/// A finding that states its cause, and the group that it is in.
type Member<'a> = (usize, &'a Finding);

/// Each of `groups` holds the findings of one fingerprint.
pub fn same_problems(groups: Vec<Vec<Finding>>) -> Vec<Vec<Finding>> {
    let mut sets = Sets::of(&groups);
    let jobs: HashSet<usize> = sets.jobs.iter().flatten().copied().collect();
    if jobs.len() > 1 {
        let members = groups.iter().enumerate().flat_map(|(index, group)| {
            let most = if group[0].kind == ProblemKind::Other { MOST_COMPARED } else { 1 };
            group.iter().take(most).map(move |finding| (index, finding))
        });
        let stated = members.filter(|(_, finding)| finding.basis == Basis::Cause && !finding.is_workflow_fault());
        let (transient, lasting): (Vec<_>, Vec<_>) = stated.partition(|(_, finding)| finding.is_transient());
        for members in [transient, lasting] {
            by_equal_clues(&members, &mut sets);
            by_quotation(&members, &mut sets);
        }
    }
    let mut merged = BTreeMap::<usize, Vec<Vec<Finding>>>::new();
    for (index, group) in groups.into_iter().enumerate() {
        merged.entry(sets.root(index)).or_default().push(group);
    }
    let commonest_first = |mut groups: Vec<Vec<Finding>>| {
        groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
        groups.into_iter().flatten().collect()
    };
    merged.into_values().map(commonest_first).collect()
}

/// Union-find over the groups.
struct Sets {
    parents: Vec<usize>,
    /// For each root, the jobs of its groups.
    jobs: Vec<HashSet<usize>>,
}

impl Sets {
    fn of(groups: &[Vec<Finding>]) -> Self {
        let jobs = |group: &Vec<Finding>| group.iter().map(|finding| finding.failure.job_index).collect();
        Self { parents: (0..groups.len()).collect(), jobs: groups.iter().map(jobs).collect() }
    }

    fn root(&mut self, mut item: usize) -> usize {
        while self.parents[item] != item {
            self.parents[item] = self.parents[self.parents[item]];
            item = self.parents[item];
        }
        item
    }

    /// Returns whether they are now one. Two problems that one job has both of are two.
    fn join(&mut self, one: usize, other: usize) -> bool {
        let (one, other) = (self.root(one), self.root(other));
        if one != other && self.jobs[one].is_disjoint(&self.jobs[other]) {
            let (small, large) =
                if self.jobs[one].len() < self.jobs[other].len() { (one, other) } else { (other, one) };
            let jobs = std::mem::take(&mut self.jobs[small]);
            self.jobs[large].extend(jobs);
            self.parents[small] = large;
        }
        self.root(one) == self.root(other)
    }
}

/// Two findings with an equal clue are one problem, unless they are in different files.
#[derive(PartialEq, Eq, Hash)]
enum Clue<'a> {
    /// One test, failing with other values on another platform.
    Test(String),
    /// One test that two runners name differently: the name's last word, its place and its message.
    TestAt(&'a str, &'a Location, &'a str),
    /// The same text, though it happens to hold a matrix value of only one job.
    Text(Vec<String>),
    /// The same text but for each job's own name.
    TextWithoutName(Vec<String>),
    /// Two compilers, or two versions of the linter with this name and command, each in its own words at one line.
    Place(&'a str, u64, Option<[Option<&'a str>; 2]>),
    /// One host, failing in several ways.
    Host(&'a str),
}

fn clues(finding: &Finding) -> Vec<Clue<'_>> {
    if let Some(test) = &finding.test {
        let named = Clue::Test(test_key(test, &own_words(job_name::matrix_words(&finding.failure.job))));
        let place = finding.failure.location.as_ref().filter(|location| location.line.is_some());
        let placed = test.rsplit(' ').next().zip(place).map(|(word, at)| Clue::TestAt(word, at, &finding.signature));
        return [named].into_iter().chain(placed).collect();
    }
    let whole = identity::words(finding, &[]);
    let nameless = identity::words(finding, &own_words(job_name::words(&finding.failure.job)));
    let mut clues = Vec::new();
    if is_specific(finding, &whole) {
        clues.push(Clue::Text(whole));
        clues.extend((telling(&nameless) >= MIN_WORDS_WITHOUT_NAME).then_some(Clue::TextWithoutName(nameless)));
    }
    match (finding.category, &finding.failure.location) {
        (Category::Build | Category::Lint, Some(Location { path, line: Some(line), .. })) => {
            // Linters check for different things, so only one that ran in the same way can mean the same.

            let linter = (finding.category == Category::Lint)
                .then_some([finding.linter.as_deref(), finding.failure.command.as_deref()]);
            clues.push(Clue::Place(path.file_name(), *line, linter));
        }
        (Category::Network, _) => clues.extend(finding.host.as_deref().map(Clue::Host)),
        _ => {}
    }
    clues
}

fn may_share_file(one: &Finding, other: &Finding) -> bool {
    let file = if one.test.is_some() { file_of_bare_test } else { file };
    one.package.as_ref().zip(other.package.as_ref()).is_none_or(|(one, other)| one == other)
        && (!one.is_in_source()
            || one.folder.as_ref().zip(other.folder.as_ref()).is_none_or(|(one, other)| one == other))
        && file(one).zip(file(other)).is_none_or(|(one, other)| one.may_be(&other))
}

fn by_equal_clues(members: &[Member], sets: &mut Sets) {
    let mut earlier = HashMap::<Clue, Vec<Member>>::new();
    for &(group, finding) in members {
        for clue in clues(finding) {
            let alike = earlier.entry(clue).or_default();
            let joined =
                alike.iter().any(|&(other, theirs)| may_share_file(finding, theirs) && sets.join(group, other));
            if !joined && alike.len() < MOST_COMPARED {
                alike.push((group, finding));
            }
        }
    }
}

/// One job's problem appears word for word in another's: a compile error quoted by a linter, or by a container's build.
fn by_quotation(members: &[Member], sets: &mut Sets) {
    let spaced = |finding: &Finding| {
        let words = identity::words(finding, &[]);
        (format!(" {} ", words.join(" ")), is_specific(finding, &words) && telling(&words) >= MIN_QUOTED_WORDS)
    };
    let texts: Vec<_> = members.iter().filter(|(_, it)| it.test.is_none()).map(|&it| (it, spaced(it.1))).collect();
    let mut quotable = BTreeMap::new();
    for (member, (text, _)) in texts.iter().filter(|(_, (_, is_telling))| *is_telling) {
        quotable.entry(text).or_insert(*member);
    }
    let Ok(searcher) = AhoCorasick::new(quotable.keys()) else { return };
    let owners: Vec<Member> = quotable.into_values().collect();
    for ((group, finding), (text, _)) in &texts {
        for found in searcher.find_overlapping_iter(text).filter(|found| found.len() < text.len()) {
            let (other, theirs) = owners[found.pattern()];
            if may_share_file(finding, theirs) {
                sets.join(*group, other);
            }
        }
    }
}
