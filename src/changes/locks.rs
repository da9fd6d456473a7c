//! The versions that differ between two states of a lock file.

use std::collections::{BTreeMap, HashMap};

use granit_parser::{Event, Parser};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::versions::{of_copies, pairs};
use crate::model::{Change, Masked, Version, is_plain_name};

pub const MAX_BYTES: usize = 8 << 20;

pub struct Format {
    file: &'static str,
    registry: &'static str,
    /// One of these is in the commands of a job that installs from it.
    programs: &'static [&'static str],
    pin: &'static str,
    read: fn(&str) -> Option<Vec<Package>>,
}

/// Its name, its version, and the names of those that it needs.
type Package = (String, String, Vec<String>);

const NODE: &[&str] = &["npm", "npx", "yarn", "node"];
const FORMATS: [Format; 7] = [
    Format {
        file: "package-lock.json",
        registry: "node",
        programs: NODE,
        pin: "npm install {name}@{version}",
        read: npm,
    },
    Format { file: "pnpm-lock.yaml", registry: "node", programs: NODE, pin: "pnpm add {name}@{version}", read: pnpm },
    Format { file: "yarn.lock", registry: "node", programs: NODE, pin: "yarn add {name}@{version}", read: yarn },
    Format {
        file: "uv.lock",
        registry: "python",
        programs: &["uv", "python"],
        pin: "uv lock --upgrade-package {name}=={version}",
        read: toml_packages,
    },
    Format {
        file: "poetry.lock",
        registry: "python",
        programs: &["poetry", "python"],
        pin: "poetry add {name}=={version}",
        read: toml_packages,
    },
    Format {
        file: "Cargo.lock",
        registry: "rust",
        programs: &["cargo", "rust"],
        pin: "cargo update {name}@{after} --precise {version}",
        read: toml_packages,
    },
    Format { file: "go.mod", registry: "go", programs: &["go ", "setup-go"], pin: "go get {name}@{version}", read: go },
];

impl Format {
    pub fn of(path: &str) -> Option<&'static Self> {
        FORMATS.iter().find(|format| path.rsplit('/').next() == Some(format.file))
    }

    pub fn is_used_by(&self, command: &str) -> bool {
        self.programs.iter().any(|program| command.contains(program))
    }

    /// `None` if either text is too long, or is no such lock file.
    pub fn between(&self, before: &str, after: &str) -> Option<Vec<Change>> {
        let (then, now) = (self.versions(before)?, self.versions(after)?);
        let holds_no_secret =
            |it: &Change| [&it.name, &it.before, &it.after].iter().all(|text| *Masked::from(text.as_str()) == ***text);
        let changes =
            pairs(&then, &now).into_iter().filter_map(|(then, now)| of_copies(&then, &now, Some(self.pin), true));
        Some(changes.filter(holds_no_secret).collect())
    }

    fn versions(&self, text: &str) -> Option<Vec<Version>> {
        let mut packages = (self.read)(Some(text).filter(|text| text.len() <= MAX_BYTES)?)?;
        packages.retain(|(name, version, _)| is_plain_name(name) && is_plain_name(version));
        let mut needed_by = HashMap::<&str, Vec<String>>::new();
        for (name, _, needs) in &packages {
            needs.iter().for_each(|need| needed_by.entry(need).or_default().push(name.clone()));
        }
        let version = |(name, version, _): &Package| Version {
            registry: self.registry.to_owned(),
            name: name.clone(),
            version: version.clone(),
            needed_by: needed_by.remove(name.as_str()).unwrap_or_default(),
            ..Version::default()
        };
        Some(packages.iter().map(version).collect())
    }
}

fn npm(text: &str) -> Option<Vec<Package>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Lock {
        packages: BTreeMap<String, Entry>,
        /// The only list of the first format.
        dependencies: BTreeMap<String, Entry>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Entry {
        version: String,
        dependencies: BTreeMap<String, IgnoredAny>,
    }
    let Lock { packages, dependencies } = serde_json::from_str(text).ok()?;
    let top = dependencies.into_iter().filter(|_| packages.is_empty()).collect::<Vec<_>>();
    let installed =
        packages.into_iter().filter_map(|(path, it)| Some((path.rsplit_once("node_modules/")?.1.to_owned(), it)));
    Some(installed.chain(top).map(|(name, it)| (name, it.version, it.dependencies.into_keys().collect())).collect())
}

/// The keys of `packages` are `name@1.2.3`, with a slash before and peers after in older formats.
fn pnpm(text: &str) -> Option<Vec<Package>> {
    let (mut depth, mut section, mut packages) = (0_usize, String::new(), Vec::new());
    for event in Parser::new_from_str(text) {
        match event.ok()?.0 {
            Event::MappingStart { .. } | Event::SequenceStart { .. } => depth += 1,
            Event::MappingEnd { .. } | Event::SequenceEnd { .. } => depth = depth.saturating_sub(1),
            Event::Scalar { value, .. } if depth == 1 => section = value.to_string(),
            Event::Scalar { value, .. } if depth == 2 && section == "packages" => {
                let key = value.trim_start_matches('/').split('(').next().unwrap_or_default();
                let parts = key.rsplit_once('@').filter(|(name, _)| !name.is_empty()).or_else(|| key.rsplit_once('/'));
                packages.extend(parts.map(|(name, version)| (name.to_owned(), version.to_owned(), Vec::new())));
            }
            _ => {}
        }
    }
    Some(packages)
}

fn yarn(text: &str) -> Option<Vec<Package>> {
    let package = |it: &yarn_lock_parser::Entry| {
        (
            it.name.to_owned(),
            it.version.to_owned(),
            it.dependencies.iter().map(|(name, _)| (*name).to_owned()).collect(),
        )
    };
    Some(yarn_lock_parser::parse_str(text).ok()?.entries.iter().map(package).collect())
}

fn toml_packages(text: &str) -> Option<Vec<Package>> {
    #[derive(Deserialize)]
    struct Lock {
        package: Vec<Entry>,
    }
    #[derive(Deserialize)]
    struct Entry {
        name: String,
        #[serde(default)]
        version: String,
    }
    Some(toml::from_str::<Lock>(text).ok()?.package.into_iter().map(|it| (it.name, it.version, Vec::new())).collect())
}

/// `go.sum` also lists versions that are not built, so the requirements are read.
fn go(text: &str) -> Option<Vec<Package>> {
    let (mut in_block, mut packages) = (false, Vec::new());
    for line in text.lines() {
        match line.split("//").next().unwrap_or_default().split_whitespace().collect::<Vec<_>>()[..] {
            [directive, "("] => in_block = directive == "require",
            [")"] => in_block = false,
            ["require", name, version] => packages.push((name.to_owned(), version.to_owned(), Vec::new())),
            [name, version] if in_block => packages.push((name.to_owned(), version.to_owned(), Vec::new())),
            _ => {}
        }
    }
    Some(packages)
}
