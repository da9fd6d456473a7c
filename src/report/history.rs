//! Words what other runs show of a problem.

use std::collections::HashSet;

use serde::Serialize;

use super::changes;
use crate::model::*;
use crate::patterns::layout::quoted;

const OTHER_BEGINNINGS: usize = 5;

/// The grounds for an origin.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct History {
    /// One sentence, such as "passed on 7 of 8 re-runs".
    pub summary: String,
    /// The run that proves it.
    pub proof_url: Option<String>,
    /// An earlier attempt of this run failed the same way.
    came_back: bool,
    /// The line on what is to blame: a version, a machine, or a base that has been fixed since. It opens `details` too.
    pub change: Option<String>,
    /// Further sentences: `change`, last green, first red, the commits between.
    pub details: Vec<String>,
    /// How its re-runs have ended.
    record: Option<Record>,
    /// The last run without it.
    pub last_green: Option<Landmark>,
    /// The first run with it.
    pub first_red: Option<Landmark>,
    /// The commits that may have brought it, the likeliest first.
    pub commits: Vec<Commit>,
    /// The command that finds which of them did.
    pub bisect: Option<String>,
    /// Other branches that have it.
    pub branches: Vec<RefName>,
    /// What shows that it is flaky.
    flake: Option<FlakeProof>,
    /// How many runs of other branches had this fault within an hour.
    outage_runs: Option<usize>,
    /// For how many days a fault that looks transient has failed run after run.
    days_standing: Option<i64>,
}

impl History {
    pub fn of(problem: &Problem) -> Option<Self> {
        let (Ruling { origin, grounds, .. }, none) = (&problem.ruling, Prior::default());
        let prior = problem.prior().or(problem.changes().filter(|it| !it.ranked.is_empty()).map(|_| &none))?;
        let change = problem.fixed_on_base().map(fixed).or_else(|| changes::suspect(problem));
        let suspected = problem.suspected_start().filter(|_| problem.fixed_on_base().is_none());
        let came_back = problem.priors.iter().find_map(|prior| match &prior.recurrence {
            Recurrence::CameBack(url) => Some(url),
            _ => None,
        });
        let days_standing = problem.priors.iter().filter_map(|prior| prior.days_standing).max();
        let (reruns, start) = (prior.reruns.as_ref(), prior.start.as_ref());
        let outage = (!prior.outage.is_empty()).then(|| {
            format!(
                "An outage: {} of other branches had this fault within an hour.",
                counted(prior.outage.len(), "run")
            )
        });
        let (summary, proof_url) = match (grounds, reruns, &prior.intermittence) {
            (Grounds::Reruns, Some(reruns), _) => {
                (recoveries(reruns.record), reruns.pass.as_ref().and_then(|it| it.url.clone()))
            }
            (Grounds::Intermittence, _, Some(found)) => (intermittence(found), found.failure.job.url.clone()),
            (Grounds::Outage, ..) => (outage.clone().unwrap_or_default(), prior.outage[0].url.clone()),
            (Grounds::Drift, ..) if let Some(found) = problem.changes() => {
                (changes::acquittal(found).to_owned(), found.green_url.clone())
            }
            _ => on_base(&prior.base, *origin),
        };
        let details = [
            change.clone(),
            came_back.map(|_| "It came back on a re-run: an earlier attempt failed the same way.".to_owned()),
            days_standing
                .map(|days| format!("It has failed run after run for {days} days or more, so it is no flake.")),
            outage.filter(|_| *grounds != Grounds::Outage),
            start.and_then(landmarks),
            suspected.and_then(beginning),
            changes::innocent(problem),
            (!prior.branches.is_empty()).then(|| {
                format!("It also fails on {}.", listed(prior.branches.iter().map(RefName::to_string), usize::MAX))
            }),
            reruns.filter(|_| *origin != Origin::Flaky).and_then(|reruns| no_flake(reruns, problem)),
            incompleteness(problem).map(str::to_owned),
            prior
                .is_cut_short
                .then(|| "The search stopped at its budget of requests; asking again goes further.".to_owned()),
        ];
        Some(Self {
            summary,
            proof_url: proof_url.or_else(|| came_back?.clone()),
            came_back: came_back.is_some(),
            bisect: suspected.filter(|_| change.is_none()).and_then(|start| bisect(start, problem)),
            change,
            details: details.into_iter().flatten().collect(),
            record: reruns.map(|reruns| reruns.record),
            last_green: start.and_then(|start| start.last_green.as_ref()).map(Landmark::of),
            first_red: start.map(|start| Landmark::of(&start.first_red)),
            commits: suspected.map(commits).unwrap_or_default().to_vec(),
            branches: prior.branches.clone(),
            flake: match grounds {
                Grounds::Reruns => Some(FlakeProof::Rerun),
                Grounds::Intermittence => prior.intermittence.as_ref().map(|found| found.proof),
                Grounds::Base | Grounds::Outage | Grounds::Drift => None,
            },
            outage_runs: Some(prior.outage.len()).filter(|&runs| runs > 0),
            days_standing,
        })
    }

    /// The details but for the line on what is to blame, for a format that gives that a place of its own.
    pub fn story(&self) -> &[String] {
        &self.details[usize::from(self.change.is_some())..]
    }

    /// That of the problem to start with, and the commits that may have brought those that began at other times.
    pub fn of_cluster(cluster: &Cluster, problems: &[Problem]) -> Option<Self> {
        let mut history = Self::of(cluster.lead(problems))?;
        let beginnings = cluster.problems.iter().filter_map(|&index| {
            let start = problems[index].suspected_start()?;
            Some((index, start, beginning(start)?))
        });
        let mut told = HashSet::new();
        let others: Vec<_> =
            beginnings.filter(|(index, _, said)| told.insert(said.clone()) && *index != cluster.problems[0]).collect();
        for (index, start, sentence) in others.iter().take(OTHER_BEGINNINGS) {
            let lead = problems[*index].lead();
            let name = lead.test.as_ref().map_or(&*lead.title, |test| test.short());
            history.details.push(format!("First red for \"{name}\": {}. {sentence}", start.first_red.short_sha()));
            let new: Vec<_> =
                commits(start).iter().filter(|it| history.commits.iter().all(|known| known.sha != it.sha)).collect();
            history.commits.extend(new.into_iter().cloned());
        }
        if others.len() > OTHER_BEGINNINGS {
            history.details.push("Further problems began with other commits, which `--format json` lists.".to_owned());
        }
        Some(history)
    }
}

fn on_base(base: &OnBase, origin: Origin) -> (String, Option<String>) {
    let (at, job, likeness) = match base {
        OnBase::NotAsked => return (String::new(), None),
        OnBase::NotListed => return ("The runs of the base branch could not be read.".to_owned(), None),
        OnBase::NeverRan(branch) => {
            return (format!("No recent run on {branch} ran this job, so there is nothing to compare."), None);
        }
        OnBase::Unread(branch, run) => {
            return (format!("The run on {branch} at {} could not be read.", run.short_sha()), None);
        }
        OnBase::Compared(branch, job, likeness) => (format!("{branch} at {}", job.run.short_sha()), job, likeness),
    };
    let sentence = match likeness {
        Likeness::AtOtherLine if origin != Origin::Base => format!("It fails on {at} too, but at another line."),
        Likeness::Same | Likeness::AtOtherLine => format!("It also fails on {at}, for the same cause."),
        Likeness::WithOtherValues => format!("It fails on {at} too, but with other values in its message."),
        Likeness::InFewerJobs => format!("It fails on {at} too, but in fewer jobs."),
        Likeness::Passed => format!("The job passed on {at}."),
        Likeness::OtherCause | Likeness::Hidden => format!("The job fails on {at} too, but not for this cause."),
        Likeness::Unproven => format!("The job fails on {at} too, but nothing shows that the cause is the same."),
    };
    (sentence, job.url().map(str::to_owned))
}

fn recoveries(Record { reruns, passed }: Record) -> String {
    format!(
        "It has failed and then passed on one commit: passed on {passed} of {}.",
        counted(reruns as usize, "re-run")
    )
}

/// Why a problem that has passed on a re-run is not called flaky.
pub(super) fn no_flake(reruns: &Reruns, problem: &Problem) -> Option<String> {
    reruns.pass.as_ref()?;
    let but = match (reruns.unlike, problem.involvement) {
        (Some(Unlike::OwnChange), _) => {
            return Some(
                "It has passed on a re-run, but only in this pull request, which may have made it flaky.".to_owned(),
            );
        }
        (Some(Unlike::OtherMessage), _) => "then it failed with another message",
        (Some(Unlike::OtherVersions), _) => "on another image or with other versions",
        (Some(Unlike::FewerJobs), _) => "then it failed in fewer jobs at once",
        (None, Involvement::Unread) => "the files that this pull request changes could not be read",
        (None, Involvement::ChangesFile) if problem.lead().test.is_some() => {
            "this pull request changes the test's file or its set-up"
        }
        (None, Involvement::ChangesFile) => "this pull request changes that file",
        (None, _) => return Some(recoveries(reruns.record)),
    };
    Some(format!("It has passed on a re-run before, but {but}."))
}

/// Why a problem that other runs have too is not excused.
fn incompleteness(problem: &Problem) -> Option<&'static str> {
    match Some(problem.lead().failure.completeness).filter(|_| problem.is_inherited())? {
        Completeness::Whole | Completeness::Unlisted(_) => None,
        Completeness::AnnotationsOnly => Some("The log was not read, so it may hold a new failure too."),
        Completeness::Cut => Some("The log is cut off, so it may hide a new failure too."),
        Completeness::Overflowed => {
            Some("The step printed more errors than ci-triage keeps, so one of them may be new.")
        }
    }
}

fn intermittence(Intermittence { proof, branch, failures, runs, .. }: &Intermittence) -> String {
    let rate = format!("in {failures} of {}", counted(*runs, "run"));
    match proof {
        FlakeProof::InJob => format!("On {branch} it has failed and then passed within one job. It failed {rate}."),
        _ => format!("It fails now and then on {branch}, and passes on the next commit: it failed {rate}."),
    }
}

fn landmarks(start: &Start) -> Option<String> {
    let describe =
        |run: &RunInfo| format!("{} (run {}, {})", run.short_sha(), run.number, run.created_at.strftime("%Y-%m-%d"));
    let (branch, red, bound) =
        (&start.branch, describe(&start.first_red), if start.is_exact { "" } else { " or before" });
    match &start.last_green {
        Some(green) => Some(format!("Last green on {branch}: {}. First red: {red}{bound}.", describe(green))),
        None => start.goes_back.then(|| format!("Red on {branch} since {red} or before.")),
    }
}

fn commits(start: &Start) -> &[Commit] {
    start.between.iter().flat_map(|between| &between.commits).next().map_or(&[], |(commits, _)| commits)
}

/// What it began with.
fn beginning(start: &Start) -> Option<String> {
    let between = start.between.as_ref()?;
    if between.after == start.first_red.head_sha {
        return Some("It began with no new commit, so no change in the repository is to blame.".to_owned());
    }
    let Some((commits, total)) = &between.commits else {
        return Some(format!("The commits between: {:.7}..{}.", between.after, start.first_red.short_sha()));
    };
    let describe = |Commit { sha, title, author }: &Commit| {
        format!("{sha:.7} {title}{}", author.as_ref().map(|author| format!(" (by {author})")).unwrap_or_default())
    };
    let more = total.saturating_sub(commits.len() as u64);
    let shown: Vec<_> = commits.iter().map(describe).chain((more > 0).then(|| format!("and {more} more"))).collect();
    let order =
        between.telling_file.as_ref().map(|file| format!(", first those that change {file}")).unwrap_or_default();
    (!shown.is_empty()).then(|| format!("{} between{order}: {}.", counted(*total as usize, "commit"), shown.join("; ")))
}

fn bisect(start: &Start, problem: &Problem) -> Option<String> {
    let between = start.between.as_ref().filter(|it| it.commits.as_ref().is_some_and(|(_, total)| *total > 1))?;
    let [bad, good] = [&start.first_red.head_sha, &between.after].map(|sha| quoted(&format!("{sha:.10}")));
    let run = problem.lead().reproduce.as_deref().map(|command| {
        let is_one_program =
            !command.contains(['&', ';', '|']) && command.split(' ').next().is_some_and(|it| !it.contains('='));
        if is_one_program {
            format!(" && git bisect run {command}")
        } else {
            format!(" && git bisect run sh -c {}", quoted(command))
        }
    });
    Some(format!("git bisect start {bad} {good}{}", run.unwrap_or_default()))
}

fn fixed(run: &RunInfo) -> String {
    let branch = run.head_branch.as_ref().map_or("the base branch".to_owned(), RefName::to_string);
    format!("It has since been fixed on {branch}, at {} (run {}).", run.short_sha(), run.number)
}
