//! Runs statements. All that differs between databases is here and in their own modules.

use std::fmt::Write;

use serde::de::DeserializeOwned;
use sqlx::{
    AssertSqlSafe, Row as _, SqlSafeStr,
    migrate::{Migration, MigrationType, Migrator},
    sqlite::SqliteRow,
};

#[cfg(feature = "postgres")]
use super::postgres::Postgres;
use super::{body, sql::Sql, sqlite::Sqlite, unavailable};
use crate::protocol::{Error, Result};

/// A version, a name and the SQL.
pub(super) type Script = (i64, &'static str, &'static str);

pub(super) const MIGRATIONS: [Script; 1] = [(1, "trees", include_str!("migrations/0001_trees.sql"))];

pub(super) const TOO_NEW: &str = "a newer version of Subthread wrote it";

/// `translate` must put the database's own words in place of `{bytes}`, and of `{serial}`: a key that counts up.
pub(super) fn migrator(scripts: impl IntoIterator<Item = Script>, translate: impl Fn(&str) -> String) -> Migrator {
    let migrations = scripts.into_iter().map(|(version, name, text)| {
        let text = AssertSqlSafe(translate(text)).into_sql_str();
        Migration::new(version, name.into(), MigrationType::Simple, text, false)
    });
    Migrator::with_migrations(migrations.collect())
}

pub(super) enum Database {
    Sqlite(Sqlite),
    #[cfg(feature = "postgres")]
    Postgres(std::sync::Arc<Postgres>),
}

pub(super) enum Row {
    Sqlite(SqliteRow),
    #[cfg(feature = "postgres")]
    Postgres(sqlx::postgres::PgRow),
}

impl Database {
    pub(super) async fn open(url: &str) -> Result<Self> {
        match url.split_once(':') {
            Some(("sqlite", _)) => Sqlite::open(url).await.map(Self::Sqlite),
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", _)) => Postgres::open(url).await.map(|db| Self::Postgres(db.into())),
            #[cfg(not(feature = "postgres"))]
            Some(("postgres" | "postgresql", _)) => {
                Err(Error::invalid("Postgres needs the crate's `postgres` feature."))
            }
            _ => Err(Error::invalid("The database URL must look like sqlite://agents.db or postgres://host/database.")),
        }
    }

    pub(super) async fn open_read_only(url: &str) -> Result<Self> {
        let database = match url.split_once(':') {
            Some(("sqlite", _)) => Self::Sqlite(Sqlite::open_read_only(url).await?),
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", _)) => Self::Postgres(Postgres::open_read_only(url).await?.into()),
            // It refuses the URL, and says why.
            _ => return Self::open(url).await,
        };
        let (applied, known) = match database {
            Self::Sqlite(_) => ("SELECT version FROM _sqlx_migrations", MIGRATIONS.len()),
            #[cfg(feature = "postgres")]
            Self::Postgres(_) => {
                ("SELECT version FROM subthread_migrations", super::postgres::schema::scripts().count())
            }
        };
        match database.fetch(Sql::new(applied)).await {
            Ok(applied) if applied.len() > known => {
                Err(Error::invalid(format!("Cannot read the database: {TOO_NEW}.")))
            }
            Ok(_) => Ok(database),
            Err(Error { detail, .. }) => {
                Err(Error { detail, ..Error::invalid("The database has no audit record to read.") })
            }
        }
    }

    /// Writes the `n`th placeholder of a long statement. SQLite finds a numbered one by a linear search.
    pub(super) fn placeholder(&self, text: &mut String, n: usize) {
        let _ = if matches!(self, Self::Sqlite(_)) { text.write_char('?') } else { write!(text, "${n}") };
    }

    /// The drivers' futures are large, and unboxed they would be part of every task that may ever read.
    pub(super) async fn fetch(&self, sql: Sql) -> Result<Vec<Row>> {
        match self {
            Self::Sqlite(db) => {
                let rows = Box::pin(db.fetch(&sql)).await.map_err(unavailable)?;
                Ok(rows.into_iter().map(Row::Sqlite).collect())
            }
            #[cfg(feature = "postgres")]
            Self::Postgres(db) => Ok(Box::pin(db.fetch(sql)).await?.into_iter().map(Row::Postgres).collect()),
        }
    }

    /// The records in a query's first column.
    pub(super) async fn records<T: DeserializeOwned>(&self, sql: Sql) -> Result<Vec<T>> {
        self.fetch(sql).await?.iter().map(|row| row.record(0)).collect()
    }

    pub(super) async fn transact(&self, statements: &[Sql]) -> Result<()> {
        match self {
            Self::Sqlite(db) => db.transact(statements).await.map_err(unavailable),
            #[cfg(feature = "postgres")]
            Self::Postgres(db) => db.transact(statements).await.map_err(unavailable),
        }
    }

    pub(super) async fn close(&self) {
        match self {
            Self::Sqlite(db) => db.close().await,
            #[cfg(feature = "postgres")]
            Self::Postgres(db) => db.close().await,
        }
    }
}

impl Row {
    pub(super) fn int(&self, column: usize) -> Result<i64> {
        match self {
            Self::Sqlite(row) => Ok(row.try_get(column)?),
            // Unchecked, because a literal such as 0 has 32 bits.
            #[cfg(feature = "postgres")]
            Self::Postgres(row) => Ok(row.try_get_unchecked(column)?),
        }
    }

    pub(super) fn text(&self, column: usize) -> Result<&str> {
        match self {
            Self::Sqlite(row) => Ok(row.try_get(column)?),
            #[cfg(feature = "postgres")]
            Self::Postgres(row) => Ok(row.try_get(column)?),
        }
    }

    pub(super) fn bytes(&self, column: usize) -> Result<&[u8]> {
        match self {
            Self::Sqlite(row) => Ok(row.try_get(column)?),
            #[cfg(feature = "postgres")]
            Self::Postgres(row) => Ok(row.try_get(column)?),
        }
    }

    pub(super) fn record<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        body::unpack(self.bytes(column)?)
    }
}
