//! Lists threads, a page at a time.

use super::{Store, sql::Sql};
use crate::{
    protocol::{Error, ListQuery, Page, Result, Scope, ThreadSummary},
    tree::ThreadRecord,
};

const DEFAULT_PAGE: u32 = 50;
const MAX_PAGE: u32 = 200;

#[derive(Clone, Debug, Default)]
pub(crate) struct ThreadFilter {
    pub(crate) query: ListQuery,
    pub(crate) agent: Option<String>,
    pub(crate) include_hidden: bool,
}

impl Store {
    /// The latest changed come first.
    pub(crate) async fn list_threads(&self, scope: &Scope, filter: &ThreadFilter) -> Result<Page<ThreadSummary>> {
        let query = &filter.query;
        let limit = query.limit.unwrap_or(DEFAULT_PAGE);
        if !(1..=MAX_PAGE).contains(&limit) {
            return Err(Error::invalid(format!("limit: must be from 1 to {MAX_PAGE}.")));
        }
        let cursor = query.cursor.as_deref().map(parse_cursor).transpose()?;
        let sql = Sql::new("SELECT body FROM threads WHERE scope = $1")
            .bind(&**scope)
            .push(if filter.include_hidden { "" } else { " AND hidden = 0" })
            .push_if(" AND agent = ?", filter.agent.as_deref())
            .push_if(
                " AND root_id = (SELECT root_id FROM threads WHERE scope = $1 AND id = ?) AND parent_id = ?",
                query.parent_thread_id.as_deref(),
            )
            .push_if(" AND category = ?", query.category.as_deref())
            .push_if(" AND created_by = ?", query.created_by.as_deref())
            .push_if(" AND (updated_at, id) < (?", cursor.map(|(at, _)| at))
            .push_if(", ?)", cursor.map(|(_, id)| id))
            .push_if(" ORDER BY updated_at DESC, id DESC LIMIT ?", Some(i64::from(limit) + 1));

        let records: Vec<ThreadRecord> = self.database.records(sql).await?;
        let more = records.len() > limit as usize;
        let items: Vec<_> = records.into_iter().take(limit as usize).map(|record| record.summary).collect();
        let next_cursor = items.last().filter(|_| more).map(|last| format!("{}.{}", last.updated_at, last.thread_id));
        Ok(Page { items, next_cursor })
    }
}

fn parse_cursor(cursor: &str) -> Result<(i64, &str)> {
    let parsed = cursor.split_once('.').and_then(|(at, id)| Some((at.parse().ok()?, id)));
    parsed.ok_or_else(|| Error::invalid("cursor: must be the nextCursor of an earlier page."))
}
