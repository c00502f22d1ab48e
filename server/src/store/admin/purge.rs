//! Finds trees to delete, and removes what a deletion leaves behind.

use crate::{
    protocol::{Millis, Result, Scope},
    store::{Store, sql::Sql},
    tree::TreeKey,
};

/// Bounds how long a purge keeps the writer from the trees at work.
const BATCH: i64 = 64;

const NOTHING_TO_DELIVER: &str = " AND NOT EXISTS (SELECT 1 FROM deliveries
    WHERE deliveries.scope = threads.scope AND deliveries.root_id = threads.id AND deliveries.status = 'pending')";

/// A tree, with the agent of its root.
pub(crate) struct Root {
    pub(crate) key: TreeKey,
    pub(crate) agent: String,
}

impl Store {
    /// The next few trees whose roots last changed before a time, in one scope or in all.
    ///
    /// One with a result still to deliver is not yet old. `Millis::MAX` finds every tree.
    pub(crate) async fn roots(
        &self,
        scope: Option<&Scope>,
        before: Millis,
        after: Option<&TreeKey>,
    ) -> Result<Vec<Root>> {
        let sql = Sql::new("SELECT scope, id, agent FROM threads WHERE parent_id IS NULL AND updated_at < $1")
            .bind(before)
            .push(if before == Millis::MAX { "" } else { NOTHING_TO_DELIVER })
            .push_if(" AND scope = ?", scope.map(|it| &**it))
            .push_if(" AND (scope, id) > (?", after.map(|key| &*key.scope))
            .push_if(", ?)", after.map(|key| &*key.root))
            .push_if(" ORDER BY scope, id LIMIT ?", Some(BATCH));
        let rows = self.database.fetch(sql).await?;
        rows.iter()
            .map(|row| {
                let key = TreeKey { scope: row.text(0)?.into(), root: row.text(1)?.into() };
                Ok(Root { key, agent: row.text(2)?.into() })
            })
            .collect()
    }

    /// Removes the audit record and usage of the trees that were deleted before a time, in one scope or in all.
    ///
    /// A later tree that took a deleted one's id keeps its own.
    pub(crate) async fn purge(&self, scope: Option<&Scope>, before: Millis) -> Result<()> {
        loop {
            let sql =
                Sql::new("SELECT scope, root_id, seq, deleted_at FROM audit WHERE deleted_at > 0 AND deleted_at < $1")
                    .bind(before)
                    .push_if(" AND scope || '' = ?", scope.map(|it| &**it))
                    .push_if(" LIMIT ?", Some(BATCH));
            let deletions = self.database.fetch(sql).await?;
            if deletions.is_empty() {
                return Ok(());
            }
            let mut statements = Vec::new();
            for row in &deletions {
                let (scope, root) = (row.text(0)?, row.text(1)?);
                let of_tree = |text| Sql::new(text).bind(scope).bind(root);
                statements.extend([
                    of_tree("DELETE FROM audit WHERE scope = $1 AND root_id = $2 AND seq <= $3").bind(row.int(2)?),
                    of_tree("DELETE FROM deleted_runs WHERE scope = $1 AND root_id = $2 AND created_at <= $3")
                        .bind(row.int(3)?),
                ]);
            }
            self.database.transact(&statements).await?;
        }
    }
}
