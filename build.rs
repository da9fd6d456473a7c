//! Indexes `patterns/`, so that at start-up nothing is parsed or compiled until a log calls for it.

use std::collections::BTreeMap;
use std::error::Error;
use std::fmt::Write;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use toml::{Table, Value};

#[path = "src/patterns/branches.rs"]
mod branches;
#[path = "src/patterns/literals.rs"]
mod literals;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Stored evidence is fetched again whenever anything under these changes.
const SCANNING: [&str; 4] = ["src/redact", "patterns", "src/log", "src/patterns/layout"];
/// Stored findings are worked out again whenever any of these changes too.
const JUDGING: [&str; 3] = ["src/patterns", "src/judge", "src/model"];

fn main() -> Result<()> {
    let mut code = String::from("static BUILT_IN: &[Embedded] = &[\n");
    each_table("patterns", "pattern", |id, pattern| index_pattern(id, pattern, &mut code))?;
    code += "];\nstatic LAYOUTS: &[EmbeddedLayout] = &[\n";
    each_table("patterns/layouts", "layout", |id, layout| index_layout(id, layout, &mut code))?;

    code += "];\nstatic BRANCHES: &[(u64, u32, u32)] = &[\n";
    let (mut regexes, mut text) = (BTreeMap::new(), String::new());
    for folder in ["patterns", "patterns/context", "patterns/layouts", "patterns/warnings"] {
        for path in files_in(folder)? {
            collect_regexes("", &Value::Table(with_guards(&path)?.parse()?), &mut regexes);
        }
    }
    for (key, regex) in regexes {
        let start = text.len();
        text += &branches::of(&regex);
        writeln!(code, "({key}, {start}, {}),", text.len())?;
    }
    writeln!(code, "];\nconst BRANCH_TEXT: &str = {text:?};")?;

    // These are read at every start, and JSON is read several times faster than TOML.
    writeln!(code, "const CONTEXT: &str = {:?};", as_json("patterns/context")?)?;
    fs::write(Path::new(&env::var("OUT_DIR")?).join("commands.json"), as_json("patterns/commands")?)?;

    let mut warnings = Vec::new();
    for name in ["deprecations", "steps", "diagnostics"] {
        warnings.push(fs::read_to_string(format!("patterns/warnings/{name}.toml"))?.parse::<Table>()?);
    }
    fs::write(Path::new(&env::var("OUT_DIR")?).join("warnings.json"), serde_json::to_string(&warnings)?)?;

    fs::write(Path::new(&env::var("OUT_DIR")?).join("words.rs"), word_lists()?)?;

    let mut revision = DefaultHasher::new();
    for (name, folders) in [("SCANNING", &SCANNING[..]), ("JUDGING", &JUDGING)] {
        for folder in folders {
            println!("cargo::rerun-if-changed={folder}");
            hash_folder(Path::new(folder), &mut revision)?;
        }
        writeln!(code, "const {name}_REVISION: u64 = {};", revision.finish())?;
    }
    embed_masking_rules()?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("built_in.rs"), code)?)
}

/// A folder's files as one table.
fn as_json(folder: &str) -> Result<String> {
    let mut all = Table::new();
    for path in files_in(folder)? {
        for (key, value) in with_guards(&path)?.parse::<Table>()? {
            match (all.get_mut(&key), value) {
                (Some(Value::Array(known)), Value::Array(more)) => known.extend(more),
                (_, value) => drop(all.insert(key, value)),
            }
        }
    }
    Ok(serde_json::to_string(&all)?)
}

/// Writes the rules as JSON, without the examples that only tests read, and names their revision.
fn embed_masking_rules() -> Result<()> {
    let (mut tables, mut revision) = (BTreeMap::new(), DefaultHasher::new());
    for name in ["tokens", "names", "patterns"] {
        let mut rules: BTreeMap<String, Table> =
            toml::from_str(&fs::read_to_string(format!("src/redact/{name}.toml"))?)?;
        let is_sample = |key: &str| key.starts_with("example") || key.starts_with("look_alike");
        rules.values_mut().for_each(|rule| rule.retain(|key, _| !is_sample(key)));
        tables.insert(name, rules.into_values().collect::<Vec<_>>());
    }
    for path in files_in("src/redact")? {
        fs::read(path)?.hash(&mut revision);
    }
    println!("cargo::rustc-env=MASKING_REVISION={:x}", revision.finish());
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("masking_rules.json"), serde_json::to_string(&tables)?)?)
}

/// A file's text, with each `(?&name)` written out.
fn with_guards(path: &Path) -> Result<String> {
    let guards: BTreeMap<String, String> = toml::from_str(&fs::read_to_string("patterns/guards/shared.toml")?)?;
    Ok(guards.iter().fold(fs::read_to_string(path)?, |text, (name, regex)| text.replace(&format!("(?&{name})"), regex)))
}

fn files_in(folder: &str) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "toml" || extension == "rs"));
    paths.sort();
    Ok(paths)
}

/// Visits every `[[key]]` of a folder's files, with its id.
fn each_table(folder: &str, key: &str, mut visit: impl FnMut(&str, &Value) -> Result<()>) -> Result<()> {
    for path in files_in(folder)? {
        let in_file = |error: &dyn std::fmt::Display| format!("{}: {error}", path.display());
        let file: Table = with_guards(&path)?.parse().map_err(|error| in_file(&error))?;
        for table in file.get(key).and_then(Value::as_array).ok_or_else(|| in_file(&format!("no [[{key}]]")))? {
            let id = text(table, "id").ok_or_else(|| in_file(&format!("a {key} has no id")))?;
            visit(id, table).map_err(|error| in_file(&format!("{id}: {error}")))?;
        }
    }
    Ok(())
}

fn text<'a>(table: &'a Value, key: &str) -> Option<&'a str> {
    table.get(key).and_then(Value::as_str)
}

fn collect_regexes(key: &str, value: &Value, regexes: &mut BTreeMap<u64, String>) {
    const KEYS: &str = "regex requires unless start after until end frame heading since message detail place fields fails_with \
         start_beside notice running";
    match value {
        Value::String(regex) if KEYS.split(' ').any(|known| known == key) => {
            regexes.insert(literals::key_of(regex), regex.clone());
        }
        Value::Array(values) => values.iter().for_each(|value| collect_regexes(key, value, regexes)),
        Value::Table(table) => table.iter().for_each(|(key, value)| collect_regexes(key, value, regexes)),
        _ => {}
    }
}

fn index_pattern(id: &str, pattern: &Value, code: &mut String) -> Result<()> {
    let needs = literals::needs(text(pattern, "regex").unwrap_or_default())?;
    let role = text(pattern, "role").unwrap_or("cause");
    let role = role[..1].to_uppercase() + &role[1..];
    let (source, regex) = (serde_json::to_string(pattern)?, text(pattern, "regex").unwrap_or_default());
    Ok(writeln!(
        code,
        "Embedded {{ id: {id:?}, role: Role::{role}, needs: {needs:?}, regex: {regex:?}, source: {source:?} }},"
    )?)
}

fn index_layout(id: &str, layout: &Value, code: &mut String) -> Result<()> {
    let mut cues = Vec::new();
    for (index, entry) in layout.get("entry").and_then(Value::as_array).into_iter().flatten().enumerate() {
        let after = text(entry, "after");
        cues.push((index, after.is_some(), literals::cue_needs(after.or(text(entry, "start")).unwrap_or_default())?));
    }
    let source = serde_json::to_string(layout)?;
    Ok(writeln!(code, "EmbeddedLayout {{ id: {id:?}, cues: &{cues:?}, source: {source:?} }},")?)
}

fn hash_folder(folder: &Path, revision: &mut DefaultHasher) -> io::Result<()> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| match path.is_dir() {
        true => hash_folder(path, revision),
        false => fs::read(path).map(|bytes| bytes.hash(revision)),
    })
}

fn word_lists() -> Result<String> {
    let mut code = String::new();
    for path in files_in("patterns/words")? {
        for (key, value) in fs::read_to_string(path)?.parse::<Table>()? {
            let list: Vec<&str> = match &value {
                Value::String(words) => words.split_whitespace().collect(),
                entries => entries.as_array().into_iter().flatten().filter_map(Value::as_str).collect(),
            };
            let (name, arms) = (key.to_uppercase().replace('-', "_"), list.iter().map(|word| format!("{word:?}")));
            let is_listed = format!("|word| matches!(word, {})", arms.collect::<Vec<_>>().join(" | "));
            let fields = format!("list: &{list:?}, is_listed: {is_listed}, searcher: OnceLock::new()");
            writeln!(code, "pub static {name}: Words = Words {{ {fields} }};")?;
        }
    }
    Ok(code)
}
