//! Opens a SQLite database for one process.

use std::{
    fs::{File, TryLockError},
    path::Path,
    str::FromStr,
};

use sqlx::{
    ConnectOptions, SqlitePool,
    migrate::MigrateError,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous},
};

use super::database::{MIGRATIONS, TOO_NEW, migrator};
use crate::protocol::{Error, ErrorCode, Result};

const READERS: u32 = 4;
const STATISTICS: &str = include_str!("sqlite_statistics.sql");

pub(super) struct Sqlite {
    pub(super) writer: SqlitePool,
    pub(super) readers: SqlitePool,
    /// The system releases it when the process dies, so a restart takes over at once.
    lock: Option<File>,
}

impl Sqlite {
    pub(super) async fn open(url: &str) -> Result<Self> {
        let cannot_open = |cause: &dyn std::fmt::Display| cannot_open(url, cause);
        let options = SqliteConnectOptions::from_str(url)
            .map_err(|error| cannot_open(&error))?
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Full)
            // A checkpoint writes each page once, however many commits changed it.
            .pragma("wal_autocheckpoint", "4000")
            .statement_cache_capacity(256)
            .disable_statement_logging();
        let in_memory = url.ends_with(":memory:");
        let lock =
            if in_memory { None } else { Some(lock(options.get_filename()).map_err(|cause| cannot_open(&cause))?) };

        let pool = |size| {
            SqlitePoolOptions::new()
                .max_connections(size)
                .test_before_acquire(false)
                .idle_timeout(None)
                .max_lifetime(None)
        };
        // Otherwise an upsert of many rows keeps its undo log in a temporary file.
        let writing = options.clone().pragma("temp_store", "MEMORY");
        let writer = pool(1).connect_with(writing).await.map_err(|error| cannot_open(&error))?;
        let migrator = migrator(MIGRATIONS, |text| text.replace("{serial}", "INTEGER PRIMARY KEY"));
        migrator.run(&writer).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => cannot_open(&TOO_NEW),
            error => cannot_open(&error),
        })?;
        sqlx::raw_sql(STATISTICS).execute(&writer).await.map_err(|error| cannot_open(&error))?;
        let readers = if in_memory { writer.clone() } else { pool(READERS).connect_lazy_with(options.read_only(true)) };
        Ok(Self { writer, readers, lock })
    }

    /// It takes no lock, since WAL lets it read beside the server that holds one.
    pub(super) async fn open_read_only(url: &str) -> Result<Self> {
        let open = async {
            let options = SqliteConnectOptions::from_str(url)?.create_if_missing(false).read_only(true);
            SqlitePool::connect_with(options.disable_statement_logging()).await
        };
        let readers = open.await.map_err(|error| cannot_open(url, &error))?;
        Ok(Self { writer: readers.clone(), readers, lock: None })
    }

    pub(super) async fn close(&self) {
        self.readers.close().await;
        self.writer.close().await;
        if let Some(Err(error)) = self.lock.as_ref().map(File::unlock) {
            tracing::warn!(%error, "could not unlock the database");
        }
    }
}

fn cannot_open(url: &str, cause: &dyn std::fmt::Display) -> Error {
    Error::new(ErrorCode::Unavailable, format!("Cannot open {url}: {cause}."))
}

/// Two owners of one tree would each run its work.
fn lock(database: &Path) -> std::io::Result<File> {
    database.parent().map(std::fs::create_dir_all).transpose()?;
    create_private(database)?;
    // Through any link, so that two names for one file share a lock.
    let database = database.canonicalize()?;
    let file = File::create(database.with_added_extension("lock"))?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(error),
        Err(TryLockError::WouldBlock) => Err(std::io::Error::other(
            "another Subthread process is using it. Stop that one first, or use Postgres to run several",
        )),
    }
}

/// SQLite would let every account on the machine read it. Its log files take the same permissions.
fn create_private(database: &Path) -> std::io::Result<()> {
    // Closing a file that this process already has open would release SQLite's locks on it.
    if database.exists() {
        return Ok(());
    }
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.append(true).create(true).open(database).map(drop)
}
