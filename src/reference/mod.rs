//! Makes the reference pages in `docs/` from the code's types and their doc comments, and fails if one is stale.

mod config;
mod json;
mod links;
mod schema;

use std::borrow::Cow;
use std::{env, fs};

use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::config::annotations::Day;
use crate::model::{Fingerprint, Masked, RefName, TestId};
use crate::patterns::Lazy;

const GENERATED: &str =
    "<!-- Made from the code's doc comments by `INSTA_UPDATE=always cargo test --lib reference`. -->";

/// Declares the types that are written as plain strings.
macro_rules! strings {
    ($($type:ty),+) => {$(
        impl JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                String::schema_name()
            }

            fn json_schema(generator: &mut SchemaGenerator) -> Schema {
                String::json_schema(generator)
            }
        }
    )+};
}

strings!(Day, Lazy<true>, Lazy<false>, Masked, RefName, Fingerprint, TestId);

/// The switch that rewrites the snapshots rewrites these files too.
fn assert_current(name: &str, text: &str) {
    let path = format!("{}/docs/{name}", env!("CARGO_MANIFEST_DIR"));
    if env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        fs::write(&path, text).unwrap();
    }
    let is_current = fs::read_to_string(&path).is_ok_and(|found| found.lines().eq(text.lines()));
    assert!(is_current, "docs/{name} is stale. Run `INSTA_UPDATE=always cargo test --lib reference`");
}
