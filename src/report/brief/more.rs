//! Says how to get the log around a cause.

use serde_json::json;

use super::{escape, quoted_up_to};
use crate::model::{Failure, Masked};
use crate::patterns::layout;

/// How far around the cause it reaches.
const LINES: u64 = 100;
/// A command is of no use in part, so a longer one is not given.
const MOST_CHARS: usize = 600;

/// Who will ask for more.
#[derive(Clone, Copy, Debug)]
pub enum Caller<'a> {
    /// With the words that start this program, and the options that `log` needs to reach the same GitHub and store.
    Shell(&'a str, &'a [Masked]),
    Tool,
}

/// An input of the report, as it was named.
#[derive(Clone, Copy, Debug)]
pub struct Input<'a> {
    pub name: &'a str,
    /// It cannot be read a second time.
    pub is_pipe: bool,
}

pub fn line(failure: &Failure, inputs: &[Input], caller: Caller) -> Option<String> {
    let line = failure.line.filter(|_| !failure.in_workflow_file && !failure.is_check)?;
    let lines = format!("{}-{}", line.saturating_sub(LINES).max(1), line + LINES);
    let url = failure.url.as_deref().filter(|_| failure.job_id.is_some());
    let Input { name, is_pipe } = url.map(|name| Input { name, is_pipe: false }).or_else(|| source(failure, inputs))?;
    let is_only_job = url.is_some_and(|url| url.contains("/job/")) || is_pipe && failure.job == "standard input";
    let job = (!is_only_job).then_some(failure.job.as_str());
    let (label, text) = match caller {
        Caller::Tool => {
            let mut arguments = json!({ "input": name, "lines": lines });
            job.into_iter().for_each(|job| arguments["job"] = job.into());
            ("more, from the tool log", escape::json(&arguments.to_string()))
        }
        Caller::Shell(program, options) => {
            let name = match name {
                _ if is_pipe => "-",
                _ if name.starts_with('-') => &format!("./{name}"),
                _ => name,
            };
            let words = [name].into_iter().chain(job.into_iter().flat_map(|job| ["--job", job]));
            let options = options.iter().filter(|_| failure.job_id.is_some());
            // Names are a stranger's text, so they are quoted for the shell.
            let words =
                words.chain(["--lines", &lines]).map(layout::quoted).chain(options.map(|it| layout::quoted(it)));
            let label = if is_pipe { "more, if the same input is piped to it" } else { "more" };
            (label, format!("{program} log {}", words.collect::<Vec<_>>().join(" ")))
        }
    };
    (text.chars().count() <= MOST_CHARS).then(|| quoted_up_to(label, &text, MOST_CHARS))
}

/// The input that holds the job. Its own file will not do, since that may lie inside a zip.
fn source<'a>(failure: &Failure, inputs: &[Input<'a>]) -> Option<Input<'a>> {
    if let [only] = inputs {
        return Some(*only);
    }
    let file = failure.file.as_deref()?;
    inputs.iter().filter(|input| file.starts_with(input.name)).max_by_key(|input| input.name.len()).copied()
}
