//! The config's `[digest]` section and its waivers.

use jiff::civil::Date;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

const FINGERPRINT_LENGTH: usize = 12;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Digest {
    /// The workflows that must have run, by name or file name.
    pub required: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Waiver {
    #[serde(deserialize_with = "fingerprint")]
    pub fingerprint: String,
    #[serde(deserialize_with = "reason")]
    pub reason: String,
    #[serde(deserialize_with = "date")]
    pub expires: Date,
    /// The problem's message, which the fingerprint holds only in part.
    pub message: Option<String>,
    /// The steps that the failure may keep from running, with `*` and `?` as wildcards.
    #[serde(default)]
    pub may_skip: Vec<String>,
    #[serde(default = "releases_only")]
    pub applies_to: Vec<Purpose>,
}

/// What a waiver lets go ahead.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Purpose {
    #[default]
    Releases,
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
