//! Reads all that is stored of one tree.

use crate::{
    protocol::{AdminMessage, AdminTree, AuditEvent, Error, Page, PageQuery, Result, Scope, ThreadId},
    store::{Store, lists::PageSize, sql::Sql},
    tree::{ActionRecord, EntryBody, MessageRecord, RunRecord, ThreadRecord, TreeKey},
};

/// One statement, so that its parts are of one moment.
const TREE: &str = "
    SELECT 'thread', body FROM threads WHERE scope = $1 AND root_id = $2
    UNION ALL SELECT 'run', body FROM runs
        WHERE scope = $1 AND thread_id IN (SELECT id FROM threads WHERE scope = $1 AND root_id = $2)
    UNION ALL SELECT 'action', body FROM actions WHERE scope = $1 AND root_id = $2 AND open = 1";

/// With the thread's live runs, whose inboxes hold the messages that have yet to join the transcript.
const MESSAGES: &str = "
    SELECT 'entry', body, position, slot FROM entries WHERE scope = $1 AND thread_id = $2 AND position > $3
        AND position <= (SELECT MAX(position) FROM (
            SELECT position FROM entries WHERE scope = $1 AND thread_id = $2 AND position > $3 AND slot = 0
            ORDER BY position LIMIT $4
        ) AS page)
    UNION ALL SELECT 'run', body, 0, 0 FROM runs
        WHERE scope = $1 AND root_id = $5 AND live = 1 AND thread_id || '' = $2
    ORDER BY 3, 4";

impl Store {
    /// A tree that does not exist has no threads.
    pub(crate) async fn whole_tree(&self, key: &TreeKey) -> Result<AdminTree> {
        let mut tree = AdminTree { root_id: key.root.clone(), ..AdminTree::default() };
        for row in self.database.fetch(Sql::new(TREE).bind(&*key.scope).bind(&*key.root)).await? {
            match row.text(0)? {
                "thread" => tree.threads.push(row.record::<ThreadRecord>(1)?.summary),
                "run" => tree.runs.push(row.record::<RunRecord>(1)?.into()),
                _ => tree.actions.push(row.record::<ActionRecord>(1)?.action),
            }
        }
        tree.threads.sort_by_cached_key(|it| (it.parent_thread_id.is_some(), it.created_at, it.thread_id.clone()));
        tree.runs.sort_by(|a, b| a.run.run_id.cmp(&b.run.run_id));
        tree.actions.sort_by(|a, b| a.action_id.cmp(&b.action_id));
        tree.runs.iter().for_each(|it| tree.usage += it.run.usage);
        Ok(tree)
    }

    /// Oldest first. The last page ends with those that are queued.
    pub(crate) async fn all_messages(
        &self,
        key: &TreeKey,
        thread: &ThreadId,
        query: &PageQuery,
    ) -> Result<Page<AdminMessage>> {
        let size = PageSize::new(query.limit)?;
        let sql = Sql::new(MESSAGES).bind(&*key.scope).bind(&**thread).bind(number_in(query)?);
        let (mut entries, mut queued) = (Vec::<EntryBody>::new(), Vec::new());
        for row in self.database.fetch(sql.bind(size.rows()).bind(&*key.root)).await? {
            match row.text(0)? {
                "entry" => entries.push(row.record(1)?),
                _ => queued.extend(row.record::<RunRecord>(1)?.inbox),
            }
        }
        let detail = |entry: &EntryBody| match entry {
            EntryBody::Call(call) => Some((call.part.tool_call_id.clone(), call.detail.clone()?)),
            _ => None,
        };
        let mut details: std::collections::HashMap<_, _> = entries.iter().filter_map(detail).collect();
        let mut show = |MessageRecord { message, hidden, replaced, withheld, .. }| {
            let details = message.tool_parts().filter_map(|call| details.remove_entry(&call.tool_call_id)).collect();
            AdminMessage { message, hidden, replaced, withheld, details }
        };
        let stored = EntryBody::assemble(entries).into_iter().map(&mut show).collect();
        let mut page = size.page(stored, |last: &AdminMessage| last.message.position.to_string());
        if page.next_cursor.is_none() {
            queued.sort_by_key(|record| record.message.position);
            page.items.extend(queued.into_iter().map(show));
        }
        Ok(page)
    }

    /// In the order in which they were committed.
    pub(crate) async fn events(&self, scope: &Scope, root: &ThreadId, query: &PageQuery) -> Result<Page<AuditEvent>> {
        let size = PageSize::new(query.limit)?;
        let sql = Sql::new(
            "SELECT seq, body FROM audit WHERE scope = $1 AND root_id = $2 AND seq > $3 ORDER BY seq LIMIT $4",
        );
        let sql = sql.bind(&**scope).bind(&**root).bind(number_in(query)?).bind(size.rows());
        let rows = self.database.fetch(sql).await?;
        let events = rows.iter().map(|row| Ok((row.int(0)?, row.record(1)?))).collect::<Result<_>>()?;
        let Page { items, next_cursor } = size.page(events, |(seq, _): &(i64, AuditEvent)| seq.to_string());
        Ok(Page { items: items.into_iter().map(|(_, event)| event).collect(), next_cursor })
    }
}

fn number_in(query: &PageQuery) -> Result<i64> {
    query.cursor.as_deref().map_or(Ok(0), str::parse).map_err(|_| Error::bad_cursor())
}
