//! Subthread's own settings, and how a URL carries them.

use std::time::Duration;

use sqlx::{
    ConnectOptions, Connection, PgPool,
    postgres::{PgConnectOptions, PgPoolOptions},
};
use url::Url;

use super::{PATIENCE, cannot_open, unless_silent};
use crate::protocol::{Error, Result};

const DEFAULT_CONNECTIONS: u32 = 10;

/// How a runtime uses Postgres. A URL sets the same with `?schema=agents&lease=5s`.
#[derive(Clone, Debug)]
pub struct PostgresOptions {
    /// The schema that holds every table: `subthread` by default. The nodes that share one are a cluster.
    pub schema: String,
    /// How long a node may be silent before others take its trees: 5 seconds by default.
    pub lease: Duration,
}

impl Default for PostgresOptions {
    fn default() -> Self {
        Self { schema: "subthread".into(), lease: Duration::from_secs(5) }
    }
}

impl PostgresOptions {
    pub(super) fn check(&self) -> Result<()> {
        let is_plain = |it: char| it.is_ascii_lowercase() || it.is_ascii_digit() || it == '_';
        if !(1..=63).contains(&self.schema.len()) || !self.schema.chars().all(is_plain) {
            return Err(Error::invalid("schema: must be 1 to 63 lowercase letters, digits or underscores."));
        }
        if !(Duration::from_millis(500)..=Duration::from_secs(600)).contains(&self.lease) {
            return Err(Error::invalid("lease: must be a duration from 500ms to 10min."));
        }
        Ok(())
    }
}

pub(super) async fn connect(url: &str) -> Result<(PgPool, PostgresOptions)> {
    let malformed = |cause: &dyn std::fmt::Display| Error::invalid(format!("The Postgres URL is malformed: {cause}."));
    let mut url = Url::parse(url).map_err(|cause| malformed(&cause))?;
    let (mut options, mut connections) = (PostgresOptions::default(), DEFAULT_CONNECTIONS);
    let pairs: Vec<_> = url.query_pairs().into_owned().collect();
    url.set_query(None);
    for (name, value) in pairs {
        match &*name {
            "schema" => options.schema = value,
            "lease" => options.lease = humantime::parse_duration(&value).unwrap_or_default(),
            "connections" => connections = value.parse().unwrap_or_default(),
            _ => drop(url.query_pairs_mut().append_pair(&name, &value)),
        }
    }
    options.check()?;
    if !(1..=1000).contains(&connections) {
        return Err(Error::invalid("connections: must be a number from 1 to 1000."));
    }

    let mut server = PgConnectOptions::from_url(&url).map_err(|cause| malformed(&cause))?;
    if server.get_application_name().is_none() {
        server = server.application_name("subthread");
    }
    // PgBouncer refuses `extra_float_digits` by default, and no column holds a float.
    let server = server.extra_float_digits(None).statement_cache_capacity(256).disable_statement_logging();
    // A pool would wait, and then say only that it had timed out.
    let probe = async { server.connect().await?.close().await };
    unless_silent(probe).await.map_err(|cause| cannot_open(&server, &cause))?;
    Ok((pool_of(connections, server), options))
}

pub(super) fn pool_of(connections: u32, server: PgConnectOptions) -> PgPool {
    PgPoolOptions::new()
        .max_connections(connections)
        .acquire_timeout(PATIENCE / 2)
        .test_before_acquire(false)
        .connect_lazy_with(server)
}
