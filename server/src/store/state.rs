//! Reads a thread as a client sees it.

use std::collections::BTreeMap;

use super::{Store, sql::Sql};
use crate::{
    protocol::{Result, Scope, ThreadId, ThreadState},
    tree::{ActionRecord, EntryBody, RunRecord, ThreadRecord},
};

/// How many messages a page has, and how many of the latest runs.
pub(crate) const PAGE: usize = 100;

/// One statement, so that its parts are of one moment.
const STATE: &str = "
    WITH thread AS (SELECT root_id, body FROM threads WHERE scope = $1 AND id = $2),
    older AS (
        SELECT COALESCE((
            SELECT position FROM entries WHERE scope = $1 AND thread_id = $2 AND position < $3 AND visible = 1
            ORDER BY position DESC LIMIT 1 OFFSET $4
        ), 0) AS position
    )
    SELECT 'thread', body, (SELECT position FROM older), 0 FROM thread
    UNION ALL SELECT 'entry', body, position, slot FROM entries
        WHERE scope = $1 AND thread_id = $2 AND position < $3 AND position > (SELECT position FROM older)
    UNION ALL SELECT 'run', body, number, 0 FROM (
        SELECT body, number FROM runs WHERE scope = $1 AND thread_id = $2 ORDER BY number DESC LIMIT $4
    ) AS latest
    UNION ALL SELECT 'run', body, number, 0 FROM runs
        WHERE scope = $1 AND root_id = (SELECT root_id FROM thread) AND live = 1 AND thread_id || '' = $2
    UNION ALL SELECT 'action', body, 0, 0 FROM actions
        WHERE scope = $1 AND root_id = (SELECT root_id FROM thread) AND open = 1";

impl Store {
    /// A thread that does not exist has an empty state.
    pub(crate) async fn state(&self, scope: &Scope, id: &ThreadId, before: Option<i64>) -> Result<ThreadState> {
        let sql = Sql::new(STATE).bind(&**scope).bind(&**id).bind(before.unwrap_or(i64::MAX)).bind(PAGE as i64);
        let mut state = ThreadState::default();
        let mut entries = BTreeMap::<_, EntryBody>::new();
        let mut runs = BTreeMap::<_, RunRecord>::new();
        let mut actions = Vec::<ActionRecord>::new();
        for row in self.database.fetch(sql).await? {
            match row.text(0)? {
                "thread" => {
                    state.thread = Some(row.record::<ThreadRecord>(1)?.summary);
                    state.before = Some(row.int(2)?).filter(|older| *older > 0).map(|older| older + 1);
                }
                "entry" => drop(entries.insert((row.int(2)?, row.int(3)?), row.record(1)?)),
                "run" => drop(runs.insert(row.int(2)?, row.record(1)?)),
                _ => actions.push(row.record(1)?),
            }
        }

        let stored = EntryBody::assemble(entries.into_values()).into_iter().filter(|record| record.is_visible());
        state.messages = stored.map(|record| record.message).collect();
        if before.is_none() {
            state.messages.extend(runs.values().flat_map(RunRecord::queued_messages).cloned());
            state.messages.sort_by_key(|message| message.position);
        }
        state.runs = runs.values().map(RunRecord::to_wire).collect();
        (state.pending_actions, state.child_actions) = ActionRecord::lists(&actions, id);
        Ok(state)
    }
}
