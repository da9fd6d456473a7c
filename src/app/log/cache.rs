//! Keeps fetched logs beside the history store, masked and packed, so that a second look downloads nothing.

use std::cell::Cell;
use std::fs::{self, DirBuilder, File};
use std::io::{self, BufRead, BufReader, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use anyhow::bail;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use sha2::{Digest, Sha256};
use tempfile::NamedTempFile;

use crate::app::session::Session;
use crate::github::Error;
use crate::judge::JudgedRun;
use crate::log::{Row, RowSink, StepName, WithoutKnown};
use crate::model::{Conclusion, Job, RunInfo};
use crate::redact;

/// Past this, the logs that were looked at longest ago are deleted.
const MOST_BYTES: u64 = 256 << 20;
/// How much a report may mask in advance. It must not wait long for a second look that may never come.
const MOST_BYTES_IN_ADVANCE: usize = 2 << 20;
const EXTENSION: &str = "rows";

/// Keeps the logs of the red jobs that were just downloaded, as far as they are small.
pub fn keep_small_logs(session: &Session, runs: &[JudgedRun]) {
    let jobs = runs.iter().flat_map(|run| run.info.iter().flat_map(|info| run.jobs.iter().map(move |job| (info, job))));
    let mut red: Vec<_> = jobs.filter(|(_, job)| job.conclusion.is_red()).collect();
    red.sort_by_key(|(_, job)| !job.conclusion.is_failure());
    let (mut room, mut cache) = (MOST_BYTES_IN_ADVANCE, None);
    for (run, job) in red {
        let bytes = session.github.held_bytes(run, job, &session.context.connection.held_logs);
        let Some(left) = bytes.and_then(|bytes| room.checked_sub(bytes)) else { continue };
        room = left;
        let cache = cache.get_or_insert_with(|| Cache::of(session));
        if let Some(path) = cache.path(run, job) {
            // At worst, `log` downloads it.
            let _ = cache.record(run, job, Some(&path));
        }
    }
}

pub struct Cache<'a> {
    session: &'a Session<'a>,
    /// `None` if nothing may be kept, or can be.
    folder: Option<PathBuf>,
    has_grown: Cell<bool>,
}

impl Drop for Cache<'_> {
    fn drop(&mut self) {
        self.folder.iter().filter(|_| self.has_grown.get()).for_each(|folder| trim(folder, MOST_BYTES));
    }
}

impl<'a> Cache<'a> {
    pub fn of(session: &'a Session<'a>) -> Self {
        let folder = session.store_path().map(|store| store.with_added_extension("logs"));
        Self { session, folder: folder.filter(|folder| create_private(folder).is_ok()), has_grown: Cell::new(false) }
    }

    /// Gives the sink a job's lines, which are downloaded unless they are here.
    pub fn transcribe(&self, run: &RunInfo, job: &Job, sink: &mut dyn RowSink) -> anyhow::Result<()> {
        match job.conclusion {
            Conclusion::Unfinished => bail!("the job has not finished, and GitHub gives a log only then"),
            Conclusion::Skipped => bail!("the job was skipped"),
            _ => {}
        }
        let path = self.path(run, job);
        let mut file = match path.as_deref().and_then(|path| open_sound(path).ok()) {
            Some(kept) => kept,
            None => self.record(run, job, path.as_deref())?,
        };
        file.rewind()?;
        Ok(replay(&file, sink)?)
    }

    /// Another version may name steps otherwise, and other rules may mask more, so neither uses these files.
    fn path(&self, run: &RunInfo, job: &Job) -> Option<PathBuf> {
        let (version, host) = (env!("CARGO_PKG_VERSION"), self.session.github.host());
        let key = format!("{version} {} {host} {} {:?}", redact::REVISION, run.repo, job.id);
        let digits = hex::encode(&Sha256::digest(key)[..16]);
        Some(self.folder.as_ref()?.join(format!("{digits}.{EXTENSION}")))
    }

    /// A download may have to begin again, so no line is shown until all are in a file.
    fn record(&self, run: &RunInfo, job: &Job, path: Option<&Path>) -> anyhow::Result<File> {
        let (mut named, mut file) = new_file(path)?;
        let held = &self.session.context.connection.held_logs;
        let (has_rows, known) = match self.session.github.transcribe(run, job, held, || Recorder::new(&file)) {
            Err(Error::Gone) => bail!("it has expired. Run the workflow again for a new one"),
            Err(Error::NotFound { .. }) => bail!("it has expired, or the runner never sent it"),
            Err(error) => bail!(error),
            Ok((recorder, known)) => (recorder.has_rows, recorder.finish().map(|()| known)?),
        };
        // The last line may have given away a secret that the first shows bare.
        if !known.is_empty() {
            let (second_named, second) = new_file(path)?;
            let mut recorder = Recorder::new(&second);
            file.rewind()?;
            replay(&file, &mut WithoutKnown::new(&known, &mut recorder))?;
            recorder.finish()?;
            (named, file) = (second_named, second);
        }
        // Storage that is in trouble may send an empty success.
        if let (Some(named), Some(path), true) = (named, path, has_rows)
            && named.persist(path).is_ok()
        {
            self.has_grown.set(true);
        }
        Ok(file)
    }
}

/// An empty file, which has a name only if it can be moved to `path`. It goes when it is dropped.
fn new_file(path: Option<&Path>) -> io::Result<(Option<NamedTempFile>, File)> {
    let in_folder = |folder| tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(folder).ok();
    let named = path.and_then(Path::parent).and_then(in_folder);
    let file = named.as_ref().map_or_else(tempfile::tempfile, NamedTempFile::reopen)?;
    Ok((named, file))
}

/// Writes `number text` for a row, and a line of JSON where the step changes.
struct Recorder<'a> {
    out: io::Result<BufWriter<GzEncoder<&'a File>>>,
    step: Rc<StepName>,
    has_rows: bool,
}

impl<'a> Recorder<'a> {
    fn new(mut file: &'a File) -> Self {
        let emptied = file.set_len(0).and_then(|()| file.rewind());
        Self {
            out: emptied.map(|()| BufWriter::new(GzEncoder::new(file, Compression::fast()))),
            step: Rc::default(),
            has_rows: false,
        }
    }

    fn finish(self) -> io::Result<()> {
        self.out?.into_inner().map_err(io::IntoInnerError::into_error)?.finish().map(drop)
    }
}

impl RowSink for Recorder<'_> {
    fn take(&mut self, row: Row) {
        let Ok(out) = &mut self.out else { return };
        let mut write = || {
            if !Rc::ptr_eq(&self.step, &row.step) {
                writeln!(out, "{}", serde_json::to_string(&*row.step)?)?;
            }
            writeln!(out, "{} {}", row.number, row.text)
        };
        if let Err(error) = write() {
            self.out = Err(error);
        }
        (self.step, self.has_rows) = (row.step, true);
    }
}

fn replay(file: &File, sink: &mut dyn RowSink) -> io::Result<()> {
    let mut step = Rc::default();
    for line in BufReader::new(GzDecoder::new(file)).lines() {
        let line = line?;
        match line.split_once(' ').and_then(|(number, text)| Some((number.parse().ok()?, text))) {
            _ if sink.is_done() => break,
            Some((number, text)) => sink.take(Row { number, step: Rc::clone(&step), text: text.to_owned() }),
            None => step = Rc::new(serde_json::from_str(&line)?),
        }
    }
    Ok(())
}

/// Tests the file's checksum, and marks it as just used.
fn open_sound(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).write(true).open(path)?;
    io::copy(&mut GzDecoder::new(&file), &mut io::sink())?;
    file.set_modified(SystemTime::now())?;
    Ok(file)
}

/// The logs may be a private repository's.
fn create_private(folder: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// Another process may be trimming too, so a file that has gone is no error.
fn trim(folder: &Path, most_bytes: u64) {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let ours = paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION));
    let measure = |path: PathBuf| path.metadata().ok().map(|file| (file.modified().ok(), file.len(), path));
    let mut files: Vec<_> = ours.filter_map(measure).collect();
    files.sort();
    let mut total = 0;
    for (_, bytes, path) in files.into_iter().rev() {
        total += bytes;
        if total > most_bytes {
            let _ = fs::remove_file(path);
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_oldest_logs_go_first_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let names = ["notes.txt", "old.rows", "middle.rows", "new.rows"];
        for (age, name) in (0..).zip(names) {
            let file = File::create(folder.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1000 + age)).unwrap();
        }
        trim(folder.path(), 25);
        assert_eq!(names.map(|name| folder.path().join(name).exists()), [true, false, true, true]);
    }
}
