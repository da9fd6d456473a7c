//! The config's `[gate]` section.

use serde::Deserialize;

use crate::model::Job;

const USUAL_NAMES: [&str; 2] = ["gate", "merge gate"];

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    /// The name of the job that runs [the gate](gate.md), by which the comment and the digest know it. Default: `gate`,
    /// `merge gate`, or a name such as `gate (CI)`.
    pub job: Option<String>,
    /// The jobs and steps that a merge can do without, with `*` and `?`. An excused failure may keep them from running.
    pub may_skip: Vec<String>,
}

impl Gate {
    pub fn is_run_by(&self, job: &Job) -> bool {
        let is_named = |name: &str| job.name.eq_ignore_ascii_case(name);
        self.job
            .as_deref()
            .map_or_else(|| USUAL_NAMES.into_iter().any(is_named) || job.name.starts_with("gate ("), is_named)
    }
}
