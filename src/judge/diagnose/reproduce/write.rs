//! Fills a runner's templates with a problem's captures and the flags of the call.

use super::site::Site;
use super::variables;
use crate::patterns::Paths;
use crate::patterns::commands::{Runner, Template};
use crate::patterns::layout::{Fields, escaped, quoted, word};
use crate::script::launch::{Launch, name_of};
use crate::script::{Call, Word, flags, is_absolute};

/// The captures that hold a path, which a tool may give in full.
const PATH_FIELDS: [&str; 5] = ["file", "node", "suite", "spec", "build"];

pub struct Writer<'a> {
    pub runner: &'a Runner,
    pub fields: &'a Fields,
    pub paths: &'a Paths,
}

impl Writer<'_> {
    /// Whether the problem may be this call's. Several tools word their reports alike.
    pub fn has_template(&self, templates: &[Template], launch: &Launch) -> bool {
        templates.iter().any(|template| self.applies(template, &launch.call.words[1..]))
    }

    /// The command for a call in the script, or for one that a wrapper echoed.
    pub fn seen(&self, templates: &[Template], launch: &Launch, is_echo: bool) -> Option<String> {
        let site = Site { folder: launch.call.folder.as_deref()?, paths: self.paths };
        let (mut head, arguments) = (launch.head(), &launch.call.words[1..]);
        head.iter_mut().filter(|word| is_installed(&word.text, site)).for_each(|it| it.text = name_of(&it.text).into());
        if let (Some(other), Some(last)) = (&self.runner.becomes, head.last_mut()) {
            let folder = last.text.rfind('/').map_or("", |at| &last.text[..=at]);
            last.text = other.strip_prefix("*/").map_or(other.clone(), |sibling| format!("{folder}{sibling}"));
        }
        let mut words = site.written(&head)?;
        // A package's script finds programs that a shell does not.
        if is_echo && words == [name_of(&words[0])] {
            words.splice(..0, self.runner.launcher.clone());
        }
        let is_whole = !self.runner.needs_call || !arguments.iter().any(Word::may_hide_flags);
        words.extend(self.arguments(templates, Some(arguments).filter(|_| is_whole), site)?);
        in_folder(&launch.call, site, words)
    }

    /// The command for a tool that `wrapper` started, with flags that the log does not show.
    pub fn unseen(&self, templates: &[Template], wrapper: &Call) -> Option<String> {
        let site = Site { folder: wrapper.folder.as_deref()?, paths: self.paths };
        let mut words = vec![self.runner.usually.clone()?];
        words.extend(self.arguments(templates, None, site)?);
        in_folder(wrapper, site, words)
    }

    /// From the first template that can be filled.
    fn arguments(&self, templates: &[Template], given: Option<&[Word]>, site: Site) -> Option<Vec<String>> {
        let fields = self.fields_at(site);
        let filled = |part: &str| match part.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            Some(group) if group == "rest" || self.runner.flags.contains_key(group) => match given {
                Some(given) => site.written(&self.group(group, given)),
                None => (!self.runner.needs_call && group != "rest").then(Vec::new),
            },
            _ => Some(vec![word(part, &fields)?]),
        };
        let mut fitting = templates.iter().filter(|template| self.applies(template, given.unwrap_or_default()));
        Some(fitting.find_map(|it| it.run().split_whitespace().map(filled).collect::<Option<Vec<_>>>())?.concat())
    }

    /// The flags of one of the runner's groups. `rest` is every word but the verb and those that it drops.
    fn group(&self, name: &str, arguments: &[Word]) -> Vec<Word> {
        let mut arguments = flags::without(&self.runner.drops, arguments);
        if let Some(listed) = self.runner.flags.get(name) {
            return flags::only(listed, &arguments);
        }
        let verb = arguments.iter().position(|word| self.runner.verbs.has(&word.text));
        verb.into_iter().for_each(|at| drop(arguments.remove(at)));
        arguments
    }

    fn applies(&self, template: &Template, arguments: &[Word]) -> bool {
        template.applies(|name| match name == "rest" || self.runner.flags.contains_key(name) {
            true => self.group(name, arguments).iter().map(|word| &*word.text).collect::<Vec<_>>().join(" "),
            false => self.fields.get(name).cloned().unwrap_or_default(),
        })
    }

    /// The captures that can stand in a command run there, and the test's name as a regex of its `levels`.
    fn fields_at(&self, site: Site) -> Fields {
        let usable = |(name, value): (&String, &String)| {
            let value = match PATH_FIELDS.contains(&&**name) {
                true if is_absolute(value) => site.way_to(value)?,
                true => value.strip_prefix(&format!("{}/", site.folder)).unwrap_or(value).to_owned(),
                false => value.clone(),
            };
            let is_whole = !value.is_empty() && !value.contains("***") && !value.contains(char::is_control);
            is_whole.then(|| (name.clone(), value))
        };
        let mut fields: Fields = self.fields.iter().filter_map(usable).collect();
        if let Some(([between, regex], test)) = self.runner.levels.as_ref().zip(fields.get("test")) {
            let levels = test.split(between).map(escaped).collect::<Vec<_>>().join(regex);
            fields.insert("levels".to_owned(), levels);
        }
        fields
    }
}

/// Whether a program's path is only where the CI installed it, as in a virtual environment of tox's.
fn is_installed(path: &str, site: Site) -> bool {
    is_absolute(path) && site.way_to(path).is_none_or(|way| way.contains("/bin/") || !way.contains('/'))
        || path.starts_with(".tox/")
}

fn in_folder(call: &Call, site: Site, words: Vec<String>) -> Option<String> {
    let variables = variables::copied(call.variables.iter().map(|(name, value)| (&**name, &**value)))?;
    let command = [variables, words].concat().join(" ");
    match site.folder {
        "" => Some(command),
        folder if folder.starts_with(['-', '/']) || folder.contains(char::is_control) => None,
        folder => Some(format!("cd {} && {command}", quoted(folder))),
    }
}
