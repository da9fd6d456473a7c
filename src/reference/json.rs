//! docs/json.md: what each command prints with `--format json`.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::Value;

use super::schema::{self, Definitions, Field};
use super::{GENERATED, assert_current};
use crate::app::comment::Outcome;
use crate::model::{AnnotationReport, Backtest, FlakyTests, Gap, Occurrences, SetUp, Tracked};
use crate::report::json::{
    DigestJson, Explanations, GateJson, LogLine, PatternFaults, PatternList, ReportJson, RetryPlans,
};

const OPENING: &str = "\
# The JSON

With `--format json`, a command prints one object. Later releases may add fields, but do not rename or remove any.

- Every object at the top also has `version`, which is 1.
- If the checkout's commit is not pushed, `analyze`, `annotations` and `log` add `notice`, which says what commit the
  answer is about instead.
- A time is a string such as `2027-03-31T09:00:00Z`, and a day one such as `2027-03-31`.
- Names, titles and messages are a stranger's text. Secrets in them are masked, but escape them before you use them.
";

/// An object that repeats at least this many fields of another refers to it instead.
const FEWEST_INHERITED: usize = 8;

// `log` writes this a line at a time, so it has no type of its own.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "only its schema is used")]
struct Log<'a> {
    /// The lines that were asked for.
    lines: Vec<LogLine<'a>>,
    /// What could not be read.
    gaps: Vec<Gap>,
}

struct Page<'a> {
    definitions: Definitions<'a>,
    text: String,
    explained: Vec<&'a str>,
}

impl<'a> Page<'a> {
    /// Lists an object's fields, and then explains each type of theirs that is new.
    fn object(&mut self, heading: &str, object: &'a Value) {
        let mut fields = schema::fields(object);
        self.text += &schema::opening(heading, object);
        if let Some(parent) = self.parent_of(object) {
            fields.retain(|field| self.definitions.0[parent]["properties"].get(field.name).is_none());
            self.text += &format!("It has every field of a {}, and these:\n\n", schema::link(parent));
        }
        self.text += "| Field | Type | Meaning |\n|---|---|---|\n";
        for field in &fields {
            self.text += &self.row(field);
        }
        let definitions = self.definitions;
        for (name, named) in fields.iter().filter_map(|field| definitions.named_in(field.schema)) {
            if !schema::has_section(named) || self.explained.contains(&name) {
                continue;
            }
            self.explained.push(name);
            if schema::is_object(named) {
                self.object(&format!("### {}", schema::title(name)), named);
            } else {
                self.text += &schema::words(name, named);
            }
        }
    }

    /// The type that `#[serde(flatten)]` has merged into this one.
    fn parent_of(&self, object: &Value) -> Option<&'a str> {
        let is_parent = |other: &Value| {
            let fields = schema::fields(other);
            (FEWEST_INHERITED..schema::fields(object).len()).contains(&fields.len())
                && fields.iter().all(|field| object["properties"][field.name] == *field.schema)
        };
        self.definitions.0.as_object()?.iter().find(|(_, other)| is_parent(other)).map(|(name, _)| name.as_str())
    }

    fn row(&self, field: &Field) -> String {
        let kind = self.definitions.type_of(field.schema, &schema::link);
        let kind = if field.is_required { kind } else { format!("{}, or left out", kind.replace(" or null", "")) };
        format!("| `{}` | {kind} | {} |\n", field.name, field.meaning())
    }
}

#[test]
fn the_jsons_page_is_current() {
    let mut generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    let commands = [
        ("analyze", ReportJson::json_schema(&mut generator)),
        ("annotations", AnnotationReport::json_schema(&mut generator)),
        ("log", Log::json_schema(&mut generator)),
        ("comment", Outcome::json_schema(&mut generator)),
        ("retry", RetryPlans::json_schema(&mut generator)),
        ("gate", GateJson::json_schema(&mut generator)),
        ("flaky", FlakyTests::json_schema(&mut generator)),
        ("history", Occurrences::json_schema(&mut generator)),
        ("digest", DigestJson::json_schema(&mut generator)),
        ("track", Tracked::json_schema(&mut generator)),
        ("backtest", Backtest::json_schema(&mut generator)),
        ("init", SetUp::json_schema(&mut generator)),
        ("patterns list", PatternList::json_schema(&mut generator)),
        ("patterns test", PatternFaults::json_schema(&mut generator)),
        ("patterns explain", Explanations::json_schema(&mut generator)),
    ];
    let definitions = Value::Object(generator.take_definitions(false));
    let contents = commands.each_ref().map(|(name, _)| format!("[`{name}`](#ci-triage-{})", name.replace(' ', "-")));
    let text = format!("{GENERATED}\n\n{OPENING}\n{}\n", contents.join(" · "));
    let mut page = Page { definitions: Definitions(&definitions), text, explained: Vec::new() };
    for (name, root) in &commands {
        page.object(&format!("## `ci-triage {name}`"), root.as_value());
    }
    assert_current("json.md", &page.text);
}
