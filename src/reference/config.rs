//! docs/config.md, and the schema from which an editor completes the config.

use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

use super::schema::{self, Definitions, Field};
use super::{GENERATED, assert_current};
use crate::config::{Config, Source};

const EDITORS: &str = "\
For completion in an editor that uses Taplo, such as VS Code with Even Better TOML, copy
[config.schema.json](config.schema.json) beside the config, and make
`#:schema ./config.schema.json` the config's first line.
";

/// Draft 7 is what TOML editors read.
fn config_schema() -> Value {
    SchemaSettings::draft07().into_generator().into_root_schema_for::<Config>().to_value()
}

struct Page<'a> {
    definitions: Definitions<'a>,
    text: String,
    explained: Vec<&'a str>,
}

impl<'a> Page<'a> {
    /// Lists a table's keys, and then explains the words and the tables that they take.
    fn table(&mut self, parent: &str, table: &'a Value) {
        let fields = schema::fields(table);
        self.text += "| Key | Type | Meaning |\n|---|---|---|\n";
        for field in &fields {
            self.text += &self.row(parent, field);
        }
        let named = fields.iter().filter_map(|field| Some((field, self.definitions.named_in(field.schema)?)));
        let (tables, words): (Vec<_>, Vec<_>) = named.partition(|(_, (_, named))| schema::is_object(named));
        for (_, (name, named)) in words {
            if schema::has_section(named) && !self.explained.contains(&name) {
                self.explained.push(name);
                self.text += &schema::words(name, named);
            }
        }
        for (field, (_, named)) in tables {
            let path = format!("{parent}{}", field.name);
            let header = if field.schema["type"] == "array" { format!("[[{path}]]") } else { format!("[{path}]") };
            self.text += &schema::opening(&format!("## `{header}`"), named);
            self.table(&format!("{path}."), named);
        }
    }

    fn row(&self, parent: &str, field: &Field) -> String {
        let link = |name: &str| match schema::is_object(&self.definitions.0[name]) {
            true => format!("[table](#{}{})", parent.replace('.', ""), field.name),
            false => schema::link(name),
        };
        // TOML has no null: the key is left out.
        let kind = self.definitions.type_of(field.schema, &link).replace(" or null", "");
        let default = &field.schema["default"];
        let is_empty = [json!(null), json!(false), json!(""), json!([]), json!({})].contains(default);
        let note = match field.is_required {
            true => " Required.".to_owned(),
            false if is_empty => String::new(),
            false => format!(" Default: `{default}`."),
        };
        format!("| `{}` | {kind} | {}{note} |\n", field.name, field.meaning())
    }
}

fn page() -> String {
    let root = config_schema();
    let text = format!("{GENERATED}\n{}{EDITORS}\n", schema::opening("# The config", &root));
    let mut page = Page { definitions: Definitions(&root["definitions"]), text, explained: Vec::new() };
    page.table("", &root);
    page.text
}

#[test]
fn the_configs_page_and_schema_are_current() {
    assert_current("config.md", &page());
    assert_current("config.schema.json", &format!("{:#}\n", config_schema()));
}

#[test]
fn the_pages_examples_make_a_valid_config() {
    let text: String = page().split("```toml").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    let config = Config::parse(Source { path: "config.md".to_owned(), text }).unwrap();
    assert_eq!((config.waiver.len(), config.warning.len()), (1, 1));
    assert!(config.warnings(config.catalogue().unwrap().paths()).unwrap().faults().is_empty());
}
