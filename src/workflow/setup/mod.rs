//! The workflows that run ci-triage in a repository: writes them, and checks those that are there.

mod check;
mod names;
pub mod template;

pub use self::check::check;
pub use self::names::to_follow;
use super::yaml::{self, Node};

/// What one use of the action does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Comment,
    CommentAndRetry,
    Digest,
    Track,
    Gate,
}

impl Role {
    /// The least that its token needs.
    pub fn permissions(self) -> Vec<(&'static str, &'static str)> {
        let access = |writes| if writes { "write" } else { "read" };
        let mut needed =
            vec![("actions", access(self == Self::CommentAndRetry)), ("checks", "read"), ("contents", "read")];
        needed.extend(match self {
            Self::Comment | Self::CommentAndRetry => &[("pull-requests", "write"), ("statuses", "read")][..],
            Self::Digest => &[("statuses", "read")],
            Self::Track => &[("issues", "write"), ("statuses", "read")],
            Self::Gate => &[("pull-requests", "read")],
        });
        needed
    }
}

/// A workflow file of the checkout.
pub struct File {
    /// From the repository's root.
    pub path: String,
    pub text: String,
    /// `None` if the text is no workflow.
    root: Option<Node>,
}

/// A step that runs the action.
pub struct Use<'a> {
    pub job: &'a yaml::Entry,
    /// As `uses` gives it.
    pub action: &'a str,
    pub role: Role,
    step: &'a Node,
}

impl Use<'_> {
    /// The one that a digest or the issues are about.
    pub fn branch(&self) -> Option<&str> {
        let inputs = self.step.get("with")?;
        inputs.get("digest").or(inputs.get("track"))?.text()
    }
}

impl File {
    pub fn new(path: String, text: String) -> Self {
        let root = yaml::parse(&text).ok().and_then(|document| document.root).filter(|root| root.get("on").is_some());
        Self { path, text, root }
    }

    /// GitHub calls a workflow without a name by its path.
    pub fn name(&self) -> &str {
        self.get("name").and_then(Node::text).filter(|name| !name.is_empty()).unwrap_or(&self.path)
    }

    fn get(&self, key: &str) -> Option<&Node> {
        self.root.as_ref()?.get(key)
    }

    fn jobs(&self) -> &[yaml::Entry] {
        self.get("jobs").map_or(&[], Node::entries)
    }

    pub fn job_ids(&self) -> Vec<&str> {
        self.jobs().iter().map(yaml::Entry::name).collect()
    }

    /// As GitHub shows them. `None` if one of them comes from an expression or another file.
    pub fn job_names(&self) -> Option<Vec<&str>> {
        let names = self.jobs().iter().map(|job| {
            let name = job.value.get("name").and_then(Node::text).unwrap_or(job.name());
            (!name.contains("${{") && job.value.get("uses").is_none()).then_some(name)
        });
        names.collect()
    }

    pub fn is_started_by(&self, event: &str) -> bool {
        self.get("on")
            .is_some_and(|on| on.get(event).is_some() || on.one_or_many().iter().any(|it| it.text() == Some(event)))
    }

    /// Why a job of it would not report on every merge. `has_queue` says that other workflows run in a merge queue.
    pub fn gap_in_merges(&self, has_queue: bool) -> Option<&'static str> {
        let filters = self.get("on").and_then(|on| on.get("pull_request"));
        if filters.is_some_and(|it| it.get("paths").or(it.get("paths-ignore")).is_some()) {
            return Some(
                "Move the workflow's path filter to its jobs first: a required check that never starts blocks a merge.",
            );
        }
        (has_queue && !self.is_started_by("merge_group")).then_some(
            "Add `merge_group` to the workflow's `on` first: a required check that never starts blocks the queue.",
        )
    }

    /// The bot's workflow, which starts when others end.
    pub fn is_bot(&self) -> bool {
        self.is_started_by("workflow_run")
            && self.uses().iter().any(|it| matches!(it.role, Role::Comment | Role::CommentAndRetry))
    }

    /// The steps that run the action, whether or not their inputs give it any work, each with its job and its `uses`.
    fn steps_of_action(&self) -> impl Iterator<Item = (&yaml::Entry, &Node, &str)> {
        let steps = self
            .jobs()
            .iter()
            .flat_map(|job| job.value.get("steps").map_or(&[][..], Node::items).iter().map(move |step| (job, step)));
        // A copy of the action may have any name.
        let is_ours = |action: &&str| {
            action.contains("ci-triage") || template::is_written_by_init(&self.text) && !action.starts_with("actions/")
        };
        steps.filter_map(move |(job, step)| Some((job, step, step.get("uses")?.text().filter(is_ours)?)))
    }

    pub fn uses(&self) -> Vec<Use<'_>> {
        let follows_others = ["workflow_run", "check_run", "status"].iter().any(|event| self.is_started_by(event));
        let found = self.steps_of_action().filter_map(|(job, step, action)| {
            let is_set = |input| {
                step.get("with").and_then(|it| it.get(input)?.text()).is_some_and(|it| !["", "false"].contains(&it))
            };
            let by_input = [
                ("gate", Role::Gate),
                ("track", Role::Track),
                ("digest", Role::Digest),
                ("retry", Role::CommentAndRetry),
            ];
            let role = by_input.into_iter().find(|(input, _)| is_set(input)).map(|(_, role)| role);
            Some(Use { job, action, step, role: role.or(follows_others.then_some(Role::Comment))? })
        });
        found.collect()
    }
}
