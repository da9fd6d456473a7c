//! The sentences and tables of the digest's period, not yet escaped.

use crate::report::facts::rough_duration;
use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::words::{Linked, Table, linked, plain, table};
use crate::model::*;
use crate::report::past;

/// How many of a period's new or fixed causes are shown. JSON has them all.
const CAUSES_SHOWN: usize = 15;
const SPARKLINE_WIDTH: usize = 10;

pub fn title(trends: &Trends) -> String {
    if trends.first_day == trends.last_day {
        return format!("On {}", trends.first_day);
    }
    format!("From {} to {}", trends.first_day, trends.last_day)
}

pub fn summary(trends: &Trends) -> String {
    let jobs = counted(categories(trends).iter().map(|(_, count)| count).sum(), "job");
    let runs = counted(trends.runs, "run");
    let lost = trends.health.minutes_lost.filter(|&minutes| minutes > 0).map(|it| counted(it as usize, "minute"));
    let lost = lost.map(|lost| format!(" Failures and time-outs took {lost} of runner time.")).unwrap_or_default();
    let gated = |it: &LetThrough| format!(" The gate let through {} of pull requests.", counted(it.runs, "red run"));
    format!(
        "{} of {runs} ended red. Over all attempts, {jobs} failed, not counting those caused by another job.{lost}{}",
        trends.failed_runs,
        trends.let_through.as_ref().map(gated).unwrap_or_default()
    )
}

/// Each category's failures over the period, most first.
pub fn categories(trends: &Trends) -> Vec<(Category, usize)> {
    let mut totals = BTreeMap::new();
    for (category, count) in trends.days.iter().flat_map(|day| &day.failures) {
        *totals.entry(*category).or_default() += count;
    }
    let mut totals: Vec<_> = totals.into_iter().collect();
    totals.sort_by_key(|&(_, count)| Reverse(count));
    totals
}

pub fn tables(digest: &Digest, trends: &Trends) -> Vec<Table> {
    let repos =
        |repos: &[String]| if digest.branches.len() > 1 { format!(" ({})", repos.join(", ")) } else { String::new() };
    let cause = |span: &CauseSpan, mark: &Landmark| {
        let others = if span.problems > 1 { format!(", and {} more", span.problems - 1) } else { String::new() };
        let title = plain(format!("{}{others}{}", span.title, repos(&span.repos)));
        let title = Linked { runs: runs(trends, &span.fingerprint), ..title };
        vec![title, plain(span.category), plain(span.failures), landmark(mark)]
    };
    let flake = |flake: &Flake| {
        let workflow = flake.workflow.as_ref().map(|name| format!("{name} / ")).unwrap_or_default();
        let text = format!("{workflow}{}{}", flake.name, repos(std::slice::from_ref(&flake.repo)));
        let trend = |test: &TestRecord| {
            plain(format!("{} {}", past::sparkline(&test.days, SPARKLINE_WIDTH), past::trend(test)))
        };
        let figures = [plain(flake.flakes), plain(flake.minutes)];
        [linked(text, flake.url.clone())].into_iter().chain(figures).chain(flake.record.as_ref().map(trend)).collect()
    };
    let outage =
        |it: &Outage| vec![linked(it.name.clone(), it.url.clone()), plain(it.jobs), plain(it.minutes), plain(span(it))];
    let new = trends.new_causes.iter().map(|span| cause(span, &span.first_seen));
    let fixed = trends.fixed_causes.iter().filter_map(|span| Some(cause(span, span.fixed.as_ref()?)));
    let compared = comparison(trends).into_iter().map(|row| row.map(plain).into());
    let let_through = trends.let_through.iter().flat_map(|it| &it.problems).take(CAUSES_SHOWN);
    let let_through = let_through.map(|it| vec![plain(&it.title), plain(it.runs), landmark(&it.latest)]);
    let tables = [
        table("Against the period before", &["Figure", "Now", "Before"], compared.collect()),
        table("Outages", &["Outage", "Jobs", "Minutes", "When"], trends.outages.iter().map(outage).collect())
            .map(shortened),
        table("New causes", &["Cause", "Category", "Jobs", "First seen"], new.collect()).map(shortened),
        table("Fixed causes", &["Cause", "Category", "Jobs", "Fixed"], fixed.collect()).map(shortened),
        table(
            "Flakiest tests",
            &["Test", "Flakes", "Minutes", "Trend"],
            trends.flaky_tests.iter().map(flake).collect(),
        ),
        table("Most often let through by the gate", &["Cause", "Runs", "Latest"], let_through.collect()),
        table("Flakiest jobs", &["Job", "Flakes", "Minutes lost"], trends.flaky_jobs.iter().map(flake).collect()),
    ];
    tables.into_iter().flatten().collect()
}

fn landmark(mark: &Landmark) -> Linked {
    linked(format!("{} {:.7}", mark.time.strftime("%Y-%m-%d"), mark.commit), mark.url.clone())
}

/// The period's latest runs that had a problem.
pub fn runs(trends: &Trends, fingerprint: &str) -> Vec<Linked> {
    let Some(RunsWithProblem { latest, total }) = trends.runs_by_problem.get(fingerprint) else { return Vec::new() };
    let more = (*total > latest.len()).then(|| plain(format!("and {} earlier", total - latest.len())));
    latest.iter().map(landmark).chain(more).collect()
}

/// When an outage began and ended.
pub fn span(outage: &Outage) -> String {
    let [start, end] = [outage.start, outage.end].map(|time| time.strftime("%Y-%m-%d %H:%M").to_string());
    let same_day = start.split_once(' ').and_then(|(day, _)| end.strip_prefix(day));
    format!("{start} to {} UTC", same_day.map_or(&*end, str::trim_start))
}

/// Each figure's name, and its value in this period and the one before. Empty if there is none before.
pub fn comparison(trends: &Trends) -> Vec<[String; 3]> {
    let figures = |health: &Health| {
        let green =
            (health.runs > 0).then(|| format!("{}% of {}", percent(health.green_runs, health.runs), health.runs));
        [green, health.minutes_to_green.map(rough_duration), health.minutes_lost.map(|minutes| minutes.to_string())]
            .map(|figure| figure.unwrap_or_else(|| "not known".to_owned()))
    };
    let Some(previous) = &trends.previous else { return Vec::new() };
    let values = figures(&trends.health).into_iter().zip(figures(previous));
    let names = ["Green runs", "Median time to green", "Minutes lost"];
    names.into_iter().zip(values).map(|(name, (now, before))| [name.to_owned(), now, before]).collect()
}

/// To the nearest, but 0 and 100 only for none and all.
fn percent(part: usize, whole: usize) -> usize {
    let nearest = (200 * part + whole) / (2 * whole);
    if part == 0 || part == whole { nearest } else { nearest.clamp(1, 99) }
}

fn shortened(mut table: Table) -> Table {
    if table.rows.len() > CAUSES_SHOWN {
        table.title += &format!(" (the latest {CAUSES_SHOWN} of {})", table.rows.len());
        table.rows.truncate(CAUSES_SHOWN);
    }
    table
}

/// One line of block characters a category, at most `width` long: where there are more days, each stands for several.
pub fn sparklines(trends: &Trends, width: usize) -> Vec<(Category, usize, String)> {
    const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let stride = trends.days.len().div_ceil(width.max(1)).max(1);
    let counts = |category| -> Vec<usize> {
        trends.days.chunks(stride).map(|days| days.iter().filter_map(|day| day.failures.get(&category)).sum()).collect()
    };
    let categories = categories(trends);
    let top = categories.iter().flat_map(|&(category, _)| counts(category)).max().unwrap_or(1);
    let block = |count: usize| if count == 0 { '·' } else { BLOCKS[(count * BLOCKS.len()).div_ceil(top) - 1] };
    categories.into_iter().map(|(it, total)| (it, total, counts(it).into_iter().map(block).collect())).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_share_is_rounded_but_never_to_none_or_all() {
        let shares = [(2, 3), (1, 3), (0, 5), (5, 5), (999, 1000), (1, 1000)];
        assert_eq!(shares.map(|(part, whole)| super::percent(part, whole)), [67, 33, 0, 100, 99, 1]);
    }
}
