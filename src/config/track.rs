//! The config's `[track]` section.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

/// GitHub refuses a whole issue for one longer name.
const LABEL_CHARS: usize = 50;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Track {
    /// Put on each new issue, beside our own.
    #[serde(deserialize_with = "labels")]
    pub labels: Vec<String>,
    /// Owners are mentioned, and not only named.
    pub notify: bool,
}

fn labels<'de, D: Deserializer<'de>>(input: D) -> Result<Vec<String>, D::Error> {
    let labels = Vec::<String>::deserialize(input)?;
    let fits = |label: &String| (1..=LABEL_CHARS).contains(&label.chars().count()) && !label.trim().is_empty();
    if labels.iter().all(fits) { Ok(labels) } else { Err(Error::custom("a label has 1 to 50 characters")) }
}
