//! A tool's answer, which is never larger than its budget.

use rmcp::model::{CallToolResult, ContentBlock};

use super::wording;
use crate::model::Masked;
use crate::report::brief::{DEFAULT_BUDGET, MIN_BUDGET};
use crate::report::escape;

const MAX_BUDGET: usize = 64 << 10;
/// For all the errors of one call.
const ERROR_BUDGET: usize = MIN_BUDGET;
const CUT: &str = "\n[The rest is left out to fit. Raise `budget`, or ask for less.]\n";
const ERRORS_CUT: &str = "\n[The rest is left out to fit.]\n";

/// The size in bytes that a call's `budget` comes to.
pub fn budget(asked: Option<usize>) -> usize {
    asked.unwrap_or(DEFAULT_BUDGET).clamp(MIN_BUDGET, MAX_BUDGET)
}

#[derive(Default)]
pub struct Answer {
    text: Option<String>,
    errors: Vec<String>,
}

impl Answer {
    /// `text` is from a renderer, which has escaped it.
    pub fn new(text: String, asked_budget: Option<usize>) -> Self {
        Self { text: Some(within(text, budget(asked_budget), CUT)).filter(|text| !text.is_empty()), errors: Vec::new() }
    }

    /// For a text that was worded for the command line.
    pub fn reworded(text: String, asked_budget: Option<usize>) -> Self {
        Self::new(wording::for_tools(text), asked_budget)
    }

    pub fn refusal(error: &anyhow::Error) -> Self {
        Self::default().with_errors([error])
    }

    /// Adds what could not be done, which makes the call a failed one, as it makes the command exit with 2.
    pub fn with_errors<'a>(mut self, errors: impl IntoIterator<Item = &'a anyhow::Error>) -> Self {
        let line = |error| format!("error: {}", escape::terminal(&Masked::from(format!("{error:#}"))));
        self.errors.extend(errors.into_iter().map(line).map(wording::for_tools));
        self
    }

    pub fn into_result(self) -> CallToolResult {
        let errors = (!self.errors.is_empty()).then(|| within(self.errors.join("\n"), ERROR_BUDGET, ERRORS_CUT));
        let content = self.text.into_iter().chain(errors).map(ContentBlock::text).collect();
        if self.errors.is_empty() { CallToolResult::success(content) } else { CallToolResult::error(content) }
    }
}

fn within(mut text: String, budget: usize, mark: &str) -> String {
    if text.len() > budget {
        let end = text.floor_char_boundary(budget - mark.len());
        text.truncate(text[..end].rfind('\n').unwrap_or(end));
        text.push_str(mark);
    }
    text
}
