//! Keeps the versions that a log states, up to a bound.

use std::collections::{HashMap, HashSet};
use std::hash::BuildHasher;

use crate::model::Version;
use crate::patterns::{Stated, VersionRules};

const MOST_VERSIONS: usize = 5000;
const MOST_LINES_REMEMBERED: usize = 50_000;

pub struct Versions<'a> {
    rules: &'a VersionRules,
    /// Each with how many had been stated before its last mention.
    kept: HashMap<Version, u64>,
    stated: u64,
    /// Hashes of the step's lines that have been read. A build says much the same over and over.
    seen: HashSet<u64>,
    heading: Option<Heading>,
    /// The latest package at the top level of a tree, and its indentation.
    top: Option<(String, usize)>,
}

struct Heading {
    rule: usize,
    name: Option<String>,
    /// How many lines in a row have stated nothing.
    misses: u32,
}

impl<'a> Versions<'a> {
    pub fn new(rules: &'a VersionRules) -> Self {
        Self { rules, kept: HashMap::new(), stated: 0, seen: HashSet::new(), heading: None, top: None }
    }

    /// Only a line with a cue can state a version.
    pub fn is_idle(&self) -> bool {
        self.heading.is_none()
    }

    /// `cued` are the rules of which the line holds a cue, in order.
    #[inline]
    pub fn read(&mut self, line: &[u8], cued: &[u16]) {
        if !(cued.is_empty() && self.is_idle()) {
            self.read_likely(line, cued);
        }
    }

    #[inline(never)]
    fn read_likely(&mut self, line: &[u8], cued: &[u16]) {
        let (rules, hash) = (self.rules, self.seen.hasher().hash_one(line));
        let is_new = !cued.is_empty() && !self.seen.contains(&hash);
        let Some(line) = (is_new || !self.is_idle()).then(|| str::from_utf8(line).ok()).flatten() else { return };
        let relayed = std::iter::once_with(|| rules.prefixes.layers(line).skip(1)).flatten();
        for text in [line.trim()].into_iter().chain(relayed) {
            if self.read_row(text) {
                return;
            }
            let mut cued = cued.iter().map(|&rule| usize::from(rule)).filter(|_| is_new);
            match cued.find_map(|rule| Some((rule, rules.list[rule].read(text)?))) {
                Some((rule, Stated::Heading(name))) => return self.heading = Some(Heading { rule, name, misses: 0 }),
                Some((_, Stated::Versions(versions))) => {
                    versions.into_iter().for_each(|it| self.keep_in_tree(it, line.len() - text.len()));
                    break;
                }
                None => {}
            }
        }
        self.heading.take_if(|heading| {
            heading.misses += 1;
            heading.misses > rules.list[heading.rule].within
        });
        if is_new && self.seen.len() < MOST_LINES_REMEMBERED {
            self.seen.insert(hash);
        }
    }

    fn read_row(&mut self, text: &str) -> bool {
        let Some(heading) = &mut self.heading else { return false };
        let Some(version) = self.rules.list[heading.rule].read_row(text, heading.name.as_deref()) else { return false };
        heading.misses = 0;
        // A heading that gives the name has one version.
        self.heading.take_if(|heading| heading.name.is_some());
        self.keep(version);
        true
    }

    /// Under the last package of a tree there is only indentation.
    fn keep_in_tree(&mut self, (mut version, is_nested): (Version, bool), indentation: usize) {
        let is_tree = version.registry == "node";
        match &self.top {
            Some((top, own)) if is_tree && (is_nested || indentation > *own) => {
                version.needed_by.push(top.clone());
            }
            _ => self.top = is_tree.then(|| (version.name.clone(), indentation)),
        }
        self.keep(version);
    }

    fn keep(&mut self, version: Version) {
        self.stated += 1;
        if self.kept.len() < MOST_VERSIONS || self.kept.contains_key(&version) {
            self.kept.insert(version, self.stated);
        }
    }

    pub fn end_step(&mut self) {
        self.seen.clear();
        (self.heading, self.top) = (None, None);
    }

    /// In the order of their last mentions. None if there were too many, as a part could hide a later install.
    pub fn finish(self) -> Vec<Version> {
        let is_whole = self.kept.len() < MOST_VERSIONS;
        let mut all: Vec<_> = self.kept.into_iter().filter(|_| is_whole).collect();
        all.sort_unstable_by_key(|&(_, order)| order);
        all.into_iter().map(|(version, _)| version).collect()
    }
}
