//! One connection, lent to one caller at a time. sqlx's pool would add a trip to its thread for each use.

use libsqlite3_sys::{SQLITE_DBCONFIG_ENABLE_QPSG, sqlite3_db_config};
use sqlx::{
    AssertSqlSafe, ConnectOptions, Connection as _, SqliteConnection,
    query::Query,
    sqlite::{SqliteArguments, SqliteConnectOptions},
};
use tokio::sync::{MappedMutexGuard, Mutex, MutexGuard};

use crate::store::sql::{Param, Sql};

/// Empty once it is closed.
pub(super) struct Connection(Mutex<Option<SqliteConnection>>);

impl Connection {
    pub(super) async fn open(options: &SqliteConnectOptions) -> sqlx::Result<Self> {
        let mut connection = options.clone().disable_statement_logging().connect().await?;
        keep_plans(&mut connection).await?;
        Ok(Self(Mutex::new(Some(connection))))
    }

    pub(super) async fn borrow(&self) -> sqlx::Result<MappedMutexGuard<'_, SqliteConnection>> {
        MutexGuard::try_map(self.0.lock().await, Option::as_mut).map_err(|_| sqlx::Error::PoolClosed)
    }

    pub(super) async fn close(&self) {
        // Held meanwhile, so that a second caller also waits for the end.
        let mut connection = self.0.lock().await;
        if let Some(open) = connection.take()
            && let Err(error) = open.close().await
        {
            tracing::warn!(%error, "could not close the database");
        }
    }
}

/// Otherwise SQLite plans most statements anew whenever their parameters are bound, which costs more than running them.
#[expect(unsafe_code, reason = "this setting has no pragma")]
async fn keep_plans(connection: &mut SqliteConnection) -> sqlx::Result<()> {
    let mut locked = connection.lock_handle().await?;
    let (on, no_reply): (std::ffi::c_int, *mut std::ffi::c_int) = (1, std::ptr::null_mut());
    // SAFETY: the handle is open and locked, and this setting takes an int and a pointer that may be null.
    unsafe { sqlite3_db_config(locked.as_raw_handle().as_ptr(), SQLITE_DBCONFIG_ENABLE_QPSG, on, no_reply) };
    Ok(())
}

pub(super) fn query(sql: &Sql) -> Query<'static, sqlx::Sqlite, SqliteArguments> {
    sql.params.iter().fold(sqlx::query(AssertSqlSafe(&*sql.text)), |query, param| match param {
        Param::Text(text) => query.bind(text.clone()),
        Param::Int(number) => query.bind(*number),
        Param::Bytes(bytes) => query.bind(&**bytes),
    })
}
