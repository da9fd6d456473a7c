//! Arranges problems for reading: by package and by the step that they failed, with many alike as one row.

use std::collections::HashMap;
use std::hash::Hash;

use crate::model::{Category, Failure, Problem, ProblemKind};

/// Fewer alike than this are clearer in a row each.
const MANY: usize = 3;

/// The problems that the same jobs have in one step, or the faults of one workflow file.
pub struct FailedStep<'a> {
    /// Never empty.
    pub rows: Vec<Row<'a>>,
}

/// One problem, or many alike.
pub struct Row<'a> {
    pub first: &'a Problem,
    pub alike: Vec<&'a Problem>,
}

impl<'a> FailedStep<'a> {
    pub fn first(&self) -> &'a Problem {
        self.rows[0].first
    }

    /// The job and step, as the first problem shows them.
    pub fn failure(&self) -> &'a Failure {
        &self.first().lead().failure
    }

    pub fn problems(&self) -> impl Iterator<Item = &'a Problem> {
        self.rows.iter().flat_map(Row::problems)
    }
}

impl<'a> Row<'a> {
    pub fn single(problem: &'a Problem) -> Self {
        Self { first: problem, alike: Vec::new() }
    }

    pub fn problems(&self) -> impl Iterator<Item = &'a Problem> {
        std::iter::once(self.first).chain(self.alike.iter().copied())
    }

    /// "and 19 more like it".
    pub fn more(&self) -> Option<String> {
        let likeness = if self.fix_command().is_some() { "with the same fix" } else { "like it" };
        (!self.alike.is_empty()).then(|| format!("and {} more {likeness}", self.alike.len()))
    }

    /// The one command that fixes all its problems.
    pub fn fix_command(&self) -> Option<&'a str> {
        let command = self.first.lead().fix_command.as_deref();
        command.filter(|_| self.alike.iter().all(|it| it.lead().fix_command.as_deref() == command))
    }
}

/// Each package's steps together. What the change points at comes first, and tests and compile errors before lint.
pub fn steps_by_package<'a>(problems: impl IntoIterator<Item = &'a Problem>) -> Vec<FailedStep<'a>> {
    let mut problems: Vec<&Problem> = problems.into_iter().collect();
    // A type checker's errors are a compiler's, though its category is `lint`.
    let is_lint = |it: &Problem| (it.lead().category == Category::Lint, it.lead().linter.is_some());
    problems.sort_by_key(|it| (it.ruling.standing, it.changed.is_none(), is_lint(it)));
    let of_package = |mut own: Vec<&'a Problem>| {
        own.sort_by_key(|it| (it.ruling.standing, is_lint(it), it.lead().fix_command.is_some()));
        steps(own)
    };
    grouped(problems, package).into_iter().flat_map(of_package).collect()
}

pub fn package(problem: &Problem) -> Option<&str> {
    problem.lead().folder.as_deref()
}

/// Steps and rows keep the order of their first problems.
pub fn steps<'a>(problems: impl IntoIterator<Item = &'a Problem>) -> Vec<FailedStep<'a>> {
    let step = |problem: &'a Problem| {
        let failure = &problem.lead().failure;
        // Line numbers are those of the first job, so it is part of the key.
        let jobs = (!failure.in_workflow_file).then(|| (failure.job_index, problem.job_indices()));
        (jobs, &failure.step, &failure.file, failure.run_id)
    };
    grouped(problems, step).iter().map(|problems| FailedStep { rows: rows(problems) }).collect()
}

fn rows<'a>(problems: &[&'a Problem]) -> Vec<Row<'a>> {
    let mut counts = HashMap::<Likeness, usize>::new();
    problems.iter().flat_map(|problem| likenesses(problem)).for_each(|it| *counts.entry(it).or_default() += 1);
    let row = |problem: &'a Problem| {
        let fix = problem.lead().fix_command.as_deref().map(Likeness::Fix);
        let shared = fix.or_else(|| likenesses(problem).into_iter().find(|likeness| counts[likeness] >= MANY));
        (problem.ruling.action, problem.ruling.origin, shared.ok_or(problem.fingerprint()))
    };
    let groups = grouped(problems.iter().copied(), row);
    groups.into_iter().map(|mut alike| Row { first: alike.remove(0), alike }).collect()
}

#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    /// What one command fixes.
    Fix(&'a str),
    /// Tests that fail with the same words.
    Message(&'a str),
    /// The cases of one test.
    Test(&'a str),
    /// Messages that differ only in the names and numbers that they quote.
    Form(Vec<&'a str>),
}

fn likenesses(problem: &Problem) -> Vec<Likeness<'_>> {
    let lead = problem.lead();
    let message = &lead.failure.message;
    match &lead.test {
        _ if lead.is_workflow_fault() || lead.fix_command.is_some() => Vec::new(),
        Some(test) => vec![Likeness::Message(message), Likeness::Test(test.without_case())],
        None if lead.kind == ProblemKind::Diagnostic => {
            let is_fixed = |word: &&str| !word.contains(['"', '\'', '`', '‘']) && word.contains(char::is_alphabetic);
            vec![Likeness::Form(message.split_whitespace().filter(is_fixed).collect())]
        }
        None => vec![Likeness::Message(&lead.title)],
    }
}

fn grouped<T: Copy, K: Eq + Hash>(items: impl IntoIterator<Item = T>, key: impl Fn(T) -> K) -> Vec<Vec<T>> {
    let (mut groups, mut places) = (Vec::<Vec<T>>::new(), HashMap::new());
    for item in items {
        let place = *places.entry(key(item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}
