//! Reads a JSON Schema as schemars writes it, and words its parts as Markdown.

use serde_json::Value;

/// The named types of a schema.
#[derive(Clone, Copy)]
pub struct Definitions<'a>(pub &'a Value);

pub struct Field<'a> {
    pub name: &'a str,
    pub schema: &'a Value,
    pub is_required: bool,
}

impl<'a> Definitions<'a> {
    /// The named type that a field is or holds.
    pub fn named_in(self, schema: &'a Value) -> Option<(&'a str, &'a Value)> {
        match reference(schema) {
            Some(name) => Some((name, &self.0[name])),
            None => alternatives(schema).chain(schema.get("items")).find_map(|part| self.named_in(part)),
        }
    }

    /// A type in words. `link` gives those for a named type that has a section of its own.
    pub fn type_of(self, schema: &Value, link: &impl Fn(&str) -> String) -> String {
        if let Some(name) = reference(schema) {
            return if has_section(&self.0[name]) { link(name) } else { self.type_of(&self.0[name], link) };
        }
        let basic = |kind: &Value| match kind.as_str().unwrap() {
            "array" => format!("list of {}", self.type_of(&schema["items"], link)),
            "object" => "map".to_owned(),
            other => other.to_owned(),
        };
        let choices: Vec<String> = match (&schema["enum"], &schema["type"]) {
            (Value::Array(words), _) => words.iter().map(|word| format!("`{}`", word.as_str().unwrap())).collect(),
            (_, Value::Array(kinds)) => kinds.iter().map(basic).collect(),
            (_, Value::Null) => alternatives(schema).map(|part| self.type_of(part, link)).collect(),
            (_, kind) => vec![basic(kind)],
        };
        let (last, others) = choices.split_last().expect("a field has a type");
        if others.is_empty() { last.clone() } else { format!("{} or {last}", others.join(", ")) }
    }
}

impl Field<'_> {
    pub fn meaning(&self) -> String {
        cell(self.schema).unwrap_or_else(|| panic!("`{}` needs a doc comment: {}", self.name, self.schema))
    }
}

fn reference(schema: &Value) -> Option<&str> {
    schema["$ref"].as_str()?.rsplit('/').next()
}

fn alternatives(schema: &Value) -> impl Iterator<Item = &Value> {
    ["allOf", "anyOf"].into_iter().filter_map(|key| schema[key].as_array()).flatten()
}

fn cell(schema: &Value) -> Option<String> {
    Some(schema["description"].as_str()?.replace('\n', " ").replace('|', "\\|"))
}

pub fn is_object(schema: &Value) -> bool {
    schema.get("properties").is_some()
}

/// Words that need no explaining are listed wherever they are used.
pub fn has_section(schema: &Value) -> bool {
    schema.get("enum").is_none()
}

/// The required fields in the order of their declaration, and then the others by name.
pub fn fields(object: &Value) -> Vec<Field<'_>> {
    let place = |name: &str| object["required"].as_array()?.iter().position(|required| required == name);
    let properties = object["properties"].as_object().into_iter().flatten();
    let mut fields: Vec<_> =
        properties.map(|(name, schema)| Field { name, schema, is_required: place(name).is_some() }).collect();
    fields.sort_by_key(|field| place(field.name).unwrap_or(usize::MAX));
    fields
}

/// A heading, and the type's own doc comment.
pub fn opening(heading: &str, schema: &Value) -> String {
    let text = schema["description"].as_str().map(|text| format!("{text}\n\n"));
    format!("\n{heading}\n\n{}", text.unwrap_or_default())
}

/// The section on an enum whose words are explained.
pub fn words(name: &str, schema: &Value) -> String {
    let row = |word: &Value| {
        let meaning = cell(word).unwrap_or_else(|| panic!("each word of {name} needs a doc comment, or none"));
        format!("| `{}` | {meaning} |\n", word["const"].as_str().unwrap())
    };
    let rows: String = schema["oneOf"].as_array().unwrap().iter().map(row).collect();
    opening(&format!("### {}", title(name)), schema) + "| Value | Meaning |\n|---|---|\n" + &rows
}

/// `Open cause` for `OpenCauseJson`.
pub fn title(name: &str) -> String {
    let letters = name.trim_end_matches("Json").char_indices();
    let spaced = |(index, letter): (usize, char)| match index > 0 && letter.is_uppercase() {
        true => format!(" {}", letter.to_lowercase()),
        false => letter.to_string(),
    };
    letters.map(spaced).collect()
}

pub fn link(name: &str) -> String {
    let title = title(name).to_lowercase();
    format!("[{title}](#{})", title.replace(' ', "-"))
}
