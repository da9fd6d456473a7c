//! Checks a call's arguments against its tool's schema, to say in plain words what is wrong.

use anyhow::{bail, ensure};
use rmcp::model::JsonObject;
use serde_json::Value;

use crate::model::clipped;

const NAME_CHARS: usize = 40;

/// A number is turned into text where the schema takes either, as for a run's id.
pub fn checked(mut given: JsonObject, schema: &JsonObject) -> anyhow::Result<JsonObject> {
    let known = schema.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    for (name, value) in &mut given {
        let Some(property) = known.get(name) else {
            let names: Vec<_> = known.keys().map(|name| format!("`{name}`")).collect();
            bail!("there is no argument `{}`. This tool takes {}", clipped(name, NAME_CHARS), names.join(", "));
        };
        let types = &property["type"];
        let takes = |kind: &str| types == kind || types.as_array().is_some_and(|all| all.contains(&kind.into()));
        match (takes("string"), takes("integer")) {
            _ if value.is_null() => {}
            (true, true) if value.is_u64() => *value = value.to_string().into(),
            (true, true) => ensure!(value.is_string(), "`{name}` must be text or a whole number"),
            (true, false) => ensure!(value.is_string(), "`{name}` must be text, in quotes"),
            (false, _) => ensure!(value.is_u64(), "`{name}` must be a whole number, 0 or more, without quotes"),
        }
    }
    let required = schema.get("required").and_then(Value::as_array).into_iter().flatten();
    for name in required.filter_map(Value::as_str) {
        ensure!(given.get(name).is_some_and(|value| !value.is_null()), "this tool needs the argument `{name}`");
    }
    Ok(given)
}
