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
}

impl Store {
    /// The latest changed come first.
    pub(crate) async fn list_threads(&self, scope: &Scope, filter: &ThreadFilter) -> Result<Page<ThreadSummary>> {
        let query = &filter.query;
        let size = PageSize::new(query.limit)?;
        let cursor = query.cursor.as_deref().map(parse_cursor).transpose()?;
        let sql = Sql::new("SELECT body FROM threads WHERE scope = $1 AND hidden = 0")
            .bind(&**scope)
            .push_if(" AND agent = ?", filter.agent.as_deref())
            .push_if(
                " AND root_id = (SELECT root_id FROM threads WHERE scope = $1 AND id = ?) AND parent_id = ?",
                query.parent_thread_id.as_deref(),
            )
            .push_if(" AND category = ?", query.category.as_deref())
            .push_if(" AND created_by = ?", query.created_by.as_deref())
            .push_if(" AND (updated_at, id) < (?", cursor.map(|(at, _)| at))
            .push_if(", ?)", cursor.map(|(_, id)| id))
            .push_if(" ORDER BY updated_at DESC, id DESC LIMIT ?", Some(size.rows()));

        let records: Vec<ThreadRecord> = self.database.records(sql).await?;
        let threads = records.into_iter().map(|record| record.summary).collect();
        Ok(size.page(threads, |last: &ThreadSummary| format!("{}.{}", last.updated_at, last.thread_id)))
    }
}

/// How many items a page was asked to hold.
#[derive(Clone, Copy)]
pub(super) struct PageSize(usize);

impl PageSize {
    pub(super) fn new(limit: Option<u32>) -> Result<Self> {
        match limit.unwrap_or(DEFAULT_PAGE) {
            limit @ 1..=MAX_PAGE => Ok(Self(limit as usize)),
            _ => Err(Error::invalid(format!("limit: must be from 1 to {MAX_PAGE}."))),
        }
    }

    /// How many to read: one more shows whether there is a next page.
    pub(super) fn rows(self) -> i64 {
        self.0 as i64 + 1
    }

    pub(super) fn page<T>(self, mut items: Vec<T>, cursor_after: impl Fn(&T) -> String) -> Page<T> {
        let more = items.len() > self.0;
        items.truncate(self.0);
        Page { next_cursor: items.last().filter(|_| more).map(cursor_after), items }
    }
}

pub(super) fn parse_cursor(cursor: &str) -> Result<(i64, &str)> {
    cursor.split_once('.').and_then(|(at, id)| Some((at.parse().ok()?, id))).ok_or_else(Error::bad_cursor)
}
