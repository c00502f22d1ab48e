//! Lists threads, a page at a time.

use super::{Store, sql::Sql};
use crate::{
    protocol::{Error, ListQuery, Page, Result, Scope, ThreadSummary},
    tree::ThreadRecord,
};

const DEFAULT_PAGE: u32 = 50;
const MAX_PAGE: u32 = 200;
/// Bounds the work of one page, which ends short after passing over this many threads.
const MAX_REFUSED: usize = 1000;

#[derive(Clone, Debug, Default)]
pub(crate) struct ThreadFilter {
    pub(crate) query: ListQuery,
    pub(crate) agent: Option<String>,
}

impl Store {
    /// The threads that `admit` gives back, the latest changed first. No cursor names one that it refused.
    pub(crate) async fn list_threads<Fut: Future<Output = Result<Option<ThreadSummary>>>>(
        &self,
        scope: &Scope,
        filter: &ThreadFilter,
        admit: impl Fn(ThreadSummary) -> Fut,
    ) -> Result<Page<ThreadSummary>> {
        let size = PageSize::new(filter.query.limit)?;
        let cursor = filter.query.cursor.as_deref().map(parse_cursor).transpose()?;
        let mut last = cursor.map(|(at, id)| (at, id.to_owned()));
        let (mut items, mut refused, mut rows) = (Vec::new(), 0, size.rows());
        loop {
            let batch = self.threads_after(scope, filter, last.as_ref(), rows).await?;
            let is_all = (batch.len() as i64) < rows;
            for ThreadRecord { summary, .. } in batch {
                let next_cursor = match &last {
                    Some((at, id)) if items.len() == size.0 => Some(format!("{at}.{id}")),
                    // Every thread of that moment has been seen, so the time alone says where to go on.
                    Some((at, _)) if refused >= MAX_REFUSED && summary.updated_at < *at => Some(format!("{at}.")),
                    _ => None,
                };
                if next_cursor.is_some() {
                    return Ok(Page { items, next_cursor });
                }
                last = Some((summary.updated_at, summary.thread_id.to_string()));
                match admit(summary).await? {
                    Some(summary) => items.push(summary),
                    None => refused += 1,
                }
            }
            if is_all {
                return Ok(Page { items, next_cursor: None });
            }
            rows = MAX_PAGE.into();
        }
    }

    async fn threads_after(
        &self,
        scope: &Scope,
        filter: &ThreadFilter,
        last: Option<&(i64, String)>,
        rows: i64,
    ) -> Result<Vec<ThreadRecord>> {
        let query = &filter.query;
        let sql = Sql::new("SELECT body FROM threads WHERE scope = $1 AND hidden = 0")
            .bind(&**scope)
            .push_if(" AND agent = ?", filter.agent.as_deref())
            .push_if(
                " AND root_id = (SELECT root_id FROM threads WHERE scope = $1 AND id = ?) AND parent_id = ?",
                query.parent_thread_id.as_deref(),
            )
            .push_if(" AND category = ?", query.category.as_deref())
            .push_if(" AND created_by = ?", query.created_by.as_deref())
            // The condition of `threads_by_user`, spelled out so that it is used.
            .push(if query.created_by.as_deref().is_some_and(|user| user != &**scope) {
                " AND created_by <> scope"
            } else {
                ""
            })
            .push_if(" AND (updated_at, id) < (?", last.map(|(at, _)| *at))
            .push_if(", ?)", last.map(|(_, id)| id.as_str()))
            .push_if(" ORDER BY updated_at DESC, id DESC LIMIT ?", Some(rows));
        self.database.records(sql).await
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
