//! `--pr` and `--branch`, which take the place of a command's `inputs`.

use clap::builder::NonEmptyStringValueParser;

use crate::app::Scope;

#[derive(clap::Args, Default, PartialEq)]
pub struct ScopeArgs {
    /// A pull request of this checkout's repository, or of --repo
    #[arg(long, value_name = "N", conflicts_with_all = ["inputs", "branch"], value_parser = pull_number)]
    pr: Option<u64>,
    /// The newest commit of a branch or tag
    #[arg(long, short, value_name = "B", conflicts_with = "inputs", value_parser = NonEmptyStringValueParser::new())]
    branch: Option<String>,
}

impl ScopeArgs {
    pub fn scope(&self) -> Scope {
        Scope::of(self.pr, self.branch.clone())
    }
}

fn pull_number(text: &str) -> Result<u64, &'static str> {
    text.trim_start_matches('#').parse().map_err(|_| "give the pull request's number; give its URL without --pr")
}
