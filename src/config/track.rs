//! The config's `[track]` section.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// GitHub refuses a whole issue for one longer name.
const LABEL_CHARS: usize = 50;

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Track {
    /// Labels for each new [issue](track.md), beside `ci-triage`. Each has at most 50 characters.
    #[serde(deserialize_with = "labels")]
    pub labels: Vec<String>,
    /// Mention the owners. Otherwise they are only named.
    pub notify: bool,
}

fn labels<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let labels = Vec::<String>::deserialize(input)?;
    let fits = |label: &String| (1..=LABEL_CHARS).contains(&label.chars().count()) && !label.trim().is_empty();
    if labels.iter().all(fits) { Ok(labels) } else { Err(Error::custom("a label has 1 to 50 characters")) }
}
