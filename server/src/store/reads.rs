//! Reads records by key.

use super::{Store, sql::Sql};
use crate::{
    protocol::{ActionId, MessageId, Result, RunId, Scope, ThreadId},
    tree::{ActionRecord, Entry, EntryBody, Loaded, MessageRecord, RunRecord, ThreadRecord, TreeKey},
};

const LOAD_TREE: &str = "
    WITH busy AS (SELECT DISTINCT thread_id FROM runs WHERE scope = $1 AND root_id = $2 AND live = 1)
    SELECT 'tree', body, '', 0, 0 FROM trees WHERE scope = $1 AND root_id = $2
    UNION ALL SELECT 'thread', body, '', 0, 0 FROM threads
        WHERE scope = $1 AND root_id = $2 AND id = $2
    UNION ALL SELECT 'thread', body, '', 0, 0 FROM threads
        WHERE scope = $1 AND id IN (SELECT thread_id FROM busy) AND id <> $2
    UNION ALL SELECT 'run', body, '', 0, 0 FROM runs WHERE scope = $1 AND root_id = $2 AND live = 1
    UNION ALL SELECT 'action', body, '', 0, 0 FROM actions WHERE scope = $1 AND root_id = $2 AND open = 1
    UNION ALL SELECT 'call', body, thread_id, position, slot FROM entries
        WHERE scope = $1 AND thread_id IN (SELECT thread_id FROM busy) AND live = 1";

impl Store {
    /// The trees that had work when they were last stored.
    pub(crate) async fn active_trees(&self) -> Result<Vec<TreeKey>> {
        let rows = self.database.fetch(Sql::new("SELECT scope, root_id FROM trees WHERE active = 1")).await?;
        rows.iter().map(|row| Ok(TreeKey { scope: row.text(0)?.into(), root: row.text(1)?.into() })).collect()
    }

    /// Only what is unsettled, so that an old tree loads as fast as a new one.
    pub(crate) async fn load(&self, key: &TreeKey) -> Result<Loaded> {
        let mut loaded = Loaded::default();
        for row in self.database.fetch(Sql::new(LOAD_TREE).bind(&*key.scope).bind(&*key.root)).await? {
            match row.text(0)? {
                "tree" => loaded.tree = row.record(1)?,
                "thread" => loaded.threads.push(row.record(1)?),
                "run" => loaded.runs.push(row.record(1)?),
                "action" => loaded.actions.push(row.record(1)?),
                _ => loaded.calls.push(Entry {
                    thread_id: row.text(2)?.into(),
                    position: row.int(3)?,
                    slot: row.int(4)?,
                    body: row.record(1)?,
                }),
            }
        }
        Ok(loaded)
    }

    pub(crate) async fn thread(&self, scope: &Scope, id: &ThreadId) -> Result<Option<ThreadRecord>> {
        let sql = Sql::new("SELECT body FROM threads WHERE scope = $1 AND id = $2");
        Ok(self.database.records(sql.bind(&**scope).bind(&**id)).await?.pop())
    }

    pub(crate) async fn run(&self, scope: &Scope, id: &RunId) -> Result<Option<RunRecord>> {
        let sql = Sql::new("SELECT body FROM runs WHERE scope = $1 AND id = $2");
        Ok(self.database.records(sql.bind(&**scope).bind(&**id)).await?.pop())
    }

    pub(crate) async fn action(&self, scope: &Scope, id: &ActionId) -> Result<Option<ActionRecord>> {
        let sql = Sql::new("SELECT body FROM actions WHERE scope = $1 AND id = $2");
        Ok(self.database.records(sql.bind(&**scope).bind(&**id)).await?.pop())
    }

    /// The run that an earlier send or trigger with this id was given.
    pub(crate) async fn receipt(&self, scope: &Scope, thread: &ThreadId, id: &MessageId) -> Result<Option<RunId>> {
        let sql = Sql::new("SELECT body FROM entries WHERE scope = $1 AND thread_id = $2 AND message_id = $3");
        let entries: Vec<EntryBody> = self.database.records(sql.bind(&**scope).bind(&**thread).bind(&**id)).await?;
        Ok(EntryBody::assemble(entries).pop().map(|record| record.message.run_id))
    }

    /// Every entry at these positions, hidden and replaced ones too.
    pub(crate) async fn entries(
        &self,
        scope: &Scope,
        thread: &ThreadId,
        positions: std::ops::Range<i64>,
    ) -> Result<Vec<Entry>> {
        let sql = Sql::new(
            "SELECT body, position, slot FROM entries WHERE scope = $1 AND thread_id = $2 AND position >= $3 AND position < $4
             ORDER BY position, slot",
        );
        let rows =
            self.database.fetch(sql.bind(&**scope).bind(&**thread).bind(positions.start).bind(positions.end)).await?;
        rows.iter()
            .map(|row| {
                Ok(Entry { thread_id: thread.clone(), position: row.int(1)?, slot: row.int(2)?, body: row.record(0)? })
            })
            .collect()
    }

    pub(crate) async fn message_at(
        &self,
        scope: &Scope,
        thread: &ThreadId,
        position: i64,
    ) -> Result<Option<MessageRecord>> {
        Ok(EntryBody::assemble(
            self.entries(scope, thread, position..position + 1).await?.into_iter().map(|entry| entry.body),
        )
        .pop())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn loading_a_tree_never_walks_its_whole_scope() {
        let store = Store::open("sqlite::memory:").await.expect("a database");
        let explain = Sql::new("EXPLAIN QUERY PLAN ").push(LOAD_TREE).bind("scope").bind("root");
        let plan = store.database.fetch(explain).await.expect("a plan");
        let steps: Vec<_> = plan.iter().filter_map(|row| row.text(3).ok()).collect();
        assert!(steps.iter().any(|step| step.contains("runs_live")), "{steps:#?}");
        assert!(!steps.iter().any(|step| step.ends_with("(scope=?)")), "{steps:#?}");
    }
}
