//! Which nodes watch each thread, and how far each thread has come.

use sqlx::{Row, postgres::PgRow};

use super::{Member, NodeId, Postgres, Token, member::node_in};
use crate::protocol::{Result, Scope, ThreadId};

pub(crate) type ThreadKey = (Scope, ThreadId);

/// A thread as a watcher's node finds it.
pub(crate) struct Position {
    pub(crate) revision: i64,
    /// The node that holds its tree.
    pub(crate) holder: Option<NodeId>,
}

/// A thread as its owner finds it.
pub(crate) struct Stamp {
    pub(crate) revision: i64,
    /// The lease that made the revision.
    pub(crate) token: Option<Token>,
    pub(crate) watchers: Vec<NodeId>,
}

/// The columns of a [`Position`] and its key, for each row of `wanted`.
const POSITIONS: &str = "
    SELECT COALESCE((SELECT revision FROM cluster_revisions WHERE scope = wanted.scope AND thread_id = wanted.thread_id), 0),
        (SELECT node FROM cluster_leases WHERE scope = wanted.scope AND root_id = COALESCE(
            (SELECT root_id FROM threads WHERE scope = wanted.scope AND id = wanted.thread_id), wanted.thread_id
        )),
        scope, thread_id
    FROM wanted";

impl Member {
    pub(crate) async fn position(&self, (scope, thread): &ThreadKey) -> Result<Position> {
        let sql = format!("WITH wanted AS (SELECT $1 AS scope, $2 AS thread_id) {POSITIONS}");
        position(&self.db.patiently(|| self.db.query(&sql).bind(&**scope).bind(&**thread)).await?[0])
    }

    /// Asks for the news of a thread, and returns a revision from before then.
    pub(crate) async fn watch(&self, (scope, thread): &ThreadKey) -> Result<i64> {
        let sql = "
            WITH added AS (INSERT INTO cluster_watches VALUES ($1, $2, $3) ON CONFLICT DO NOTHING)
            SELECT COALESCE((SELECT revision FROM cluster_revisions WHERE scope = $1 AND thread_id = $2), 0)";
        let rows = self.db.patiently(|| self.db.query(sql).bind(&**scope).bind(&**thread).bind(&*self.id)).await?;
        Ok(rows[0].try_get(0)?)
    }

    pub(crate) async fn unwatch(&self, keys: &[ThreadKey]) -> Result<()> {
        let sql = "DELETE FROM cluster_watches WHERE node = $1
                   AND (scope, thread_id) IN (SELECT * FROM unnest($2::text[], $3::text[]))";
        let (scopes, threads) = columns(keys.iter());
        self.db.once(self.db.query(sql).bind(&*self.id).bind(scopes).bind(threads)).await.map(drop)
    }

    /// Every thread that this node is on record as watching.
    pub(crate) async fn watched(&self) -> Result<Vec<(ThreadKey, Position)>> {
        let sql = format!("WITH wanted AS (SELECT scope, thread_id FROM cluster_watches WHERE node = $1) {POSITIONS}");
        let entry =
            |row: &PgRow| Ok(((row.try_get::<&str, _>(2)?.into(), row.try_get::<&str, _>(3)?.into()), position(row)?));
        self.db.once(self.db.query(&sql).bind(&*self.id)).await?.iter().map(entry).collect()
    }

    pub(crate) async fn stamp(&self, key: &ThreadKey) -> Result<Stamp> {
        stamp(&self.db.patiently(|| self.db.stamps(std::iter::once(key))).await?[0])
    }
}

impl Postgres {
    /// A row for each key, in order.
    pub(super) fn stamps<'a>(&self, keys: impl Iterator<Item = &'a ThreadKey>) -> super::PgQuery<'static> {
        let sql = "
            SELECT COALESCE(revision, 0), token,
                ARRAY(SELECT node FROM cluster_watches WHERE scope = wanted.scope AND thread_id = wanted.thread_id)
            FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS wanted (scope, thread_id, place)
            LEFT JOIN LATERAL (
                SELECT revision, token FROM cluster_revisions WHERE scope = wanted.scope AND thread_id = wanted.thread_id LIMIT 1
            ) AS found ON true
            ORDER BY place";
        let (scopes, threads) = columns(keys);
        self.query(sql).bind(scopes).bind(threads)
    }
}

pub(super) fn columns<'a>(keys: impl Iterator<Item = &'a ThreadKey>) -> (Vec<&'a str>, Vec<&'a str>) {
    keys.map(|(scope, thread)| (&**scope, &**thread)).unzip()
}

pub(super) fn stamp(row: &PgRow) -> Result<Stamp> {
    let watchers = row.try_get::<Vec<String>, _>(2)?.into_iter().map(NodeId::from).collect();
    Ok(Stamp { revision: row.try_get(0)?, token: row.try_get(1)?, watchers })
}

fn position(row: &PgRow) -> Result<Position> {
    Ok(Position { revision: row.try_get(0)?, holder: node_in(row, 1)? })
}
