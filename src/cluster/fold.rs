//! Folds a matrix's job names into a few: `linux-{3.9…3.13}-rocm{6.1,6.2.4}`. A fold names no job that is not given.

use std::collections::BTreeMap;

use crate::model::job_name::{self, Axes};

/// The values that each axis takes; it stands for every combination of them.
type Row<'a> = Vec<Vec<&'a str>>;

/// `caller` is a prefix that every job of the workflow has, and so tells nothing.
pub fn names(jobs: &[&str], caller: Option<&str>) -> Vec<String> {
    let without_caller =
        |job: &&str| job_name::shortened(caller.and_then(|caller| job.strip_prefix(caller)).unwrap_or(job));
    let mut short: Vec<String> = jobs.iter().map(without_caller).collect();
    short.sort_by_cached_key(|job| job_name::sort_key(job));
    short.dedup();
    let mut shapes = BTreeMap::<Vec<&str>, Vec<Row>>::new();
    for Axes { values, separators } in short.iter().map(|job| Axes::of(job)) {
        shapes.entry(separators).or_default().push(values.into_iter().map(|value| vec![value]).collect());
    }
    let mut folded = Vec::new();
    for (separators, mut rows) in shapes {
        let axes = separators.len() - 1;
        // Names of one word are no matrix.
        for axis in (0..axes).rev().filter(|_| axes > 1) {
            rows = merge_along(axis, rows);
        }
        folded.extend(rows.iter().map(|row| spell(&separators, row)));
    }
    folded.sort_by_cached_key(|name| job_name::sort_key(name));
    folded
}

fn merge_along(axis: usize, rows: Vec<Row>) -> Vec<Row> {
    let mut merged = BTreeMap::<Row, Vec<&str>>::new();
    for mut row in rows {
        let values = std::mem::take(&mut row[axis]);
        merged.entry(row).or_default().extend(values);
    }
    let rows = merged.into_iter().map(|(mut row, mut values)| {
        values.sort_by_cached_key(|value| job_name::sort_key(value));
        row[axis] = values;
        row
    });
    rows.collect()
}

fn spell(separators: &[&str], row: &Row) -> String {
    let values = row.iter().map(|values| choice(values)).chain([String::new()]);
    separators.iter().zip(values).map(|(separator, values)| format!("{separator}{values}")).collect()
}

/// `rocm{6.1,6.2}` or `{macos,ubuntu}-latest`, with what the values share outside the braces.
fn choice(values: &[&str]) -> String {
    let [first, _, ..] = values else { return values.concat() };
    let all_have = |has: &dyn Fn(&str) -> bool| values.iter().all(|value| has(value));
    let stem = first.find(|c: char| c.is_ascii_digit()).map_or("", |digit| &first[..digit]);
    let is_versioned = |value: &str| value.strip_prefix(stem).is_some_and(|rest| rest.starts_with(char::is_numeric));
    let prefix = if all_have(&is_versioned) { stem } else { "" };
    let tail = first[prefix.len()..].find(['-', ' ']).map_or("", |at| &first[prefix.len() + at..]);
    let suffix = if all_have(&|value| value[prefix.len()..].ends_with(tail)) { tail } else { "" };
    let cores: Vec<&str> = values.iter().map(|value| &value[prefix.len()..value.len() - suffix.len()]).collect();
    let runs = cores.chunk_by(|a, b| follows(a, b)).map(|run| match run {
        [low, _, .., high] => format!("{low}…{high}"),
        _ => run.join(","),
    });
    format!("{prefix}{{{}}}{suffix}", runs.collect::<Vec<_>>().join(","))
}

/// Whether `next` is `value` with its last number raised by one.
fn follows(value: &str, next: &str) -> bool {
    let head = value.trim_end_matches(|c: char| c.is_ascii_digit());
    let number = |text: &str| text.strip_prefix(head)?.parse::<u32>().ok().map(u64::from);
    number(value).zip(number(next)).is_some_and(|(low, high)| low + 1 == high)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_grid_folds_to_one_name() {
        let grid = ["3.9", "3.10", "3.11"]
            .map(|py| ["6.1", "6.2.4"].map(|gpu| format!("ci / {py}-rocm{gpu} / {py}-rocm{gpu}")));
        let jobs: Vec<&str> = grid.iter().flatten().map(String::as_str).collect();
        assert_eq!(names(&jobs, Some("ci / ")), ["{3.9…3.11}-rocm{6.1,6.2.4}"]);
    }

    #[test]
    fn a_hole_in_the_grid_is_not_papered_over() {
        let jobs =
            ["t (macos-latest, 18)", "t (ubuntu-latest, 18)", "t (windows-latest, 18)", "t (windows-latest, 20)"];
        assert_eq!(names(&jobs, None), ["t (windows-latest, {18,20})", "t ({macos,ubuntu}-latest, 18)"]);
        assert_eq!(names(&["s 1", "s 2", "s 3", "s 5"], None), ["s {1…3,5}"]);
    }
}
