//! Each job's evidence in the store.

use std::io::{Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;
use rusqlite::OptionalExtension;

use super::Store;
use super::records::StoredJob;
use crate::log::mask_job;
use crate::model::{Job, RunInfo};
use crate::redact::{self, Known};

impl Store {
    /// Keeps a job with its evidence, in place of any that was kept before.
    pub fn save_job(&self, run: &RunInfo, job: &Job) {
        let (Some(id), Some(data)) = (job.id, pack(job)) else { return };
        self.write(&run.repo, |connection, repo| {
            let row = (repo, id.cast_signed(), execution(run, job), job.carried_over, data, redact::REVISION);
            connection.prepare_cached("INSERT OR REPLACE INTO evidence VALUES (?, ?, ?, ?, ?, ?)")?.execute(row)?;
            let expire = "DELETE FROM summaries WHERE repo = ? AND job = ?";
            connection.prepare_cached(expire)?.execute((repo, id.cast_signed())).map(drop)
        });
    }

    /// What was kept of this job or, since a partial re-run copies jobs under new ids, of its copy or original.
    pub fn recall_job(&self, run: &RunInfo, job: &Job) -> Option<Job> {
        self.job(&run.repo, job.id?).or_else(|| {
            // Names need not be unique, so only a lone match will do.
            let sql = "SELECT min(job) FROM evidence WHERE repo = ? AND execution = ? AND (carried_over OR ?)
                       HAVING count(*) = 1";
            let other = self.read(&run.repo, |connection, repo| {
                let sought = (repo, execution(run, job), job.carried_over);
                connection.prepare_cached(sql)?.query_row(sought, |row| row.get::<_, i64>(0)).optional()
            })?;
            self.job(&run.repo, other.cast_unsigned())
        })
    }

    pub(in crate::history) fn job(&self, repo: &str, id: u64) -> Option<Job> {
        let sql = "SELECT data, written_by FROM evidence WHERE repo = ? AND job = ?";
        let (data, written_by): (Vec<u8>, String) = self.read(repo, |connection, repo| {
            connection.prepare_cached(sql)?.query_row((repo, id.cast_signed()), |row| row.try_into()).optional()
        })?;
        let mut job = unpack(&data)?;
        // Other rules may have known fewer kinds of secret.
        if written_by != redact::REVISION {
            mask_job(&mut job, Known::default());
        }
        Some(job)
    }
}

fn execution(run: &RunInfo, job: &Job) -> String {
    let second = |time: Option<jiff::Timestamp>| time.unwrap_or_default().as_second();
    let outcome = if job.conclusion.is_red() { "red" } else { "green" };
    format!("{} {} {} {outcome} {}", run.id, second(job.started_at), second(job.completed_at), job.name)
}

fn pack(job: &Job) -> Option<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(&serde_json::to_vec(&StoredJob::from(job.clone())).ok()?).ok()?;
    encoder.finish().ok()
}

/// Evidence that fails its checksum counts as absent, and is fetched again.
fn unpack(data: &[u8]) -> Option<Job> {
    let mut json = Vec::new();
    ZlibDecoder::new(data).read_to_end(&mut json).ok()?;
    serde_json::from_slice::<StoredJob>(&json).ok().map(Job::from)
}
