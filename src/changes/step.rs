//! How far a version moved.

use super::normal;
use crate::model::{Change, ChangeKind, RUNNER_IMAGE};

/// From here on, a first number is a year or counts frequent releases.
const FREQUENT_MAJOR: u64 = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Step {
    Patch,
    Minor,
    /// A new first number of a package that takes one at least every year.
    Yearly,
    /// A new second number before 1.0, which may break anything but often does not.
    Early,
    Major,
}

impl Step {
    pub fn of(change: &Change) -> Self {
        let (before, after) = (numbers(&change.before), numbers(&change.after));
        match change.kind {
            ChangeKind::Image if change.name == RUNNER_IMAGE && system(&change.before) != system(&change.after) => {
                Self::Major
            }
            ChangeKind::Image | ChangeKind::Runner => Self::Patch,
            ChangeKind::Action if change.before.len() == 40 => Self::Patch,
            _ if before == after => Self::Patch,
            ChangeKind::Toolchain if before[0] != after[0] => Self::Major,
            // Each of their releases takes something away.
            ChangeKind::Toolchain if ["python", "ruby", "php"].contains(&&*normal(&change.name)) => Self::Major,
            _ if before[0] != after[0] && before[0] >= FREQUENT_MAJOR => Self::Yearly,
            _ if before[0] != after[0] => Self::Major,
            _ if before[0] == 0 => Self::Early,
            _ => Self::Minor,
        }
    }
}

/// `ubuntu-24.04` of `ubuntu-24.04 20250112.1.0`.
pub fn system(image: &str) -> &str {
    image.split(' ').next().unwrap_or(image)
}

/// The first two, without Debian's epoch. Of several versions, the last counts.
fn numbers(versions: &str) -> [u64; 2] {
    let version = versions.rsplit([' ', ':']).next().unwrap_or(versions).trim_start_matches('v');
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().unwrap_or(0));
    [numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)]
}
