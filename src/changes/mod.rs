//! Finds which versions differ between a green job and a red one, ranks them, and accuses one only on evidence.

mod clues;
mod edits;
pub mod locks;
mod step;
mod versions;

use std::cmp::Reverse;

pub use self::clues::Fault;
use self::edits::Edits;
pub use self::edits::edit_of;
use self::step::Step;
pub use self::versions::{between, of_calls};
use crate::log::Evidence;
use crate::model::{Category, Change, ChangeKind, ChangedFile, Changes, Clue, Edit, Finding, Job, ProblemKind};
use crate::patterns::Catalogue;
use crate::patterns::words::{INTERFACE_ERRORS, SELDOM_TO_BLAME, TEST_HARNESSES, WHOLE_PROGRAM_CHECKERS};

/// What the commits between a green job and a red one changed.
#[derive(Clone, Copy)]
pub enum Commits<'a> {
    /// No file, if the commit is the same.
    Changing(&'a [ChangedFile]),
    Unread,
}

/// An outage, a full disk or a time limit passes through whatever code happens to run.
pub fn may_explain(finding: &Finding) -> bool {
    (finding.has_telling_values() || !finding.is_transient() && INTERFACE_ERRORS.is_in(&finding.failure.message))
        && !finding.basis.is_knock_on()
        && !matches!(finding.category, Category::Timeout | Category::Cancelled)
}

/// Whether two runs of a job had other versions of what they used.
pub fn differ(one: &Evidence, other: &Evidence, catalogue: &Catalogue, repo: &str) -> bool {
    between(one, other, catalogue).iter().any(|it| it.kind != ChangeKind::Runner && !is_own(it, repo))
}

/// Beside a log that the user gives. Only the logs can then show that the commit is the same.
pub fn beside_baseline(finding: &Finding, red: &Evidence, green: &Job, catalogue: &Catalogue) -> Option<Changes> {
    let log = green.evidence.as_ref().filter(|_| may_explain(finding))?;
    let commits =
        if red.commit.is_some() && red.commit == log.commit { Commits::Changing(&[]) } else { Commits::Unread };
    Some(rank(between(log, red, catalogue), &Fault::of(finding, red), green, commits, ""))
}

/// One job of a problem was compared. The others are cleared only if their logs have the suspect's version too.
pub fn hold_to_all<'a>(changes: &mut Changes, mut logs: impl Iterator<Item = Option<&'a Evidence>>) {
    changes.clears_commit &=
        changes.suspect().is_some_and(|it| logs.all(|log| log.is_some_and(|log| has_after(log, it))));
}

fn has_after(log: &Evidence, change: &Change) -> bool {
    let is_after = |version: &str| change.after.split(", ").any(|it| it == version);
    log.environment.get(&change.name).is_some_and(|it| is_after(it))
        || log.environment.contains_key(&format!("{}@{}", change.name, change.after))
        || log.versions.iter().any(|it| is_after(&it.version) && normal(&it.name) == normal(&change.name))
}

/// A name as Python imports it, which is also how names are compared.
fn normal(name: &str) -> String {
    name.to_ascii_lowercase().replace('-', "_")
}

struct Weighed {
    change: Change,
    clue: Option<Clue>,
    step: Step,
    /// It changes often and breaks little, or is a detail of the image or of another package.
    is_bystander: bool,
    /// The package that brought it has taken over its clue.
    is_brought: bool,
    /// The package whose clue it has taken over.
    through: Option<String>,
}

impl Weighed {
    fn weight(&self) -> impl Ord + use<> {
        let strength = match self.clue {
            None | Some(Clue::LargestStep) => 0,
            Some(Clue::Ran) => 4,
            Some(Clue::InTraceback) => 6,
            Some(Clue::MissingProgram) => 8,
            Some(Clue::Raised) => 9,
            Some(Clue::Complained) => 11,
            Some(Clue::Named) => 13,
        };
        // Of two large steps, that of the language reaches more code.
        let reach = u8::from(self.change.kind == ChangeKind::Toolchain && self.step == Step::Major);
        let counts = strength > 0 || !self.is_bystander;
        (counts, strength + self.step as u8 + reach, !self.is_brought)
    }
}

/// `repo` is the repository's name, by which the project's own package is known.
pub fn rank(changes: Vec<Change>, fault: &Fault, green: &Job, commits: Commits, repo: &str) -> Changes {
    let edits = Edits::of(commits, fault);
    let weigh = |change: Change| {
        let (name, step, is_own) = (normal(&change.name), Step::of(&change), is_own(&change, repo));
        let is_detail = match change.kind {
            ChangeKind::Package => {
                change.registry == "system" || name.starts_with("types_") || name.starts_with("@types/")
            }
            ChangeKind::Toolchain | ChangeKind::Image => step == Step::Patch,
            ChangeKind::Action | ChangeKind::Runner => true,
        };
        // What runs the tests does not change the values that they compute.
        let is_detail = is_detail || TEST_HARNESSES.has(&name) && fault.is_comparison();
        let clue = fault.clue(&change, step).filter(|_| !is_own);
        Weighed {
            change,
            clue,
            step,
            is_bystander: is_own || is_detail || SELDOM_TO_BLAME.has(&name),
            is_brought: false,
            through: None,
        }
    };
    let mut all: Vec<Weighed> = changes.into_iter().map(weigh).collect();
    blame_bringers(&mut all);
    all.sort_by_cached_key(|it| (Reverse(it.weight()), it.change.kind, it.change.name.clone()));
    let leader = all.first().filter(|first| all.get(1).is_none_or(|second| first.weight() > second.weight()));
    let clue = leader.and_then(|leader| accusation(leader, fault, &edits));
    let is_firm = match clue {
        Some(Clue::Complained | Clue::MissingProgram) => true,
        // A flaky test also passes through libraries, and raises their errors.
        Some(Clue::Named) if fault.finding.kind != ProblemKind::Test && fault.finding.category == Category::Build => {
            true
        }
        Some(Clue::Named | Clue::Raised | Clue::InTraceback) => fault.is_interface_error || all[0].step >= Step::Major,
        Some(Clue::Ran | Clue::LargestStep) | None => false,
    };
    let is_beyond_edits = edits.edit <= Edit::Prose
        || edits.edit == Edit::OtherCode && clue == Some(Clue::Named) && fault.is_between_libraries();
    Changes {
        job: fault.finding.failure.job.clone(),
        through: all.first().and_then(|it| it.through.clone()),
        ranked: all.into_iter().map(|it| it.change).collect(),
        clue,
        edit: edits.edit,
        clears_commit: is_firm && is_beyond_edits && !edits.leave_doubt && fault.was_passed_by(green),
        green_url: green.url.clone(),
    }
}

/// The project's own package, whose version follows its commits.
fn is_own(change: &Change, repo: &str) -> bool {
    let is_namesake = repo.rsplit('/').next().is_some_and(|repo| normal(repo) == normal(&change.name));
    change.kind == ChangeKind::Package && (is_namesake || change.after.contains("+g") && change.after.contains("dev"))
}

/// A package crosses a major version only because the one that needs it did, so that is the one to pin.
fn blame_bringers(all: &mut [Weighed]) {
    let pointed_at: Vec<usize> = (0..all.len()).filter(|&at| all[at].clue.is_some()).collect();
    for mut at in pointed_at {
        let mut visited = vec![at];
        while let Some(bringer) = (0..all.len()).find(|it| !visited.contains(it) && brings(&all[*it], &all[at])) {
            if all[bringer].clue < all[at].clue {
                all[bringer].clue = all[at].clue;
                all[bringer].through = all[at].through.clone().or(Some(all[at].change.name.clone()));
            }
            all[bringer].step = all[bringer].step.max(all[at].step);
            all[at].is_brought = true;
            visited.push(bringer);
            at = bringer;
        }
    }
}

fn brings(parent: &Weighed, child: &Weighed) -> bool {
    let (name, own) = (normal(&parent.change.name), normal(&child.change.name));
    let is_part = own.strip_prefix(&name).is_some_and(|rest| ["_core", "_derive", "_macros"].contains(&rest));
    let is_plugin = parent.clue == child.clue && clues::brings_program(&own, &name);
    let is_breaking = parent.step >= Step::Early && child.step >= Step::Early;
    parent.change.registry == child.change.registry
        && (is_part || is_plugin || is_breaking && child.change.needed_by.contains(&parent.change.name))
}

/// The more the commits could explain, the more it takes.
fn accusation(leader: &Weighed, fault: &Fault, edits: &Edits) -> Option<Clue> {
    let stands_out = !leader.is_bystander && leader.step >= Step::Yearly;
    let clue = leader.clue.or(stands_out.then_some(Clue::LargestStep))?;
    let name = normal(&leader.change.name);
    let holds = match (edits.edit, clue) {
        (Edit::Involved, _) => false,
        _ if edits.add_name_beside(&leader.change) => false,
        // The runner starts its containers before any of the project's code.
        (Edit::OtherCode, Clue::Named) if leader.change.kind == ChangeKind::Image => {
            fault.finding.category == Category::Workflow
        }
        (_, Clue::Ran) if leader.step < Step::Early && leader.change.kind != ChangeKind::Action => false,
        (Edit::Versions, Clue::MissingProgram) => leader.step == Step::Major,
        (Edit::None | Edit::Prose | Edit::Versions, _) => true,
        (Edit::Unknown, clue) => clue == Clue::Named && fault.is_between_libraries(),
        (Edit::OtherCode, _) if edits.mention(&leader.change) => false,
        (Edit::OtherCode, Clue::Complained) => {
            !WHOLE_PROGRAM_CHECKERS.has(&name) || leader.change.kind == ChangeKind::Package && fault.mentions(&name)
        }
        (Edit::OtherCode, Clue::Named | Clue::Raised | Clue::InTraceback) => fault.is_interface_error,
        (Edit::OtherCode, Clue::LargestStep) => fault.is_between_libraries(),
        (Edit::OtherCode, Clue::Ran | Clue::MissingProgram) => false,
    };
    holds.then_some(clue)
}
