//! The config's `[digest]` section and its waivers.

use jiff::civil::Date;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

const FINGERPRINT_LENGTH: usize = 12;

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Digest {
    /// The workflows that must have run, by name or file name. They [count](counting.md) whatever started them.
    pub required: Vec<String>,
    /// The jobs that a release can do without when they have only been skipped since they failed, with `*` and `?`.
    pub may_skip: Vec<String>,
}

/// A [waiver](digest.md#waivers) covers one problem. The digest prints the stanza for each blocker.
///
/// ```toml
/// [[waiver]]
/// fingerprint = "c2e17d891a96"
/// message = "hipErrorNoDevice: no ROCm-capable device is detected"
/// reason = "ROCm wheels are not part of 1.4"
/// expires = 2027-03-31
/// ```
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    /// The problem's 12 hex digits.
    #[serde(deserialize_with = "fingerprint")]
    pub fingerprint: String,
    /// Why it is acceptable. Reports show this.
    #[serde(deserialize_with = "reason")]
    pub reason: String,
    /// The last day on which it holds, in UTC.
    #[serde(deserialize_with = "date")]
    #[cfg_attr(test, schemars(with = "String"))]
    pub expires: Date,
    /// The problem's message, which the fingerprint holds only in part. Without it, the waiver holds only where the
    /// message has no values that could differ.
    pub message: Option<String>,
    /// The steps that the failure may keep from running, in any case and with `*` and `?`. Steps that only upload or
    /// clean up need not be named.
    #[serde(default)]
    pub may_skip: Vec<String>,
    /// What it lets go ahead.
    #[serde(default = "releases_only")]
    pub applies_to: Vec<Purpose>,
}

/// What a waiver lets go ahead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    /// The digest may say `go`.
    #[default]
    Releases,
    /// The gate may pass.
    Merges,
}

fn releases_only() -> Vec<Purpose> {
    vec![Purpose::Releases]
}

fn fingerprint<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let text = String::deserialize(input)?.trim().to_ascii_lowercase();
    let is_one = text.len() == FINGERPRINT_LENGTH && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    is_one.then_some(text).ok_or_else(|| Error::custom("a fingerprint is the 12 hex digits that a report shows"))
}

fn reason<'de, D: Deserializer<'de>>(input: D) -> Result<String, D::Error> {
    let text = String::deserialize(input)?;
    (!text.trim().is_empty()).then_some(text).ok_or_else(|| Error::custom("a waiver needs a reason"))
}

/// Takes a date with or without quotes.
fn date<'de, D: Deserializer<'de>>(input: D) -> Result<Date, D::Error> {
    let text = match toml::Value::deserialize(input)? {
        toml::Value::String(text) => text,
        other => other.to_string(),
    };
    text.parse().map_err(|_| Error::custom("`expires` must be a date such as 2025-03-31"))
}
