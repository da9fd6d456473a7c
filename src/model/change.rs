//! What a job takes from outside the repository, and how that differs from when it passed.

use serde::{Deserialize, Serialize};

use super::{ChangeKind, Masked};

/// The name of a hosted runner's image.
pub const RUNNER_IMAGE: &str = "runner image";
const LONGEST_NAME: usize = 200;

/// One version that a log or a lock file states. The history store holds it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Version {
    pub kind: ChangeKind,
    /// Tells apart the packages of one name.
    pub registry: String,
    pub name: String,
    pub version: String,
    /// The id of the rule that read it.
    pub rule: String,
    /// The packages that bring it in, where that is told.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub needed_by: Vec<String>,
}

/// Whether a name or a version can stand in a command as it is.
pub fn is_plain_name(text: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"@/._+:~-".contains(&byte);
    (1..=LONGEST_NAME).contains(&text.len()) && text.bytes().all(is_plain) && !text.starts_with(['-', '~'])
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Change {
    pub kind: ChangeKind,
    pub registry: String,
    pub name: String,
    pub before: String,
    pub after: String,
    /// What brings the earlier version back, in its installer's words.
    pub pin: Option<String>,
    pub needed_by: Vec<String>,
}

/// What differs between one problem's job and its last green run.
#[derive(Clone, Debug, Default)]
pub struct Changes {
    pub job: Masked,
    /// The likeliest to matter first.
    pub ranked: Vec<Change>,
    /// Why the first is the suspect, if it is.
    pub clue: Option<Clue>,
    /// The package that the clue is to, if the suspect only brought it.
    pub through: Option<String>,
    pub edit: Edit,
    /// The failure points firmly at the suspect, and the commits can neither have moved it nor have caused this.
    pub clears_commit: bool,
    /// The green job's page.
    pub green_url: Option<String>,
}

impl Changes {
    pub fn suspect(&self) -> Option<&Change> {
        self.clue.and(self.ranked.first())
    }
}

/// How a failure points at a change, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clue {
    /// Nothing names it, but no other version moved as far.
    LargestStep,
    /// The failed step ran it.
    Ran,
    /// A frame or a quoted statement has it.
    InTraceback,
    /// A program is missing, and the image is what brings programs.
    MissingProgram,
    /// The frame nearest to the error is its own.
    Raised,
    /// It is the tool that complained.
    Complained,
    /// The error names it.
    Named,
}

/// What the commits since the green run have to do with a failure, the least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    /// They change no file.
    None,
    Prose,
    Versions,
    /// Code that the failure does not point at.
    OtherCode,
    /// Settings, scripts or data, which may explain any failure; or the files could not be read.
    #[default]
    Unknown,
    /// A file that the failure points at.
    Involved,
}

/// A self-hosted machine that a problem follows.
#[derive(Clone, Debug)]
pub struct Machine {
    pub name: Masked,
    /// How often the problem has occurred on it.
    pub failures: usize,
    /// The machines that passed the same job meanwhile.
    pub peers: Vec<Masked>,
}
