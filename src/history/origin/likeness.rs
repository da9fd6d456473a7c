//! Other runs excuse only a failure like their own: with the same message, and in about as many jobs.

use std::collections::HashSet;
use std::rc::Rc;

use super::suspect::Suspect;
use crate::history::summary::ProblemSummary;

/// A number that has had this many values is a measurement, and any other is like them.
const VALUES_OF_A_MEASUREMENT: usize = 3;
/// A number with this many digits is a time or an id.
const DIGITS_OF_AN_ID: usize = 10;
const TIME_UNITS: [&str; 8] = ["ms", "s", "sec", "secs", "second", "seconds", "milliseconds", "minutes"];
/// A number after one of these says where, and not what.
const PLACES: [&str; 5] = ["line", "column", "port", "pid", "process"];
const INEQUALITIES: [&str; 8] =
    [" < ", " > ", " <= ", " >= ", "less than", "greater than", "to be below", "to be above"];

/// Whether each job's wording of the problem is among `earlier`.
pub fn has_same_message(suspect: &Suspect, earlier: &[Rc<ProblemSummary>]) -> bool {
    suspect.members.iter().all(|(_, ours)| is_like(ours, earlier))
}

/// A fingerprint leaves out its message's numbers, but `503 == 200` and `0 == 1000` are different failures.
pub fn is_like(ours: &ProblemSummary, earlier: &[Rc<ProblemSummary>]) -> bool {
    let mut same = earlier.iter().filter(|theirs| theirs.fingerprint == ours.fingerprint);
    match ours.has_telling_values() {
        true => has_same_values(&ours.message, same.map(|theirs| theirs.message.as_str())),
        false => same.next().is_some(),
    }
}

/// `widest` is the most jobs of one attempt in which it has gone away. Chance may add a few, but not most of a matrix.
pub fn has_same_spread(suspect: &Suspect, widest: usize) -> bool {
    let jobs = suspect.members.len();
    suspect.problem().is_transient || jobs <= widest || (jobs <= 2 * widest && 2 * jobs <= suspect.legs())
}

fn has_same_values<'a>(message: &str, earlier: impl Iterator<Item = &'a str>) -> bool {
    let ours = values(message);
    let earlier: Vec<Vec<&str>> = earlier.map(values).filter(|theirs| theirs.len() == ours.len()).collect();
    let is_usual = |(index, value): (usize, &&str)| {
        let seen: HashSet<&str> = earlier.iter().map(|theirs| theirs[index]).collect();
        seen.contains(value) || seen.len() >= VALUES_OF_A_MEASUREMENT
    };
    !earlier.is_empty() && ours.iter().enumerate().all(is_usual)
}

/// The numbers that stand alone in a message, less those that plainly differ on every run.
fn values(message: &str) -> Vec<&str> {
    let has_bound = INEQUALITIES.iter().any(|words| message.contains(words));
    let words = message.split(|c: char| c.is_whitespace() || ",;()[]{}<>=%'\"`".contains(c));
    let words: Vec<&str> = words.map(|word| word.trim_end_matches(['.', ':'])).filter(|it| !it.is_empty()).collect();
    let is_value = |&(index, word): &(usize, &&str)| {
        let is_number = word.ends_with(|c: char| c.is_ascii_digit()) && word.parse::<f64>().is_ok();
        let is_duration = words.get(index + 1).is_some_and(|next| TIME_UNITS.contains(next));
        let is_measured = has_bound && word.contains('.');
        let is_place = words[..index].last().is_some_and(|last| PLACES.iter().any(|it| last.eq_ignore_ascii_case(it)));
        is_number && !is_duration && !is_place && !is_measured && word.len() < DIGITS_OF_AN_ID
    };
    words.iter().enumerate().filter(is_value).map(|(_, word)| *word).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measurement_may_differ_but_a_value_may_not() {
        for (now, earlier, is_alike) in [
            ("assert 503 == 200", &["assert 503 == 200"][..], true),
            ("assert 404 == 200", &["assert 503 == 200", "assert 502 == 200"], false),
            ("assert 26.0 == 33.0", &["assert 27.0 == 33.0"], false),
            ("assert 1.61 < 1.5", &["assert 1.53 < 1.5"], true),
            ("no reply after 5012 ms from 127.0.0.1:41234", &["no reply after 5003 ms from 127.0.0.1:39001"], true),
            ("got 94 of 100", &["got 97 of 100", "got 98 of 100", "got 99 of 100"], true),
            ("got 94 of 200", &["got 97 of 100", "got 98 of 100", "got 99 of 100"], false),
            ("no reply on port 41234, line 12", &["no reply on port 39001, line 9"], true),
            ("coverage is 12%, below 90%", &["coverage is 89%, below 90%"], false),
            ("it is locked", &[], false),
        ] {
            assert_eq!(has_same_values(now, earlier.iter().copied()), is_alike, "{now}");
        }
    }
}
