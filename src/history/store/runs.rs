//! Runs, their attempts and their jobs in the store.

use jiff::Timestamp;
use rusqlite::{Connection, Row, params};

use super::records::{StoredRun, StoredStep};
use super::{Store, from_json, to_json};
use crate::model::{Conclusion, Job, ListedJob, RunInfo};

impl Store {
    /// Keeps runs of one repository.
    pub fn save_runs(&self, repo: &str, runs: &[RunInfo]) {
        self.write(repo, |connection, repo| runs.iter().try_for_each(|run| save_run(connection, repo, run)));
    }

    /// The latest known attempt of each run, or of each whose head is a branch or tag of this name.
    pub fn runs(&self, repo: &str, branch: Option<&str>) -> Vec<RunInfo> {
        let sql = "SELECT info, max(attempt) FROM attempts WHERE repo = ? AND branch = coalesce(?, branch)
                   GROUP BY run";
        let read = |connection: &Connection, repo| {
            let run = |row: &Row| Ok(Some(from_json::<StoredRun>(row, 0)?.into()));
            connection.prepare(sql)?.query_map((repo, branch), run)?.collect()
        };
        self.read(repo, read).unwrap_or_default()
    }

    /// Keeps the jobs of every attempt of a finished run.
    pub(in crate::history) fn save_jobs(&self, run: &RunInfo, jobs: &[ListedJob]) {
        self.write(&run.repo, |connection, repo| {
            let id = run.id.cast_signed();
            if has_jobs(connection, repo, run)? {
                return Ok(());
            }
            save_run(connection, repo, run)?;
            let listed = "UPDATE attempts SET jobs_listed = 1 WHERE repo = ? AND run = ? AND attempt = ?";
            connection.prepare_cached(listed)?.execute((repo, id, run.attempt))?;
            connection.prepare_cached("DELETE FROM jobs WHERE repo = ? AND run = ?")?.execute((repo, id))?;
            let mut insert = connection.prepare_cached("INSERT INTO jobs VALUES (?,?,?,?,?,?,?,?,?,?,?,?,?)")?;
            for (position, ListedJob { attempt, job }) in (0_i64..).zip(jobs) {
                // Of a job that passed, it only matters what it left out.
                let kept =
                    job.steps.iter().filter(|it| job.conclusion.is_red() || it.conclusion == Conclusion::Skipped);
                let steps: Vec<StoredStep> = kept.cloned().map(StoredStep::from).collect();
                insert.execute(params![
                    repo,
                    id,
                    position,
                    job.id.unwrap_or_default().cast_signed(),
                    attempt,
                    job.name.as_str(),
                    to_json(&job.conclusion)?,
                    job.started_at.map(Timestamp::as_second),
                    job.completed_at.map(Timestamp::as_second),
                    job.carried_over,
                    job.url,
                    (job.conclusion.is_red() || !steps.is_empty()).then(|| to_json(&steps)).transpose()?,
                    job.machine.as_deref(),
                ])?;
            }
            Ok(())
        });
    }

    /// The jobs of every attempt of a run, if they are known as far as `run.attempt`.
    pub fn jobs(&self, run: &RunInfo) -> Option<Vec<ListedJob>> {
        let sql = "SELECT id, attempt, name, conclusion, started_at, completed_at, carried_over, url, steps, machine
                   FROM jobs WHERE repo = ? AND run = ? ORDER BY position";
        self.read(&run.repo, |connection, repo| {
            if !has_jobs(connection, repo, run)? {
                return Ok(None);
            }
            let mut query = connection.prepare_cached(sql)?;
            query.query_map((repo, run.id.cast_signed()), |row| listed(row).map(Some))?.collect()
        })
    }
}

fn save_run(connection: &Connection, repo: i64, run: &RunInfo) -> rusqlite::Result<()> {
    let sql = "INSERT INTO attempts (repo, run, attempt, branch, info) VALUES (?, ?, ?, ?, ?)
               ON CONFLICT DO UPDATE SET info = excluded.info WHERE info != excluded.info";
    let row = (repo, run.id.cast_signed(), run.attempt, run.raw_branch(), to_json(&StoredRun::from(run.clone()))?);
    connection.prepare_cached(sql)?.execute(row).map(drop)
}

fn has_jobs(connection: &Connection, repo: i64, run: &RunInfo) -> rusqlite::Result<bool> {
    let sql = "SELECT 1 FROM attempts WHERE repo = ? AND run = ? AND attempt >= ? AND jobs_listed";
    connection.prepare_cached(sql)?.exists((repo, run.id.cast_signed(), run.attempt))
}

fn listed(row: &Row) -> rusqlite::Result<ListedJob> {
    let time = |column| row.get(column).map(|second: Option<i64>| Timestamp::from_second(second?).ok());
    let conclusion: Conclusion = from_json(row, 3)?;
    let has_steps = conclusion.is_red() || row.get_ref(8)? != rusqlite::types::ValueRef::Null;
    let steps: Vec<StoredStep> = if has_steps { from_json(row, 8)? } else { Vec::new() };
    let job = Job {
        id: Some(row.get::<_, i64>(0)?.cast_unsigned()),
        name: row.get::<_, String>(2)?.into(),
        conclusion,
        started_at: time(4)?,
        completed_at: time(5)?,
        carried_over: row.get(6)?,
        url: row.get(7)?,
        machine: row.get::<_, Option<String>>(9)?.map(Into::into),
        steps: steps.into_iter().map(Into::into).collect(),
        ..Job::default()
    };
    Ok(ListedJob { attempt: row.get(1)?, job })
}
