//! Reads across the threads of one tree.

use super::{Store, sql::Sql};
use crate::{
    protocol::{Result, ThreadId},
    tree::{RunRecord, TreeKey},
};

/// Only the runs that are chosen have their bodies read. `|| ''` keeps the planner from walking the scope's runs.
const CHILD_RUNS: &str = "
    SELECT body FROM runs WHERE scope = $1 AND id IN (
        SELECT id FROM runs WHERE scope = $1
            AND thread_id IN (SELECT id FROM threads WHERE scope = $1 AND root_id = $2 AND parent_id = $3)
        ORDER BY id || '' DESC LIMIT $4
    )
    UNION ALL SELECT body FROM runs WHERE scope = $1 AND root_id = $2 AND live = 1
        AND (SELECT parent_id FROM threads WHERE scope = $1 AND threads.id = runs.thread_id) = $3";

impl Store {
    pub(crate) async fn thread_ids(&self, key: &TreeKey) -> Result<Vec<ThreadId>> {
        let sql = Sql::new("SELECT id FROM threads WHERE scope = $1 AND root_id = $2");
        let rows = self.database.fetch(sql.bind(&*key.scope).bind(&*key.root)).await?;
        rows.iter().map(|row| row.text(0).map(ThreadId::from)).collect()
    }

    /// The runs that a thread delegated, oldest first: at least the `latest`, and all that the tree still holds.
    pub(crate) async fn child_runs(&self, key: &TreeKey, parent: &ThreadId, latest: usize) -> Result<Vec<RunRecord>> {
        let mut limit = latest;
        loop {
            let sql = Sql::new(CHILD_RUNS).bind(&*key.scope).bind(&*key.root).bind(&**parent);
            let mut runs: Vec<RunRecord> =
                self.database.records(sql.bind(limit.try_into().unwrap_or(i64::MAX))).await?;
            runs.sort_by(|a, b| a.id.cmp(&b.id));
            runs.dedup_by(|a, b| a.id == b.id);
            // A direct send to a child's thread is a run that nobody delegated, and only its body says so.
            let delegated = runs.iter().rev().take(limit).filter(|run| run.link.is_some()).count();
            if delegated >= latest || runs.len() < limit {
                runs.retain(|run| run.link.is_some());
                return Ok(runs);
            }
            limit *= 2;
        }
    }
}
