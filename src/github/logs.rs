//! Gives every line of one job's log.

use super::held::{HeldLogs, Key};
use super::transport::{Response, host_of};
use super::{Error, GitHub, Result, Route};
use crate::decode::Arriving;
use crate::log::{RowSink, Splitter, Transcript};
use crate::model::{Job, RunInfo};
use crate::redact::Known;

/// Numbers the lines of a log that comes in chunks.
struct Reader<'a> {
    transcript: Transcript<'a>,
    splitter: Splitter,
    number: u64,
}

impl<'a> Reader<'a> {
    fn new(job: &'a Job, sink: &'a mut dyn RowSink) -> Self {
        Self { transcript: Transcript::new(&job.steps, sink), splitter: Splitter::default(), number: 0 }
    }

    fn feed(&mut self, chunk: &[u8]) {
        self.splitter.feed(chunk, |line| {
            self.number += 1;
            self.transcript.line(self.number, None, line);
        });
    }

    fn finish(mut self) -> Known {
        self.splitter.flush(|line| self.transcript.line(self.number + 1, None, line));
        self.transcript.finish()
    }
}

impl Response {
    /// Hands over a job's log as UTF-8. A proxy may answer in its place, with a success and a page or JSON of its own.
    pub(super) async fn stream_log(&mut self, mut take: impl FnMut(&[u8])) -> Result<()> {
        let (mut arriving, mut first_byte) = (Arriving::default(), None);
        let is_page = self.header("content-type").is_some_and(|kind| kind.starts_with("text/html"));
        let mut take = |text: &[u8]| {
            first_byte = first_byte.or_else(|| text.trim_ascii_start().first().copied());
            take(text);
        };
        let feed = |bytes: &[u8]| {
            arriving.feed(bytes, &mut take);
            Ok(())
        };
        self.stream(feed).await?;
        arriving.finish(&mut take);
        // The runner starts every line with its time.
        if is_page || matches!(first_byte, Some(b'<' | b'{')) {
            return Err(Error::NotALog { host: host_of(&self.url) });
        }
        Ok(())
    }
}

impl GitHub {
    pub(super) fn log_key(&self, run: &RunInfo, job_id: u64) -> Key {
        (self.host(), run.repo.clone(), job_id)
    }

    /// The size of a job's log, if it is held.
    pub fn held_bytes(&self, run: &RunInfo, job: &Job, held: &HeldLogs) -> Option<usize> {
        Some(held.get(&self.log_key(run, job.id?))?.len())
    }

    /// The log is downloaded unless it is held.
    /// A download that is cut begins again with a new sink. The sink that had the whole log is returned, with the
    /// values that were masked in it.
    pub fn transcribe<S: RowSink>(
        &self,
        run: &RunInfo,
        job: &Job,
        held: &HeldLogs,
        new_sink: impl Fn() -> S,
    ) -> Result<(S, Known)> {
        let read = async |mut response: Response| {
            let mut sink = new_sink();
            let mut reader = Reader::new(job, &mut sink);
            response.stream_log(|text| reader.feed(text)).await?;
            let known = reader.finish();
            Ok((sink, known))
        };
        let download = |listed: &Job| {
            let id = listed.id.unwrap_or_default();
            let Some(log) = held.get(&self.log_key(run, id)) else {
                let route = Route::repo(&run.repo, format!("actions/jobs/{id}/logs"));
                return self.runtime.block_on(self.client.download(&route, &read));
            };
            let mut sink = new_sink();
            let mut reader = Reader::new(job, &mut sink);
            reader.feed(&log);
            let known = reader.finish();
            Ok((sink, known))
        };
        match download(job) {
            // GitHub does not promise to serve a log under the id of a partial re-run's copy.
            Err(error @ Error::NotFound { .. }) if job.carried_over => {
                let listed = self.runtime.block_on(self.client.jobs_of_every_attempt(run))?;
                let copies = listed.iter().filter(|(_, other)| other.is_same_execution(job));
                download(&copies.min_by_key(|(attempt, _)| attempt).ok_or(error)?.1)
            }
            downloaded => downloaded,
        }
    }
}
