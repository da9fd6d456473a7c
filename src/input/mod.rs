//! Turns each kind of local file or paste into runs, telling the kinds apart by their content.

mod archive;
mod chunks;
mod folder;
mod gh_log;
mod junit;
mod layout;
mod limits;
mod logs;
mod page;
mod text;
mod workflow;
mod zip_file;

use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use crate::log::Sieve;
use crate::model::{Run, TestReport};
pub use logs::Logs;
pub use page::PAGE_SHOWS_NO_RESULT;

const STANDARD_INPUT: &str = "-";

/// Reads a file, a folder, or standard input for `-`. What is only partly readable comes back with gaps.
pub fn read(path: &Path, sieve: &Sieve) -> anyhow::Result<Vec<Run>> {
    let name = path.display().to_string();
    let run = if name == STANDARD_INPUT {
        read_stream(io::stdin().lock(), &name, sieve).context("cannot read standard input")
    } else {
        read_path(path, &name, sieve).with_context(|| format!("cannot read {name}"))
    };
    Ok(vec![run?])
}

/// The files that `read` may open for this input, but for the workflows beside a workflow.
pub fn files_of(path: &Path) -> anyhow::Result<Vec<PathBuf>> {
    Ok(if path.is_dir() { folder::list(path)?.0.into_files() } else { vec![path.to_owned()] })
}

/// The JUnit reports in an artifact, which is a zip or a single file. Whatever else it holds is passed over.
pub fn read_reports(artifact: &[u8], sieve: &Sieve) -> anyhow::Result<TestReport> {
    let run = if zip_file::is_zip(artifact.get(..4).unwrap_or_default()) {
        zip_file::open(Cursor::new(artifact), "artifact", |files| Ok(archive::reports(files, sieve)))?
    } else {
        text::read_report(artifact, "artifact", false)?
    };
    let mut all = TestReport::default();
    run.jobs.into_iter().filter_map(|job| job.evidence?.report).for_each(|report| all.append(report));
    Ok(all)
}

fn read_path(path: &Path, name: &str, sieve: &Sieve) -> anyhow::Result<Run> {
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return folder::read(path, sieve);
    }
    let mut file = File::open(path)?;
    if !metadata.is_file() {
        return read_stream(file, name, sieve);
    }
    let magic = text::magic(&mut file)?;
    if zip_file::is_zip(&magic) {
        return zip_file::read(file, name, sieve);
    }
    limits::check_log_size(metadata.len())?;
    text::read(Cursor::new(magic).chain(file), name, sieve)
}

pub fn read_stream(mut stream: impl Read, name: &str, sieve: &Sieve) -> anyhow::Result<Run> {
    let mut start = text::magic(&mut stream)?;
    if !zip_file::is_zip(&start) {
        return text::read(Cursor::new(start).chain(stream), name, sieve);
    }
    // A zip's index is at its end, so one that cannot be sought in must be held.
    stream.take(limits::PIPED_ZIP_BYTES).read_to_end(&mut start)?;
    ensure!(
        start.len() as u64 <= limits::PIPED_ZIP_BYTES,
        "a piped zip is limited to {} MiB; save it and name the file",
        limits::PIPED_ZIP_BYTES >> 20
    );
    zip_file::read(Cursor::new(start), name, sieve)
}
