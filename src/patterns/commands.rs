//! What `patterns/commands` says of the commands that reproduce or fix a problem. It is read only once one is needed.

use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use super::regex::Lazy;

pub static COMMANDS: LazyLock<Commands> = LazyLock::new(|| {
    serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/commands.json"))).expect("a test reads them")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commands {
    #[serde(rename = "variable")]
    pub variables: Vec<VariableRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VariableRule {
    pub names: Globs,
    /// The form of a value that may be copied.
    pub value: Option<Lazy>,
    /// The form of a value that the tests depend on.
    pub needed: Option<Lazy>,
}

/// Words, in which `*` stands for any text.
#[derive(Default, Deserialize)]
pub struct Globs(pub Vec<String>);

impl Globs {
    pub fn has(&self, word: &str) -> bool {
        self.0.iter().any(|glob| fits(glob, word))
    }
}

pub fn fits(glob: &str, word: &str) -> bool {
    if glob.contains('*') { WildMatch::new(glob).matches(word) } else { glob == word }
}
