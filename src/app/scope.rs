//! Turns what the user asked about into the places to look: a link, a pull request, a branch or the checkout.

use anyhow::{Context as _, anyhow};

use super::session::Session;
use super::{Context, checkout, naming};
use crate::github::{Subject, Target};

/// What is asked about on GitHub.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Scope {
    #[default]
    Checkout,
    /// A URL or a run id.
    Named(String),
    Pull(u64),
    Branch(String),
}

impl Scope {
    /// With neither, the checkout.
    pub fn of(pull: Option<u64>, branch: Option<String>) -> Self {
        pull.map(Self::Pull).or(branch.map(Self::Branch)).unwrap_or_default()
    }

    /// What a URL or a run id names, if there is one.
    pub(super) fn unless_named(&self, name: Option<&str>) -> Self {
        name.map_or_else(|| self.clone(), |name| Self::Named(name.to_owned()))
    }

    /// The likeliest first. A fork's checkout has several, since its runs may be upstream.
    pub(super) fn targets(&self, context: &Context) -> anyhow::Result<Vec<Target>> {
        let connection = &context.connection;
        match self {
            Self::Checkout => naming::checked_out(connection),
            Self::Named(name) => Ok(vec![naming::named(name, connection)?]),
            // The same number in another remote is another pull request.
            Self::Pull(number) => {
                let (site, repo) = naming::repository(connection)?;
                Ok(vec![Target { site, repo, subject: Subject::Pull(*number) }])
            }
            Self::Branch(branch) => naming::in_each_repository(&Subject::Commit(head_of(branch, context)?), connection),
        }
    }
}

fn head_of(branch: &str, context: &Context) -> anyhow::Result<String> {
    let mut first_error = None;
    for (site, repo) in naming::repositories(&context.connection)? {
        let head = Session::open(context, site.as_ref())?.github.full_sha(&repo, branch);
        match head.with_context(|| format!("cannot read the branch {branch} of {repo}")) {
            Ok(commit) => {
                return Ok(checkout::just_pushed_over(branch, &commit, context.clock()).unwrap_or(commit));
            }
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| anyhow!(naming::NO_REPOSITORY)))
}

/// What stands in for a commit that has not been pushed. The context's notice then says so.
pub(super) fn instead_of_unpushed(context: &Context) -> Option<Vec<Target>> {
    let (branch, head) = (checkout::branch().filter(|_| !checkout::is_head_pushed())?, checkout::head()?);
    let chosen = |targets, instead: String| {
        context
            .notice
            .get_or_init(|| format!("HEAD ({head:.7}) is not pushed, so this is not about it but about {instead}."));
        Some(targets)
    };
    let repos = naming::repositories(&context.connection).ok()?;
    for (site, repo) in &repos {
        let github = Session::open(context, site.as_ref()).ok()?.github;
        let open = repos.iter().find_map(|(_, from)| github.open_pulls(repo, from, &branch).ok()?.into_iter().next());
        if let Some(pull) = open {
            // A push to an address, rather than to a remote, leaves no trace in the checkout.
            if pull.head_sha == head {
                return None;
            }
            let target = Target { site: site.clone(), repo: repo.clone(), subject: Subject::Pull(pull.number) };
            return chosen(vec![target], format!("pull request {}, at {:.7}", pull.number, pull.head_sha));
        }
    }
    // Someone else may have pushed since the last fetch.
    let fetched = checkout::last_pushed(&branch)?;
    let newest = if repos.len() == 1 { head_of(&branch, context).ok() } else { None };
    let commit = newest.unwrap_or(fetched);
    if commit == head {
        return None;
    }
    let instead = format!("{commit:.7}, the branch's last pushed commit");
    chosen(naming::in_each_repository(&Subject::Commit(commit), &context.connection).ok()?, instead)
}
