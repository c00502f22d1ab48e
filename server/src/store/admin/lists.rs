//! Lists that span a scope, a page at a time.

use super::first_run_id_at;
use crate::{
    protocol::{
        Action, AdminRun, AdminRunQuery, AdminThreadQuery, Page, PageQuery, Result, RunStatus, Scope, ThreadStatus,
        ThreadSummary,
    },
    store::{
        Store,
        lists::{PageSize, parse_cursor},
        rows::{searchable, word},
        sql::Sql,
    },
    tree::{ActionRecord, RunRecord, ThreadRecord},
};

/// Any number of trees may wait for a person, but only an active one has anything running.
const RUNNING_THREAD: &str = " AND status = 'running' AND id IN (SELECT thread_id FROM runs
    WHERE scope = $1 AND live = 1 AND root_id IN (SELECT root_id FROM trees WHERE scope = $1 AND active = 1))";
const IN_ACTIVE_TREE: &str = " AND live = 1 AND root_id IN (SELECT root_id FROM trees WHERE scope = $1 AND active = 1)";

impl Store {
    /// By creation, which never changes: the index costs a turn nothing, and paging skips no thread that is in use.
    pub(crate) async fn all_threads(&self, scope: &Scope, query: &AdminThreadQuery) -> Result<Page<ThreadSummary>> {
        let list = &query.list;
        let size = PageSize::new(list.limit)?;
        let cursor = list.cursor.as_deref().map(parse_cursor).transpose()?;
        let is_running = query.status == Some(ThreadStatus::Running);
        let search = query.search.as_deref().map(|text| searchable(text.trim()));
        let pattern = search.map(|text| format!("%{}%", text.replace('!', "!!").replace('%', "!%").replace('_', "!_")));
        let sql = Sql::new("SELECT body FROM threads WHERE scope = $1")
            .bind(&**scope)
            // Not `hidden = 0`, which would invite the index of ordinary lists and a sort of all that it holds.
            .push(if query.include_hidden { "" } else { " AND hidden < 1" })
            .push(if query.roots_only { " AND parent_id IS NULL" } else { "" })
            // A partial index is used only when its condition is spelled out.
            .push(match query.status {
                Some(ThreadStatus::Idle) => " AND status = 'idle'",
                Some(ThreadStatus::Waiting) => " AND status = 'waiting'",
                Some(ThreadStatus::Running) => RUNNING_THREAD,
                None => "",
            })
            .push_if(
                " AND root_id = (SELECT root_id FROM threads WHERE scope = $1 AND id = ?) AND parent_id = ?",
                list.parent_thread_id.as_deref(),
            )
            .push_if(" AND agent = ?", query.agent.as_deref())
            .push_if(" AND category = ?", list.category.as_deref())
            .push_if(" AND created_by = ?", list.created_by.as_deref())
            .push_if(" AND search LIKE ? ESCAPE '!'", pattern)
            .push_if(" AND created_at >= ?", query.since)
            .push_if(" AND created_at < ?", query.until)
            .push_if(" AND (created_at, id) < (?", cursor.map(|(at, _)| at))
            .push_if(", ?)", cursor.map(|(_, id)| id))
            // The sum keeps the planner from walking the whole scope in order to find a few.
            .push(match is_running || list.parent_thread_id.is_some() {
                true => " ORDER BY created_at + 0 DESC, id DESC",
                false => " ORDER BY created_at DESC, id DESC",
            })
            .push_if(" LIMIT ?", Some(size.rows()));
        let records: Vec<ThreadRecord> = self.database.records(sql).await?;
        let threads = records.into_iter().map(|record| record.summary).collect();
        Ok(size.page(threads, |last: &ThreadSummary| format!("{}.{}", last.created_at, last.thread_id)))
    }

    pub(crate) async fn all_runs(&self, scope: &Scope, query: &AdminRunQuery) -> Result<Page<AdminRun>> {
        let size = PageSize::new(query.limit)?;
        let is_under_way = matches!(query.status, Some(RunStatus::Queued | RunStatus::Running));
        // An expression in place of `id` keeps the planner from walking the whole scope in order to find these.
        let is_few = is_under_way || query.thread_id.is_some() || query.parent_thread_id.is_some();
        let sql = Sql::new("SELECT body FROM runs WHERE scope = $1")
            .bind(&**scope)
            .push(match query.status {
                Some(RunStatus::Failed | RunStatus::Cancelled) => " AND status IN ('failed', 'cancelled')",
                Some(RunStatus::Waiting) => " AND status = 'waiting'",
                Some(RunStatus::Running) => IN_ACTIVE_TREE,
                Some(RunStatus::Queued) => " AND live = 1",
                _ => "",
            })
            .push_if(" AND status || '' = ?", query.status.as_ref().map(word).transpose()?)
            .push_if(" AND thread_id = ?", query.thread_id.as_deref())
            .push_if(
                " AND thread_id IN (SELECT id FROM threads WHERE scope = $1 AND parent_id = ?
                  AND root_id = (SELECT root_id FROM threads WHERE scope = $1 AND id = ?))",
                query.parent_thread_id.as_deref(),
            )
            .push_if(" AND agent = ?", query.agent.as_deref())
            .push_if(
                " AND (SELECT category FROM threads WHERE scope = $1 AND threads.id = runs.thread_id) = ?",
                query.category.as_deref(),
            )
            .push_if(" AND id >= ?", query.since.map(first_run_id_at))
            .push_if(" AND id < ?", query.until.map(first_run_id_at))
            .push_if(if is_few { " AND id || '' < ?" } else { " AND id < ?" }, query.cursor.as_deref())
            .push(if is_few { " ORDER BY id || '' DESC" } else { " ORDER BY id DESC" })
            .push_if(" LIMIT ?", Some(size.rows()));
        let records: Vec<RunRecord> = self.database.records(sql).await?;
        Ok(size.page(records.into_iter().map(AdminRun::from).collect(), |last| last.run.run_id.to_string()))
    }

    /// Those that have waited longest come first.
    pub(crate) async fn waiting_actions(&self, scope: &Scope, query: &PageQuery) -> Result<Page<Action>> {
        let size = PageSize::new(query.limit)?;
        let sql = Sql::new("SELECT body FROM actions WHERE scope = $1 AND open = 1")
            .bind(&**scope)
            .push_if(" AND id > ?", query.cursor.as_deref())
            .push_if(" ORDER BY id LIMIT ?", Some(size.rows()));
        let records: Vec<ActionRecord> = self.database.records(sql).await?;
        Ok(size.page(records.into_iter().map(|record| record.action).collect(), |last| last.action_id.to_string()))
    }

    /// The scopes that have threads, in order. It steps from each to the next, whatever their size.
    pub(crate) async fn scopes(&self, query: &PageQuery) -> Result<Page<Scope>> {
        let size = PageSize::new(query.limit)?;
        let sql = Sql::new(
            "WITH RECURSIVE found (scope) AS (
                SELECT MIN(scope) FROM threads WHERE scope > $1
                UNION ALL SELECT (SELECT MIN(scope) FROM threads WHERE threads.scope > found.scope)
                    FROM found WHERE found.scope IS NOT NULL
            ) SELECT scope FROM found WHERE scope IS NOT NULL LIMIT $2",
        );
        let rows = self.database.fetch(sql.bind(query.cursor.as_deref().unwrap_or_default()).bind(size.rows())).await?;
        let scopes = rows.iter().map(|row| row.text(0).map(Scope::from)).collect::<Result<_>>()?;
        Ok(size.page(scopes, Scope::to_string))
    }
}
