//! Diagnoses a pasted workflow: takes off what surrounds it, and rebuilds indentation that was lost.

mod frame;
mod nesting;
mod reading;
mod sniff;

pub use frame::is_table;
pub use sniff::looks_like_workflow;

use super::MAX_BYTES;
use super::examine::examine;
use super::library::Library;
use super::line;
use super::remark::Remark;
use nesting::Rebuilder;

/// Each fault that is weighed costs another reading of the whole paste.
const MAX_WEIGHED: usize = 12;

pub fn examine_paste(paste: &str, library: &Library) -> Vec<Remark> {
    let text = frame::strip(paste);
    let lines = line::significant(&text);
    let is_flat = lines.iter().all(|line| line.indent() == 0) && lines.iter().any(|line| line.opens_block());
    if !is_flat || text.len() > MAX_BYTES {
        return examine(&text, library);
    }
    let Some(rebuilder) = Rebuilder::new(&text) else { return vec![Remark::new(&text, &nesting::too_long())] };
    let mut remarks = examine(&rebuilder.best_text(), library);
    let faulty: Vec<usize> = remarks.iter().filter(|remark| !remark.tolerated).map(|remark| remark.line).collect();
    for (index, remark) in remarks.iter_mut().filter(|remark| !remark.tolerated).enumerate() {
        if rebuilder.may_be_script(remark.line) {
            (remark.tolerated, remark.guessed) = (true, true);
            remark.reason =
                "This depends on where a block of text ends, which the paste lost with its indentation.".into();
            continue;
        }
        let rivals = (index < MAX_WEIGHED).then(|| rebuilder.rivals(remark.line));
        weigh(remark, &faulty, rivals.map(|rivals| rivals.iter().map(|rival| examine(rival, library)).collect()));
    }
    remarks
}

/// Compares a fault with what the other sensible readings of its line come to, if those were made.
fn weigh(remark: &mut Remark, faulty: &[usize], rivals: Option<Vec<Vec<Remark>>>) {
    let note = match &rivals {
        None => "This may depend on the indentation, which the paste lost.".to_owned(),
        Some(rivals) => {
            // A reading that only moves the fault to a line near by does not clear this one.
            let on_line =
                |other: &&Remark| !other.tolerated && (other.line == remark.line || !faulty.contains(&other.line));
            let outcomes: Vec<Option<&Remark>> = rivals.iter().map(|rival| rival.iter().find(on_line)).collect();
            let differs = |other: &&&Remark| other.fix != remark.fix;
            if outcomes.iter().any(Option::is_none) {
                remark.tolerated = true;
                "This depends on the indentation, which the paste lost: nested otherwise, the line is sound.".to_owned()
            } else if let Some(other) = outcomes.iter().flatten().find(differs) {
                format!(
                    "Which fault it is depends on the indentation, which the paste lost. Nested otherwise: {}.",
                    other.message
                )
            } else {
                return;
            }
        }
    };
    remark.guessed = true;
    remark.reason = format!("{} {note}", remark.reason).into();
}
