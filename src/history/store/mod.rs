//! The SQLite store. It is a cache of GitHub, so no fault in it ever fails a command: work goes on in memory.

mod evidence;
mod file;
mod records;
mod replays;
mod runs;
mod summaries;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::summary::ProblemSummary;
use file::Unusable;

pub struct Store {
    /// The API's address: two servers may each have a repository of one name.
    host: String,
    path: Option<PathBuf>,
    connection: RefCell<Option<Connection>>,
    is_abandoned: Cell<bool>,
    /// Those that have been read, by id. A million failures share a few thousand.
    problems: RefCell<HashMap<i64, Rc<ProblemSummary>>>,
    warn: fn(&str),
}

impl Store {
    /// Opens or creates the store at `path`; with none, keeps nothing past this command.
    pub fn open(path: Option<&Path>, host: &str, warn: fn(&str)) -> Self {
        let (connection, is_abandoned, problems) = Default::default();
        let store =
            Self { host: host.to_owned(), path: path.map(Path::to_owned), connection, is_abandoned, problems, warn };
        match path.map_or_else(file::in_memory, file::open) {
            Ok(connection) => *store.connection.borrow_mut() = Some(connection),
            Err(fault) => store.abandon(&fault),
        }
        store
    }

    fn abandon(&self, fault: &Unusable) {
        let is_first = !self.is_abandoned.replace(true);
        if let Some(path) = self.path.as_ref().filter(|_| is_first) {
            let path = path.display();
            (self.warn)(&format!("warning: the history store {path} {fault}. It is left untouched, and not used"));
        }
        *self.connection.borrow_mut() = is_first.then(file::in_memory).and_then(Result::ok);
    }

    /// Runs a query about one repository; `None` if the store has never seen it.
    fn read<T>(&self, repo: &str, query: impl FnOnce(&Connection, i64) -> rusqlite::Result<Option<T>>) -> Option<T> {
        self.with(|connection| match self.repo_id(connection, repo)? {
            Some(repo) => query(connection, repo),
            None => Ok(None),
        })?
    }

    /// Makes a change in one transaction, so that a killed process leaves all of it or none.
    fn write(&self, repo: &str, change: impl FnOnce(&Connection, i64) -> rusqlite::Result<()>) {
        self.with(|connection| {
            let transaction = connection.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
            let repo = match self.repo_id(&transaction, repo)? {
                Some(id) => id,
                None => {
                    transaction.execute("INSERT INTO repos (host, name) VALUES (?, ?)", (&self.host, repo))?;
                    transaction.last_insert_rowid()
                }
            };
            change(&transaction, repo)?;
            transaction.commit()
        });
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Option<T> {
        let done = work(self.connection.borrow_mut().as_mut()?);
        done.map_err(|error| self.abandon(&error.into())).ok()
    }

    fn repo_id(&self, connection: &Connection, repo: &str) -> rusqlite::Result<Option<i64>> {
        let mut query = connection.prepare_cached("SELECT id FROM repos WHERE host = ? AND name = ?")?;
        query.query_row((&self.host, repo), |row| row.get(0)).optional()
    }
}

fn to_json(value: &impl Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))
}

fn from_json<T: DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Text, error.into()))
}
