//! What a tool is: a name, a description, and arguments that know how to call `app`.

use std::sync::Arc;

use anyhow::Context as _;
use rmcp::model::{self, JsonObject, ToolAnnotations};
use rmcp::schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Setup;
use super::answer::Answer;

/// Implemented by a tool's arguments, whose doc comments the agent reads.
pub trait Tool: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const CHANGES_GITHUB: bool = false;

    fn call(self, setup: &Setup) -> anyhow::Result<Answer>;
}

pub struct Entry {
    pub tool: model::Tool,
    /// What a call may give, which is more than `tool` advertises.
    pub accepted: Arc<JsonObject>,
    pub call: fn(JsonObject, &Setup) -> anyhow::Result<Answer>,
}

impl Entry {
    pub fn of<T: Tool>() -> Self {
        let hints = ToolAnnotations::new().read_only(!T::CHANGES_GITHUB).destructive(false);
        let mut tool =
            model::Tool::new(T::NAME, T::DESCRIPTION, JsonObject::new()).with_input_schema::<T>().annotate(hints);
        let accepted = Arc::clone(&tool.input_schema);
        let properties = Arc::make_mut(&mut tool.input_schema).get_mut("properties").and_then(Value::as_object_mut);
        properties.into_iter().flat_map(|all| all.values_mut()).filter_map(Value::as_object_mut).for_each(simplify);
        Self {
            tool,
            accepted,
            call: |given, setup| serde_json::from_value::<T>(given.into()).context("wrong arguments")?.call(setup),
        }
    }
}

/// Some models take only one type for an argument, and no format such as `uint`. Clients pass the schema on as it is.
fn simplify(property: &mut JsonObject) {
    if let Some(first) = property.get("type").and_then(|types| types.get(0)).cloned() {
        property.insert("type".to_owned(), first);
    }
    property.remove("format");
}
