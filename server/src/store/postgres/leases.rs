//! Which node holds each tree.

use super::{Member, NodeId, member::node_in};
use crate::{protocol::Result, tree::TreeKey};

/// Names one holding of one tree. Each load of a tree takes a new one, which fences whatever an earlier owner sent.
pub(crate) type Token = i64;

pub(crate) enum Holder {
    This(Token),
    /// That node holds the tree, or has agents for it that this one lacks.
    Other(NodeId),
}

/// It need not be synced: the first commit under the lease syncs it, and is refused if a crash has lost it.
const CLAIM: &str = "
    WITH held AS (SELECT node FROM cluster_leases WHERE scope = $1 AND root_id = $2),
    needed AS (
        SELECT ARRAY(
            SELECT (SELECT agent FROM threads WHERE scope = $1 AND id = thread_id) FROM runs
            WHERE scope = $1 AND root_id = $2 AND live = 1
            UNION SELECT agent FROM cluster_requests
            WHERE scope = $1 AND root_id = $2 AND reply IS NULL AND expires_at > now()
        ) AS names
    ),
    other AS (
        SELECT node FROM held WHERE node <> $3
        UNION ALL (
            SELECT id FROM cluster_nodes, needed
            WHERE NOT EXISTS (SELECT FROM held) AND NOT names <@ string_to_array($4, ',')
                AND accepting AND names <@ string_to_array(agents, ',')
            ORDER BY random() LIMIT 1
        )
    ),
    claimed AS (
        INSERT INTO cluster_leases AS lease SELECT $1, $2, $3, $5, 0 WHERE NOT EXISTS (SELECT FROM other)
        ON CONFLICT (scope, root_id) DO UPDATE SET token = $5, commits = 0 WHERE lease.node = $3
        RETURNING node
    )
    SELECT COALESCE((SELECT node FROM claimed), (SELECT node FROM other)), set_config('synchronous_commit', 'off', true)";

impl Member {
    pub(crate) async fn claim(&self, key: &TreeKey) -> Result<Holder> {
        loop {
            let token = uuid::Uuid::new_v4().as_u64_pair().1.cast_signed();
            let query = || self.db.query(CLAIM).bind(&*key.scope).bind(&*key.root).bind(&*self.id);
            let rows = self.db.patiently(|| query().bind(&self.agents).bind(token)).await?;
            match node_in(&rows[0], 0)? {
                Some(node) if node == self.id => return Ok(Holder::This(token)),
                Some(node) => return Ok(Holder::Other(node)),
                // Another node won, too late for this statement to see which.
                None => {}
            }
        }
    }

    /// Returns some other node that is taking work.
    pub(crate) async fn release(&self, token: Token) -> Result<Option<NodeId>> {
        let sql = "
            WITH released AS (DELETE FROM cluster_leases WHERE token = $1)
            SELECT (SELECT id FROM cluster_nodes WHERE accepting AND id <> $2 AND expires_at > now() ORDER BY random() LIMIT 1)";
        node_in(&self.db.patiently(|| self.db.query(sql).bind(token).bind(&*self.id)).await?[0], 0)
    }
}
