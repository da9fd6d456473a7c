//! Opens the store's file: checks that it is ours and sound before anything is written, then migrates it.

use std::fs::{self, DirBuilder};
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

/// "CITr", in SQLite's header.
const APPLICATION_ID: i32 = 0x4349_5472;
/// Entry `n` takes a store from format `n` to `n + 1`. A released entry never changes.
const MIGRATIONS: &[&str] = &[include_str!("format-1.sql"), include_str!("format-2.sql"), include_str!("format-3.sql")];
/// How long to wait for another process's write, each of which takes milliseconds.
const BUSY_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("is damaged or is not a database; delete it to start afresh, or name another with --db")]
    Damaged,
    #[error("is another program's database; name another file with --db")]
    Foreign,
    #[error(
        "was written by a newer ci-triage (its format is {0}, and this version reads up to {known}); \
         upgrade, or name another with --db",
        known = MIGRATIONS.len()
    )]
    Newer(u32),
    #[error("cannot be used ({0}); name another with --db")]
    Other(String),
}

impl From<rusqlite::Error> for Unusable {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase | ErrorCode::DatabaseCorrupt) => Self::Damaged,
            _ => Self::Other(error.to_string()),
        }
    }
}

pub fn open(path: &Path) -> Result<Connection, Unusable> {
    if let Some(folder) = path.parent() {
        create_private(folder).map_err(|error| Unusable::Other(error.to_string()))?;
    }
    let mut journal = path.as_os_str().to_owned();
    journal.push("-wal");
    let has_journal = fs::metadata(journal).is_ok_and(|file| file.len() > 0);

    let mut connection = Connection::open_with_flags(path, OpenFlags::default() - OpenFlags::SQLITE_OPEN_URI)?;
    connection.busy_timeout(BUSY_TIMEOUT)?;
    // Closing folds the journal into the file, which would change a store that we refuse.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_journal)?;
    let found = format(&connection, MIGRATIONS)?;
    if connection.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? != "ok" {
        return Err(Unusable::Damaged);
    }
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, false)?;
    share(&connection)?;
    if found < MIGRATIONS.len() {
        migrate(&mut connection, MIGRATIONS)?;
    }
    Ok(connection)
}

/// A store that lasts for one command.
pub fn in_memory() -> Result<Connection, Unusable> {
    let mut connection = Connection::open_in_memory()?;
    migrate(&mut connection, MIGRATIONS)?;
    Ok(connection)
}

/// The store quotes the logs of private repositories.
fn create_private(folder: &Path) -> std::io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// How many migrations the store has had: none if it is empty.
fn format(connection: &Connection, migrations: &[&str]) -> Result<usize, Unusable> {
    let header = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                  FROM pragma_application_id, pragma_user_version";
    match connection.query_row(header, [], |row| Ok((row.get(0)?, row.get::<_, u32>(1)?, row.get::<_, u32>(2)?)))? {
        (0, 0, 0) => Ok(0),
        (APPLICATION_ID, version, _) if version as usize > migrations.len() => Err(Unusable::Newer(version)),
        (APPLICATION_ID, 0, _) => Err(Unusable::Damaged),
        (APPLICATION_ID, version, _) => Ok(version as usize),
        _ => Err(Unusable::Foreign),
    }
}

/// Lets other processes read while one writes.
fn share(connection: &Connection) -> rusqlite::Result<()> {
    let start = Instant::now();
    loop {
        match connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL") {
            // When two processes switch a new file at once, SQLite fails one without waiting.
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) && start.elapsed() < BUSY_TIMEOUT =>
            {
                std::thread::sleep(Duration::from_millis(10));
            }
            done => return done,
        }
    }
}

fn migrate(connection: &mut Connection, migrations: &[&str]) -> Result<(), Unusable> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Read again under the lock: another process may have migrated meanwhile.
    for migration in &migrations[format(&transaction, migrations)?..] {
        transaction.execute_batch(migration)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    transaction.pragma_update(None, "user_version", migrations.len() as i64)?;
    Ok(transaction.commit()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "CREATE TABLE a (x); INSERT INTO a VALUES (1)";

    fn rows(connection: &Connection) -> i64 {
        connection.query_row("SELECT count(*) FROM a", [], |row| row.get(0)).unwrap()
    }

    #[test]
    fn only_the_missing_migrations_run() {
        let mut connection = Connection::open_in_memory().unwrap();
        let both = [FIRST, "INSERT INTO a VALUES (2)"];
        migrate(&mut connection, &[FIRST]).unwrap();
        migrate(&mut connection, &both).unwrap();
        migrate(&mut connection, &both).unwrap();
        assert_eq!(rows(&connection), 2);
        assert!(matches!(migrate(&mut connection, &[FIRST]), Err(Unusable::Newer(2))));
    }

    #[test]
    fn a_migration_that_fails_changes_nothing() {
        let mut connection = Connection::open_in_memory().unwrap();
        migrate(&mut connection, &[FIRST]).unwrap();
        assert!(migrate(&mut connection, &[FIRST, "INSERT INTO a VALUES (2); DROP TABLE absent"]).is_err());
        assert_eq!((rows(&connection), format(&connection, &[FIRST]).unwrap()), (1, 1));
    }
}
