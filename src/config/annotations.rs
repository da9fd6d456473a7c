//! The config's `[annotations]` section.

use jiff::civil::Date;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

const DEFAULT_DEADLINE_DAYS: u16 = 30;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "AnnotationPolicy"))]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// What makes `annotations --exit-status` fail. Harmless and silenced groups never do.
    pub fail_on: Vec<FailOn>,
    /// A deadline is near when it has passed, or is at most this many days away.
    pub deadline_days: u16,
    /// Groups to set aside.
    silence: Vec<Silence>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "lowercase")]
pub enum FailOn {
    /// A warning or error that the base branch does not have.
    New,
    /// A deadline that is near.
    Deadline,
}

/// ```toml
/// [[annotations.silence]]
/// id = "runner/label-moves"
/// reason = "We test on the new image already."
/// ```
#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
struct Silence {
    /// The group's id, as the report shows it in brackets.
    id: String,
    /// Why it needs no action.
    #[serde(deserialize_with = "reason")]
    reason: String,
    /// The last day on which it holds, such as `2027-03-31`.
    expires: Option<Day>,
}

/// A date with or without quotes.
#[derive(Clone, Copy, Debug)]
pub struct Day(pub Date);

impl Default for Policy {
    fn default() -> Self {
        Self { fail_on: vec![FailOn::New, FailOn::Deadline], deadline_days: DEFAULT_DEADLINE_DAYS, silence: Vec::new() }
    }
}

impl Policy {
    pub fn reason_to_silence(&self, id: &str, today: Date) -> Option<&str> {
        let holds = |silence: &&Silence| silence.id.trim() == id && silence.expires.is_none_or(|day| today <= day.0);
        self.silence.iter().find(holds).map(|silence| silence.reason.as_str())
    }
}

impl<'de> Deserialize<'de> for Day {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(input)? {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map(Self).map_err(|_| Error::custom("this must be a date such as 2027-03-31"))
    }
}

fn reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let text = String::deserialize(input)?;
    (!text.trim().is_empty()).then_some(text).ok_or_else(|| Error::custom("silencing a group needs a reason"))
}
