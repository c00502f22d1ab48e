//! A SQLite database that one process writes.

mod connection;
mod lock;

use std::{fs::File, str::FromStr, sync::Arc};

use futures_util::future::{select_all, try_join_all};
use sqlx::{
    Connection as _, Executor,
    migrate::MigrateError,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteRow, SqliteSynchronous},
};

use self::{
    connection::{Connection, query},
    lock::lock,
};
use super::{
    database::{MIGRATIONS, TOO_NEW, migrator},
    sql::Sql,
};
use crate::protocol::{Error, ErrorCode, Result};

const READERS: usize = 4;
const STATISTICS: &str = include_str!("statistics.sql");

pub(super) struct Sqlite {
    writer: Arc<Connection>,
    readers: Vec<Arc<Connection>>,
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
            // A long transcript would otherwise change threads after every fifty rows.
            .row_buffer_size(4096)
            .statement_cache_capacity(256);
        let in_memory = url.ends_with(":memory:");
        let lock =
            if in_memory { None } else { Some(lock(options.get_filename()).map_err(|cause| cannot_open(&cause))?) };

        // Otherwise an upsert of many rows keeps its undo log in a temporary file.
        let writing = options.clone().pragma("temp_store", "MEMORY");
        let writer = Arc::new(Connection::open(&writing).await.map_err(|error| cannot_open(&error))?);
        migrate(&writer).await.map_err(|error| match error {
            MigrateError::VersionMissing(_) => cannot_open(&TOO_NEW),
            error => cannot_open(&error),
        })?;
        let readers = match in_memory {
            true => vec![writer.clone()],
            false => open_readers(options).await.map_err(|error| cannot_open(&error))?,
        };
        Ok(Self { writer, readers, lock })
    }

    /// It takes no lock, since WAL lets it read beside the server that holds one.
    pub(super) async fn open_read_only(url: &str) -> Result<Self> {
        let open = async { open_readers(SqliteConnectOptions::from_str(url)?.create_if_missing(false)).await };
        let readers = open.await.map_err(|error| cannot_open(url, &error))?;
        Ok(Self { writer: readers[0].clone(), readers, lock: None })
    }

    pub(super) async fn fetch(&self, sql: &Sql) -> sqlx::Result<Vec<SqliteRow>> {
        // The first that is free, so that a light load keeps to one cache.
        let mut reader = select_all(self.readers.iter().map(|reader| Box::pin(reader.borrow()))).await.0?;
        query(sql).fetch_all(&mut *reader).await
    }

    pub(super) async fn transact(&self, statements: &[Sql]) -> sqlx::Result<()> {
        let mut writer = self.writer.borrow().await?;
        let mut transaction = writer.begin_with("BEGIN IMMEDIATE").await?;
        for sql in statements {
            query(sql).execute(&mut *transaction).await?;
        }
        transaction.commit().await
    }

    pub(super) async fn close(&self) {
        // The writer goes last, since the last to close folds the log into the file.
        for connection in self.readers.iter().chain([&self.writer]) {
            connection.close().await;
        }
        if let Some(Err(error)) = self.lock.as_ref().map(File::unlock) {
            tracing::warn!(%error, "could not unlock the database");
        }
    }
}

async fn migrate(writer: &Connection) -> Result<(), MigrateError> {
    let mut writer = writer.borrow().await?;
    let translate = |text: &str| text.replace("{serial}", "INTEGER PRIMARY KEY").replace("{bytes}", "BLOB");
    migrator(MIGRATIONS, translate).run_direct(None, &mut *writer, false).await?;
    writer.execute(STATISTICS).await?;
    Ok(())
}

async fn open_readers(options: SqliteConnectOptions) -> sqlx::Result<Vec<Arc<Connection>>> {
    let options = options.read_only(true);
    let readers = try_join_all((0..READERS).map(|_| Connection::open(&options))).await?;
    Ok(readers.into_iter().map(Arc::new).collect())
}

fn cannot_open(url: &str, cause: &dyn std::fmt::Display) -> Error {
    Error::new(ErrorCode::Unavailable, format!("Cannot open {url}: {cause}."))
}
