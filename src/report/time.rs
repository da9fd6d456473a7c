//! Words how a problem ran out of time, as plain text that is not yet escaped.

use crate::model::{Limit, Problem, StallKind, listed};

const TESTS_NAMED: usize = 3;
/// A test's own short limit is in its message already.
const TELLING_SECONDS: u64 = 30;

/// Whether it hung or was slow, with its silence and the job's usual time.
pub fn stall(problem: &Problem) -> Option<String> {
    let stall = problem.lead().stall.as_ref()?;
    let silence = stall.silent_seconds.filter(|&it| it >= TELLING_SECONDS);
    let verdict = match (stall.kind, silence) {
        (StallKind::Hung, None) if stall.limit == Limit::Test => return None,
        (StallKind::Hung, None) => "Hung.".to_owned(),
        (StallKind::Hung, Some(seconds)) => format!("Hung: no progress for {}.", duration(seconds)),
        (StallKind::Slow, Some(_)) if stall.has_outgrown_limit() => {
            "Slow: it has outgrown its limit, and most likely was still working.".to_owned()
        }
        (StallKind::Slow, _) => match stall.silent_seconds.filter(|&it| it > 0) {
            Some(seconds) => format!("Slow, not hung: it was still working {} before the end.", duration(seconds)),
            None => "Slow, not hung: it was still working at the end.".to_owned(),
        },
    };
    let usual = stall.usual_seconds.map(|seconds| format!(" The job usually takes {}.", duration(seconds)));
    let others = Some(&stall.other_tests).filter(|tests| !tests.is_empty());
    let others = others.map(|it| format!(" Also unfinished: {}.", listed(it.iter().map(|it| it.short()), TESTS_NAMED)));
    Some([Some(verdict), usual, others].into_iter().flatten().collect())
}

/// `45 s`, `17 min` or `5 h 59 min`.
pub fn duration(seconds: u64) -> String {
    let minutes = (seconds + 30) / 60;
    match (minutes / 60, minutes % 60) {
        _ if seconds < 100 => format!("{seconds} s"),
        (0 | 1, _) => format!("{minutes} min"),
        (hours, 0) => format!("{hours} h"),
        (hours, minutes) => format!("{hours} h {minutes} min"),
    }
}
