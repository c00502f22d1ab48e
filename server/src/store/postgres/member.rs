//! One node's place among those that share a database. Every time here is by the database's clock.

use std::{sync::Arc, time::Duration};

use sqlx::{PgPool, Row, postgres::PgRow};
use tokio::sync::mpsc;

use super::{Postgres, options::pool_of, writer};
use crate::{
    protocol::Result,
    store::{Store, database::Database, unavailable},
    tree::TreeKey,
};

/// Names one process, from its start to its end.
pub(crate) type NodeId = Arc<str>;

pub(crate) struct Member {
    pub(crate) id: NodeId,
    /// The agents that it can run, joined by commas, which no name holds.
    pub(super) agents: String,
    pub(super) db: Arc<Postgres>,
    /// For the heartbeat, the listener and notifications, which must never queue behind other work.
    pub(super) reserved: PgPool,
    pub(super) writer: mpsc::UnboundedSender<writer::Commit>,
}

impl Store {
    /// None for a database that serves one process. The node has joined after its first [`Member::enrol`].
    pub(crate) fn member<'a>(&self, agents: impl Iterator<Item = &'a str>) -> Option<Member> {
        let Database::Postgres(db) = &*self.database else { return None };
        let (writer, commits) = mpsc::unbounded_channel();
        tokio::spawn(writer::run(self.database.clone(), db.clone(), commits));
        Some(Member {
            id: uuid::Uuid::new_v4().simple().to_string().into(),
            agents: agents.collect::<Vec<_>>().join(","),
            db: db.clone(),
            reserved: pool_of(3, (*db.pool.connect_options()).clone()),
            writer,
        })
    }
}

impl Member {
    pub(crate) fn lease(&self) -> Duration {
        self.db.lease
    }

    pub(crate) async fn enrol(&self) -> Result<()> {
        let sql = "INSERT INTO cluster_nodes VALUES ($1, $2, true, now() + $3) ON CONFLICT DO NOTHING";
        let query = self.db.query(sql).bind(&*self.id).bind(&self.agents).bind(self.lease());
        self.db.rows(&self.reserved, query).await.map(drop).map_err(unavailable)
    }

    /// Renews every lease of this node, and returns the cluster's agents. None means that it was taken for dead.
    pub(crate) async fn renew(&self, accepting: bool) -> Result<Option<Vec<String>>> {
        let sql = "
            UPDATE cluster_nodes SET expires_at = now() + $2, accepting = $3 WHERE id = $1
            RETURNING ARRAY(SELECT DISTINCT unnest(string_to_array(peer.agents, ',')) FROM cluster_nodes AS peer WHERE peer.accepting)";
        let query = self.db.query(sql).bind(&*self.id).bind(self.lease()).bind(accepting);
        // There must be time to try another connection before the lease ends.
        let limit = (self.lease() / 2).max(Duration::from_secs(1));
        let rows = self.db.rows_within(limit, &self.reserved, query).await.map_err(unavailable)?;
        Ok(rows.first().map(|row| row.try_get(0)).transpose()?)
    }

    /// Ends the leases of silent nodes, unless Postgres has only just started. It waits for any commit of theirs.
    pub(crate) async fn reap(&self) -> Result<Vec<NodeId>> {
        let sql = "
            WITH dead AS (
                DELETE FROM cluster_nodes WHERE expires_at < now() AND id <> $1 AND pg_postmaster_start_time() < now() - $2
                RETURNING id
            ),
            unwatched AS (DELETE FROM cluster_watches WHERE node IN (SELECT id FROM dead)),
            forgotten AS (DELETE FROM cluster_requests WHERE expires_at < now() - interval '10 minutes')
            SELECT id FROM dead";
        let rows = self.db.once(self.db.query(sql).bind(&*self.id).bind(self.lease())).await?;
        rows.iter().map(|row| Ok(row.try_get::<&str, _>(0)?.into())).collect()
    }

    /// The trees that have work and no owner.
    pub(crate) async fn orphans(&self) -> Result<Vec<TreeKey>> {
        let sql = "
            SELECT scope, root_id FROM trees WHERE active = 1
            EXCEPT SELECT scope, root_id FROM cluster_leases";
        self.db.once(self.db.query(sql)).await?.iter().map(tree_key).collect()
    }

    /// Gives up whatever the node still holds.
    pub(crate) async fn leave(&self) -> Result<()> {
        let sql =
            "WITH unwatched AS (DELETE FROM cluster_watches WHERE node = $1) DELETE FROM cluster_nodes WHERE id = $1";
        let left = self.db.once(self.db.query(sql).bind(&*self.id)).await;
        let _ = tokio::time::timeout(Duration::from_secs(1), self.reserved.close()).await;
        left.map(drop)
    }
}

fn tree_key(row: &PgRow) -> Result<TreeKey> {
    Ok(TreeKey { scope: row.try_get::<&str, _>(0)?.into(), root: row.try_get::<&str, _>(1)?.into() })
}

pub(super) fn node_in(row: &PgRow, column: usize) -> Result<Option<NodeId>> {
    Ok(row.try_get::<Option<&str>, _>(column)?.map(NodeId::from))
}
