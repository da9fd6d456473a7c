//! What each job's evidence came to.

use std::collections::HashSet;

use std::rc::Rc;

use rusqlite::{Connection, OptionalExtension};
use sha2::{Digest, Sha256};

use super::{Store, to_json};
use crate::history::summary::{JobSummary, ProblemSummary};
use crate::model::{Conclusion, Job, RunInfo};

impl Store {
    /// A job's summary, if this revision of the program and its patterns made it.
    pub(in crate::history) fn summary(&self, repo: &str, job: u64, revision: &str) -> Option<JobSummary> {
        let sql = "SELECT summary, problems FROM summaries WHERE repo = ? AND job = ? AND revision = ?";
        let (json, ids): (String, Vec<u8>) = self.read(repo, |connection, repo| {
            connection
                .prepare_cached(sql)?
                .query_row((repo, job.cast_signed(), revision), |row| row.try_into())
                .optional()
        })?;
        let mut summary: JobSummary = serde_json::from_str(&json).ok()?;
        summary.problems =
            ids.as_chunks().0.iter().map(|&id| self.problem(i64::from_le_bytes(id))).collect::<Option<_>>()?;
        Some(summary)
    }

    fn problem(&self, id: i64) -> Option<Rc<ProblemSummary>> {
        if let Some(problem) = self.problems.borrow().get(&id) {
            return Some(problem.clone());
        }
        let json: String = self.with(|connection| {
            let mut query = connection.prepare_cached("SELECT summary FROM problems WHERE id = ?")?;
            query.query_row([id], |row| row.get(0)).optional()
        })??;
        let problem = Rc::new(serde_json::from_str(&json).ok()?);
        Some(self.problems.borrow_mut().entry(id).or_insert(problem).clone())
    }

    pub(in crate::history) fn save_summary(&self, run: &RunInfo, job: &Job, revision: &str, summary: &JobSummary) {
        self.write(&run.repo, |connection, repo| {
            let mut ids = Vec::new();
            let mut insert = connection.prepare_cached("INSERT OR IGNORE INTO problems VALUES (?, ?)")?;
            for problem in &summary.problems {
                let json = to_json(&**problem)?;
                let id = Sha256::digest(&json).as_chunks().0[0];
                insert.execute((i64::from_le_bytes(id), json))?;
                ids.extend(id);
            }
            let (id, passed) = (job.id.unwrap_or_default().cast_signed(), job.conclusion == Conclusion::Success);
            let row = (repo, id, run.id.cast_signed(), passed, revision, to_json(summary)?, ids);
            connection
                .prepare_cached("INSERT OR REPLACE INTO summaries VALUES (?, ?, ?, ?, ?, ?, ?)")?
                .execute(row)
                .map(drop)
        });
    }

    /// The jobs that passed and have a summary, by run and job.
    pub(in crate::history) fn passes_read(&self, repo: &str) -> HashSet<(u64, u64)> {
        let read = |connection: &Connection, repo| {
            let mut query = connection.prepare_cached("SELECT run, job FROM summaries WHERE repo = ? AND passed")?;
            let ids = |(run, job): (i64, i64)| Some((run.cast_unsigned(), job.cast_unsigned()));
            query.query_map([repo], |row| row.try_into().map(ids))?.collect()
        };
        self.read(repo, read).unwrap_or_default()
    }
}
