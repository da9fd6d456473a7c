//! What would have been advised for each attempt that has been replayed.

use rusqlite::OptionalExtension;

use super::{Store, from_json, to_json};
use crate::model::{Replay, RunInfo};

impl Store {
    pub fn replay(&self, run: &RunInfo, revision: &str) -> Option<Replay> {
        let sql = "SELECT replay FROM replays WHERE repo = ? AND run = ? AND attempt = ? AND revision = ?";
        self.read(&run.repo, |connection, repo| {
            let key = (repo, run.id.cast_signed(), run.attempt, revision);
            connection.prepare_cached(sql)?.query_row(key, |row| from_json(row, 0)).optional()
        })
    }

    pub fn save_replay(&self, run: &RunInfo, revision: &str, replay: &Replay) {
        self.write(&run.repo, |connection, repo| {
            let row = (repo, run.id.cast_signed(), run.attempt, revision, to_json(replay)?);
            connection.prepare_cached("INSERT OR REPLACE INTO replays VALUES (?, ?, ?, ?, ?)")?.execute(row).map(drop)
        });
    }
}
