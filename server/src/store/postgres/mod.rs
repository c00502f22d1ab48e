//! A Postgres database, which many nodes may share.

mod copy;
mod leases;
mod member;
mod notify;
mod options;
mod requests;
pub(super) mod schema;
mod watches;
mod writer;

use std::{borrow::Cow, time::Duration};

use sqlx::{
    AssertSqlSafe, PgConnection, PgPool,
    pool::PoolConnection,
    postgres::{PgArguments, PgRow},
    query::Query,
};
use tokio::time::{Instant, sleep, timeout};

use self::schema::Schema;
pub use self::{copy::copy_database, options::PostgresOptions};
pub(crate) use self::{
    leases::{Holder, Token},
    member::{Member, NodeId},
    notify::Listener,
    requests::{Progress, Taken},
    watches::{Stamp, ThreadKey},
    writer::Fence,
};
use super::{
    Store,
    database::Database,
    sql::{Param, Sql},
    unavailable,
};
use crate::protocol::{Error, ErrorCode, Result};

/// How long a read waits for a database that is restarting.
const PATIENCE: Duration = Duration::from_secs(10);
/// A connection that is silent for this long is taken to be cut off.
const SILENCE: Duration = Duration::from_secs(30);
const PAUSE: Duration = Duration::from_millis(100);

pub(super) struct Postgres {
    pool: PgPool,
    /// An app's pool is the app's to close.
    owns_pool: bool,
    schema: Schema,
    lease: Duration,
    begin: String,
}

impl Store {
    pub(crate) async fn on_pool(pool: PgPool, options: PostgresOptions) -> Result<Self> {
        Ok(Self::new(Database::Postgres(Postgres::on_pool(pool, options, false).await?.into())))
    }
}

impl Postgres {
    pub(super) async fn open(url: &str) -> Result<Self> {
        let (pool, options) = options::connect(url).await?;
        Self::on_pool(pool, options, true).await
    }

    /// It migrates nothing, so a role that may only select is enough.
    pub(super) async fn open_read_only(url: &str) -> Result<Self> {
        let (pool, options) = options::connect(url).await?;
        Ok(Self {
            pool,
            owns_pool: true,
            schema: Schema::new(&options.schema),
            lease: options.lease,
            begin: "BEGIN READ ONLY".into(),
        })
    }

    async fn on_pool(pool: PgPool, options: PostgresOptions, owns_pool: bool) -> Result<Self> {
        options.check()?;
        // An interval cannot hold nanoseconds.
        let lease = Duration::from_millis(options.lease.as_millis() as u64);
        // The locks of a paused node must not outlast its lease, and no default may acknowledge a commit early.
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = {};
             SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'",
            lease.as_millis().max(2000)
        );
        let schema = Schema::new(&options.schema);
        schema.migrate(&pool).await.map_err(|cause| cannot_open(&pool.connect_options(), &cause))?;
        Ok(Self { pool, owns_pool, schema, lease, begin })
    }

    pub(super) async fn fetch(&self, sql: Sql) -> Result<Vec<PgRow>> {
        self.patiently(|| self.shared(&sql)).await
    }

    /// For a statement that is safe to repeat, should its connection be lost.
    async fn patiently(&self, query: impl Fn() -> PgQuery<'static>) -> Result<Vec<PgRow>> {
        let give_up = Instant::now() + PATIENCE;
        loop {
            match self.rows(&self.pool, query()).await {
                Err(error) if is_transient(&error) && Instant::now() < give_up => sleep(PAUSE).await,
                rows => return rows.map_err(unavailable),
            }
        }
    }

    /// For a statement that is about to be run again anyway.
    async fn once(&self, query: PgQuery<'_>) -> Result<Vec<PgRow>> {
        self.rows(&self.pool, query).await.map_err(unavailable)
    }

    pub(super) async fn transact(&self, statements: &[Sql]) -> sqlx::Result<()> {
        let mut transaction = self.begin().await?;
        self.execute(&mut transaction, statements).await?;
        unless_silent(transaction.commit()).await
    }

    pub(super) async fn close(&self) {
        if self.owns_pool {
            let _ = timeout(PATIENCE, self.pool.close()).await;
        }
    }

    /// Passes over connections that died in the pool.
    async fn begin(&self) -> sqlx::Result<sqlx::Transaction<'static, sqlx::Postgres>> {
        let give_up = Instant::now() + PATIENCE;
        loop {
            match unless_silent(self.pool.begin_with(AssertSqlSafe(self.begin.clone()))).await {
                Err(error) if is_transient(&error) && Instant::now() < give_up => sleep(PAUSE).await,
                begun => return begun,
            }
        }
    }

    async fn execute(&self, connection: &mut PgConnection, statements: &[Sql]) -> sqlx::Result<()> {
        for sql in statements {
            unless_silent(self.shared(sql).execute(&mut *connection)).await?;
        }
        Ok(())
    }

    async fn rows(&self, pool: &PgPool, query: PgQuery<'_>) -> sqlx::Result<Vec<PgRow>> {
        self.rows_within(SILENCE, pool, query).await
    }

    async fn rows_within(&self, limit: Duration, pool: &PgPool, query: PgQuery<'_>) -> sqlx::Result<Vec<PgRow>> {
        let mut connection = pool.acquire().await?;
        let rows = within(limit, query.fetch_all(&mut *connection)).await;
        discard_if_faulty(connection, &rows);
        rows
    }

    fn query(&self, text: &str) -> PgQuery<'static> {
        sqlx::query(AssertSqlSafe(self.schema.qualify(text)))
    }

    /// A statement that SQLite runs too.
    fn shared(&self, sql: &Sql) -> PgQuery<'static> {
        sql.params.iter().fold(self.query(&sql.text), |query, param| match param {
            Param::Text(text) => query.bind(text.as_deref().map(storable).as_deref()),
            Param::Int(number) => query.bind(*number),
            Param::Bytes(bytes) => query.bind(&**bytes),
        })
    }
}

type PgQuery<'a> = Query<'a, sqlx::Postgres, PgArguments>;

/// Postgres refuses U+0000. No key holds a control character, so a search for one finds nothing.
fn storable(text: &str) -> Cow<'_, str> {
    if text.contains('\0') { text.replace('\0', "\u{1}").into() } else { text.into() }
}

async fn unless_silent<T>(work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    within(SILENCE, work).await
}

async fn within<T>(limit: Duration, work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    timeout(limit, work).await.unwrap_or_else(|elapsed| Err(sqlx::Error::Io(elapsed.into())))
}

/// The pool would keep a connection to a demoted primary, and would wait on one that has been cut off.
fn discard_if_faulty<T>(connection: PoolConnection<sqlx::Postgres>, outcome: &sqlx::Result<T>) {
    if outcome.as_ref().is_err_and(is_transient) {
        drop(connection.detach());
    }
}

/// Whether the fault is the connection's or the moment's, and not the statement's.
fn is_transient(error: &sqlx::Error) -> bool {
    // Lost connections, deadlocks, a lack of resources, shutdowns, an idle transaction and a demoted primary.
    const STATES: [&str; 6] = ["08", "40", "53", "57P", "25P03", "25006"];
    match error {
        sqlx::Error::Database(error) => error.code().is_some_and(|code| STATES.iter().any(|it| code.starts_with(it))),
        sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::Protocol(_) | sqlx::Error::PoolTimedOut => true,
        _ => false,
    }
}

/// Names the server without its URL, which may hold a password.
fn cannot_open(server: &sqlx::postgres::PgConnectOptions, cause: &dyn std::fmt::Display) -> Error {
    let (host, port) = (server.get_host(), server.get_port());
    Error::new(ErrorCode::Unavailable, format!("Cannot open Postgres at {host}:{port}: {cause}."))
}
