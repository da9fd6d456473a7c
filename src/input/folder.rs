//! A folder of logs or workflows, such as an unpacked run archive.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::archive::{self, Files};
use super::{layout, limits, workflow};
use crate::log::Sieve;
use crate::model::{Gap, Run};

#[derive(Default)]
pub struct Folder {
    relative: Vec<String>,
    full: Vec<PathBuf>,
}

pub fn read(root: &Path, sieve: &Sieve) -> anyhow::Result<Run> {
    let (folder, gaps) = list(root)?;
    let mut run = archive::read(&folder, sieve)?;
    run.gaps.extend(gaps);
    Ok(run)
}

/// A repository's folder stands for its workflows.
pub fn list(root: &Path) -> anyhow::Result<(Folder, Vec<Gap>)> {
    let workflows = root.join(".github").join("workflows");
    let root = if workflows.is_dir() { &workflows } else { root };
    let (mut folder, mut gaps) = (Folder::default(), Vec::new());
    let walk = WalkDir::new(root).min_depth(1).max_depth(limits::FOLDER_DEPTH).sort_by_file_name().into_iter();
    // Of its workflows folder, GitHub reads the YAML files at the top and nothing else.
    let only_yaml = workflow::is_workflows_folder(root);
    let is_unrelated = |name: &str| layout::is_clutter(name) || matches!(name, "action.yml" | "action.yaml");
    let is_wanted = |name: &str| if only_yaml { layout::is_yaml(name) } else { !is_unrelated(name) };
    for (count, entry) in walk.filter_entry(|entry| is_wanted(&entry.file_name().to_string_lossy())).enumerate() {
        limits::check_entries(count + 1)?;
        let gap = |path: &Path, message| Gap::new(path.display(), message);
        match entry {
            Ok(entry) if entry.file_type().is_dir() && entry.depth() == limits::FOLDER_DEPTH => {
                gaps.push(gap(
                    entry.path(),
                    format!("Not read: it is past the limit of {} folders deep.", limits::FOLDER_DEPTH),
                ));
            }
            Ok(entry) if entry.path().is_file() => folder.add(root, entry.into_path()),
            Ok(_) => {}
            Err(error) => gaps.push(gap(error.path().unwrap_or(root), format!("Not read: {error}."))),
        }
    }
    Ok((folder, gaps))
}

impl Folder {
    pub fn into_files(self) -> Vec<PathBuf> {
        self.full
    }

    fn add(&mut self, root: &Path, path: PathBuf) {
        let parts: Vec<_> =
            path.strip_prefix(root).unwrap_or(&path).iter().map(|part| part.to_string_lossy()).collect();
        self.relative.push(parts.join("/"));
        self.full.push(path);
    }
}

impl Files for Folder {
    fn paths(&self) -> &[String] {
        &self.relative
    }

    fn label(&self, file: usize) -> String {
        self.full[file].display().to_string()
    }

    fn read<T>(&self, file: usize, read: impl FnOnce(&mut dyn Read) -> anyhow::Result<T>) -> anyhow::Result<T> {
        let mut file = File::open(&self.full[file])?;
        limits::check_log_size(file.metadata()?.len())?;
        read(&mut file)
    }
}
