//! The checks of a well-formed YAML document. A new one is a file here and a line in `CHECKS`.

mod anchors;
mod background;
mod cache_mode;
mod concurrency;
mod cron;
mod duplicates;
mod globs;
mod ids;
mod images;
mod inputs;
mod keys;
mod matrix;
mod needs;
mod permissions;
mod reusable;
mod shape;
mod triggers;
mod uses;
mod values;

use super::fault::{Fault, Faults};
use super::library::Library;
use super::wording::code;
use super::yaml::{Document, Entry, Node, Scalar};

/// `shape` comes first: the others skip what has the wrong shape, and leave its faults to stand.
const CHECKS: [fn(&Workflow, &mut Faults); 16] = [
    shape::check,
    triggers::check,
    globs::check,
    anchors::check,
    images::check,
    cron::check,
    inputs::check,
    ids::check,
    needs::check,
    uses::check,
    matrix::check,
    background::check,
    reusable::check,
    permissions::check,
    cache_mode::check,
    concurrency::check,
];

pub struct Workflow<'a> {
    text: &'a str,
    root: &'a Node,
    library: Library<'a>,
}

impl<'a> Workflow<'a> {
    fn jobs(&self) -> &'a [Entry] {
        self.root.entries_of("jobs")
    }

    fn event(&self, name: &str) -> Option<&'a Node> {
        self.root.get("on")?.get(name)
    }
}

/// A job's steps in order, with those of `parallel` groups.
fn steps_of(job: &Entry) -> impl Iterator<Item = &Node> {
    let steps = job.value.get("steps").map_or(&[][..], Node::items);
    steps.iter().flat_map(|step| std::iter::once(step).chain(step.get("parallel").map_or(&[][..], Node::items)))
}

/// Text that is known before the run, and not empty.
fn literal(node: &Node) -> Option<&str> {
    node.text().filter(|text| !text.is_empty() && !node.has_expression())
}

pub fn run(text: &str, document: &Document, library: Library) -> Vec<Fault> {
    let Some(root) = document.root.as_ref().filter(|root| !root.is(Scalar::Null)) else { return vec![empty()] };
    let mut faults = Faults::default();
    for tag in &document.custom_tags {
        faults.add(values::tag(text, tag));
    }
    if let Some(start) = &document.second {
        let fault = Fault::new(start, "A second YAML document starts here");
        faults.add(fault.because("A file holds one workflow.").fix("Remove the `---` above, or split the file."));
    }
    let workflow = Workflow { text, root, library };
    for check in CHECKS {
        check(&workflow, &mut faults);
    }
    faults.into_sorted()
}

fn empty() -> Fault {
    Fault::new(&(0..0), "The file holds no workflow")
        .because("GitHub reads every YAML file in `.github/workflows`, even one that is empty or all comments.")
        .fix(format!("Delete the file, or switch it off by renaming it to end in {}.", code(".disabled")))
}
