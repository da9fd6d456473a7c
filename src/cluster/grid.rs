//! Lays a workflow's jobs out by their matrix axes: one axis across, and the rest of each name down the side.

use std::collections::{BTreeSet, HashMap};

use crate::model::job_name::{self, Axes};
use crate::model::{Grid, JobResult};

/// Stands for the column's value in a row's label.
const BLANK: &str = "*";
/// The most characters that the columns' names may take together.
const MAX_WIDTH: usize = 64;
/// Two names that differ in a word may well be no matrix.
const MIN_JOBS: usize = 3;

/// A name with one of its words blanked, and that word.
type Reading = (String, String);

/// The matrices, largest first, and then the jobs that are in none.
pub fn grids(jobs: &[JobResult]) -> Vec<Grid> {
    let names = short_names(jobs);
    let mut left: Vec<(&JobResult, &String, Vec<Reading>)> =
        jobs.iter().zip(&names).map(|(job, name)| (job, name, readings(name))).collect();
    let mut grids = Vec::new();
    while let Some((columns, labels)) = best_axis(left.iter().flat_map(|(_, _, readings)| readings)) {
        let mut rows: Vec<_> = labels.into_iter().map(|label| (label, vec![None; columns.len()])).collect();
        left.retain(|(job, _, readings)| {
            let place = |(label, value): &Reading| {
                let (row, column) =
                    (rows.iter().position(|row| row.0 == *label)?, columns.iter().position(|it| it == value)?);
                rows[row].1[column].is_none().then_some((row, column))
            };
            let Some((row, column)) = readings.iter().find_map(place) else { return true };
            rows[row].1[column] = Some((*job).clone());
            false
        });
        rows.retain(|(_, cells)| cells.iter().any(Option::is_some));
        grids.push(Grid { columns, rows });
    }
    let rows: Vec<_> = left.into_iter().map(|(job, name, _)| (name.clone(), vec![Some(job.clone())])).collect();
    grids.extend((!rows.is_empty()).then_some(Grid { columns: Vec::new(), rows }));
    grids
}

/// Drops the callers that every job shares, and a callee that only repeats its caller.
fn short_names(jobs: &[JobResult]) -> Vec<String> {
    let mut names: Vec<Vec<&str>> = jobs.iter().map(|job| job.name.split(" / ").collect()).collect();
    names.iter_mut().for_each(Vec::dedup);
    let is_shared =
        |at: &usize| names.len() > 1 && names.iter().all(|it| it.len() > at + 1 && it[*at] == names[0][*at]);
    let shared = (0..).take_while(is_shared).count();
    names.iter().map(|parts| parts[shared..].join(" / ")).collect()
}

fn readings(name: &str) -> Vec<Reading> {
    let Axes { values, separators } = Axes::of(name);
    let label = |blanked: &str| {
        let values = values.iter().map(|&value| if value == blanked { BLANK } else { value }).chain([""]);
        separators.iter().zip(values).flat_map(|(&separator, value)| [separator, value]).collect()
    };
    // The first word says what the job is.
    values.iter().skip(1).map(|&value| (label(value), value.to_owned())).collect()
}

/// The values that lay out the most jobs, and the rows that they make.
fn best_axis<'a>(readings: impl Iterator<Item = &'a Reading>) -> Option<(Vec<String>, Vec<String>)> {
    let (mut rows, mut places) = (Vec::<(&str, BTreeSet<&str>)>::new(), HashMap::new());
    for (label, value) in readings {
        let place = *places.entry(label).or_insert_with(|| {
            rows.push((label, BTreeSet::new()));
            rows.len() - 1
        });
        rows[place].1.insert(value);
    }
    let width = |values: &BTreeSet<&str>| values.iter().map(|value| value.chars().count() + 1).sum::<usize>();
    let axes: BTreeSet<_> =
        rows.iter().map(|(_, values)| values).filter(|it| it.len() > 1 && width(it) <= MAX_WIDTH).collect();
    let full = |axis: &'_ BTreeSet<&str>, values: &BTreeSet<&str>| values.len() > 1 && values.is_subset(axis);
    let placed = |axis| rows.iter().filter(|(_, values)| full(axis, values)).map(|(_, it)| it.len()).sum::<usize>();
    let covered = |axis| rows.iter().filter(|(_, it)| it.is_subset(axis)).map(|(_, it)| it.len()).sum::<usize>();
    let axes = axes.into_iter().filter(|axis| placed(axis) >= MIN_JOBS);
    let axis = axes.max_by_key(|axis| (covered(axis), std::cmp::Reverse(width(axis))))?;
    let stem = |label: &'a str| job_name::words(label).next();
    let stems: BTreeSet<_> =
        rows.iter().filter(|(_, values)| full(axis, values)).map(|(label, _)| stem(label)).collect();
    let belongs = |(label, values): &&(&'a str, BTreeSet<&str>)| values.is_subset(axis) && stems.contains(&stem(label));
    let mut columns: Vec<String> = axis.iter().map(|&value| value.to_owned()).collect();
    columns.sort_by_cached_key(|value| job_name::sort_key(value));
    Some((columns, rows.iter().filter(belongs).map(|(label, _)| (*label).to_owned()).collect()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::State;

    fn drawn(names: &[&str]) -> Vec<String> {
        let job =
            |name: &&str| JobResult { name: (*name).to_owned(), state: State::Passed, fingerprint: None, url: None };
        let row = |(label, cells): &(String, Vec<Option<JobResult>>)| {
            format!("{label} {}", cells.iter().map(|cell| if cell.is_some() { 'x' } else { '.' }).collect::<String>())
        };
        let lines = |grid: &Grid| [vec![grid.columns.join(" ")], grid.rows.iter().map(row).collect()].concat();
        grids(&names.iter().map(job).collect::<Vec<_>>()).iter().flat_map(lines).collect()
    }

    #[test]
    fn bracketed_values_stay_whole_and_an_included_job_joins_its_matrix() {
        let names = [
            "lint",
            "t (ubuntu-24, 3.10)",
            "t (ubuntu-24, 3.9)",
            "t (win-22, 3.10)",
            "t (win-22, 3.9)",
            "t (mac-15, 3.10)",
        ];
        assert_eq!(
            drawn(&names),
            ["3.9 3.10", "t (ubuntu-24, *) xx", "t (win-22, *) xx", "t (mac-15, *) .x", "", "lint x"]
        );
    }

    #[test]
    fn shared_callers_and_repeated_callees_are_dropped() {
        let names =
            ["v / a-1-cpu / a-1-cpu", "v / a-2-cpu / a-2-cpu", "v / b-1-gpu / b-1-gpu", "v / b-2-gpu / b-2-gpu"];
        assert_eq!(drawn(&names), ["1 2", "a-*-cpu xx", "b-*-gpu xx"]);
    }

    #[test]
    fn jobs_of_one_name_each_get_a_cell() {
        assert_eq!(drawn(&["t 1", "t 2", "t 3", "t 3", ""]), ["1 2 3", "t * xxx", "", "t 3 x", " x"]);
    }
}
