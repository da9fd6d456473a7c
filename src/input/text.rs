//! Reads one stream of text: decides from its start what it is, and passes it on in bounded memory.

use std::io::{self, Cursor, Read};
use std::mem::swap;

use anyhow::{bail, ensure};

use super::chunks::LaterChunks;
use super::junit::Document;
use super::limits::{self, Gunzip};
use super::{STANDARD_INPUT, gh_log, junit, layout, page, workflow};
use crate::decode;
use crate::log::{Scanner, Sieve};
use crate::model::{Gap, Job, Run};
use crate::workflow::{is_action_metadata, looks_like_workflow};

const CHUNK_BYTES: usize = 256 << 10;
/// How much of the start decides whether a file is binary.
const SAMPLE_BYTES: usize = 8 << 10;
/// Binary data has shorter ones that are clean by chance.
const SHORTEST_JUDGED_LINE: usize = 8;
const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
const OTHER_PACKINGS: [(&[u8], &str); 5] = [
    (b"\xfd7zXZ\0", "xz"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"BZh91AY&SY", "bzip2"),
    (b"7z\xbc\xaf\x27\x1c", "7-Zip"),
    (b"Rar!\x1a\x07", "RAR"),
];

/// The first bytes, which name a packed format.
pub fn magic(source: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut magic = Vec::new();
    source.take(4).read_to_end(&mut magic)?;
    Ok(magic)
}

/// Reads a log, `gh` output, a test report, a pasted page or a workflow.
pub fn read(source: impl Read, file: &str, sieve: &Sieve) -> anyhow::Result<Run> {
    let text = Text::open(source)?;
    if layout::is_yaml(file) {
        return workflow::run(text.whole()?, file);
    }
    text.check()?;
    if let Document::Report(encoding) = junit::sniff(&text.chunk) {
        return junit::read(decode::reader(text.into_reader(), Some(encoding)), file);
    }
    if let Some(form) = gh_log::Form::of(&text.chunk) {
        let mut jobs = gh_log::Jobs::new(form, file, sieve);
        let cut = text.drain_ahead(|chunk| jobs.feed(chunk))?;
        let mut run = jobs.finish()?;
        run.gaps.extend(cut.map(|error| cut_short(file, &error)));
        return Ok(run);
    }
    if !gh_log::starts_with_stamp(&text.chunk) {
        let start = String::from_utf8_lossy(&text.chunk);
        if page::is_page(&start) {
            return Ok(page::read(&text.whole()?, file));
        }
        if looks_like_workflow(&start) || is_action_metadata(&start) {
            return workflow::run(text.whole()?, file);
        }
    }
    let mut run = text.into_job(file, sieve)?;
    for job in &mut run.jobs {
        let stated = job.evidence.as_ref().and_then(|evidence| evidence.job_name.clone());
        job.name = stated
            .unwrap_or_else(|| if file == STANDARD_INPUT { "standard input" } else { layout::job_name(file) }.into());
    }
    Ok(run)
}

/// Reads a test report. Other XML gives a run with no job, and so does any other text unless it `is_named_xml`.
pub fn read_report(source: impl Read, file: &str, is_named_xml: bool) -> anyhow::Result<Run> {
    let text = Text::open(source)?;
    // A runner that was killed leaves an empty file.
    ensure!(!text.chunk.is_empty(), "it is empty");
    match junit::sniff(&text.chunk) {
        Document::Report(encoding) => junit::read(decode::reader(text.into_reader(), Some(encoding)), file),
        Document::Unknown if is_named_xml => {
            bail!("it may be a test report, but its start is damaged, is no suite, or is in an unknown encoding")
        }
        Document::Unknown | Document::OtherXml => Ok(Run::default()),
    }
}

pub fn cut_short(file: &str, error: &io::Error) -> Gap {
    Gap::new(file, format!("It is truncated or damaged ({error}); only its start was read."))
}

/// UTF-8 from a stream that may be gzip or UTF-16, with its first chunk in hand.
pub struct Text<'a> {
    chunk: Vec<u8>,
    rest: Box<dyn Read + 'a>,
    /// What stopped the reading before the end.
    cut: Option<io::Error>,
}

impl<'a> Text<'a> {
    pub fn open(mut source: impl Read + 'a) -> io::Result<Self> {
        let magic = magic(&mut source)?;
        let is_gzip = magic.starts_with(GZIP_MAGIC);
        let source = Cursor::new(magic).chain(source);
        let bytes: Box<dyn Read> = if is_gzip { Box::new(Gunzip::new(source)) } else { Box::new(source) };
        let mut rest = Box::new(decode::reader(bytes, None));
        let mut chunk = Vec::with_capacity(CHUNK_BYTES);
        let cut = rest.by_ref().take(CHUNK_BYTES as u64).read_to_end(&mut chunk).err();
        // Among line feeds, a carriage return redraws a progress bar. With none, it is how the lines end.
        let start = chunk.trim_ascii_end();
        if !start.contains(&b'\n') && start.contains(&b'\r') {
            end_lines(&mut chunk);
            return Ok(Self { chunk, rest: Box::new(ReturnsAsLineEnds(rest)), cut });
        }
        Ok(Self { chunk, rest, cut })
    }

    pub fn start(&self) -> &[u8] {
        &self.chunk
    }

    /// Refuses what holds no text.
    pub fn check(&self) -> anyhow::Result<()> {
        let start = &self.chunk;
        if start.len() < CHUNK_BYTES && start.trim_ascii().is_empty() {
            match &self.cut {
                Some(error) => bail!("it is truncated or damaged ({error})"),
                None => bail!("it is empty"),
            }
        }
        ensure!(start.get(257..262) != Some(b"ustar"), "it is a tar archive; unpack it and name the folder");
        ensure!(
            !start.starts_with(b"PK\x03\x04") && !start.starts_with(GZIP_MAGIC),
            "it is an archive inside another, past the limit on nesting; unpack the outer one"
        );
        if let Some((_, format)) = OTHER_PACKINGS.iter().find(|(magic, _)| start.starts_with(magic)) {
            bail!("it is packed with {format}, and only zip and gzip are read; unpack it first");
        }
        ensure!(!is_binary(start), "it is binary, not a log (or it is UTF-16 with no byte-order mark)");
        Ok(())
    }

    /// Passes on every chunk. Damage ends the text early and is returned; only a limit is an error.
    pub fn drain(self, mut take: impl FnMut(&[u8])) -> io::Result<Option<io::Error>> {
        let (mut chunk, mut later) = self.into_chunks();
        while !chunk.is_empty() {
            take(&chunk);
            later.read(&mut chunk)?;
        }
        Ok(later.cut)
    }

    /// The same, with each chunk taken on another thread while the next is read or unpacked.
    pub fn drain_ahead(self, mut take: impl FnMut(&[u8]) + Send) -> io::Result<Option<io::Error>> {
        let ((mut chunk, mut later), mut next) = (self.into_chunks(), Vec::new());
        while !later.has_ended {
            rayon::in_place_scope(|scope| {
                scope.spawn(|_| take(&chunk));
                later.read(&mut next)
            })?;
            swap(&mut chunk, &mut next);
        }
        take(&chunk);
        Ok(later.cut)
    }

    fn into_chunks(self) -> (Vec<u8>, LaterChunks<'a>) {
        let Self { chunk, rest, cut } = self;
        let has_ended = chunk.len() < CHUNK_BYTES || cut.is_some();
        (chunk, LaterChunks { source: rest, bytes: CHUNK_BYTES as u64, has_ended, cut })
    }

    fn into_reader(self) -> impl Read {
        Cursor::new(self.chunk).chain(self.rest)
    }

    /// All of a short document.
    pub fn whole(mut self) -> anyhow::Result<String> {
        self.rest.by_ref().take(limits::DOCUMENT_BYTES as u64).read_to_end(&mut self.chunk)?;
        // An empty workflow is a fault to report, not an input to refuse.
        if !self.chunk.trim_ascii().is_empty() {
            self.check()?;
        }
        if let Some(error) = self.cut {
            bail!("it is truncated or damaged ({error})");
        }
        let limit = limits::DOCUMENT_BYTES;
        ensure!(self.chunk.len() <= limit, "it is over the limit of {} MiB for a workflow or a page", limit >> 20);
        Ok(String::from_utf8_lossy(&self.chunk).into_owned())
    }

    /// A run of the one job that this is the log of, named after its file.
    pub fn into_job(self, file: &str, sieve: &Sieve) -> anyhow::Result<Run> {
        self.check()?;
        let mut scanner = Scanner::new(sieve);
        let cut = self.drain_ahead(|chunk| scanner.feed(chunk))?;
        let job = Job {
            name: layout::job_name(file).into(),
            file: Some(file.to_owned()),
            evidence: Some(scanner.finish()),
            ..Job::default()
        };
        Ok(Run { jobs: vec![job], gaps: cut.iter().map(|error| cut_short(file, error)).collect(), ..Run::default() })
    }
}

struct ReturnsAsLineEnds<R>(R);

impl<R: Read> Read for ReturnsAsLineEnds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        end_lines(&mut buffer[..count]);
        Ok(count)
    }
}

fn end_lines(text: &mut [u8]) {
    text.iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
}

/// A log has stray control bytes, and NULs where a Windows tool wrote UTF-16 into it. Binary data has them in nearly
/// every line.
fn is_binary(start: &[u8]) -> bool {
    if gh_log::starts_with_stamp(start) {
        return false;
    }
    let sample = &start[..start.len().min(SAMPLE_BYTES)];
    let is_odd = |pair: &&[u8]| matches!(pair[1], 0..=6 | 0x10..=0x1a | 0x1c..=0x1f) && pair[0] != pair[1];
    let lines = sample.split(|&byte| byte == b'\n').filter(|line| line.len() >= SHORTEST_JUDGED_LINE);
    let odd: Vec<usize> = lines.map(|line| line.windows(2).filter(is_odd).count()).collect();
    let clean = odd.iter().filter(|&&count| count == 0).count();
    let has_text = start.iter().any(|&byte| byte > b' ' || byte == b'\n');
    !has_text || odd.iter().sum::<usize>() > 2 + sample.len() / 25 && clean * 4 < odd.len()
}
