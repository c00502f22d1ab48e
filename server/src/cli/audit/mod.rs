//! `subthread audit`: reads a database, live or not, without the app's definitions.

mod filters;
mod output;
mod views;

use std::io::{self, ErrorKind};

use clap::{Args, Subcommand};
use futures_util::{StreamExt, TryStreamExt};

use self::{
    filters::{ThreadFilters, UsageFilters},
    output::Output,
};
use super::{Failure, Outcome, options::DatabaseOption};
use crate::{
    Admin, AdminThreadQuery, Error, ErrorCode, ListQuery, PageQuery,
    protocol::{ExportLine, Page},
};

/// A longer list is several tables, so that it streams.
const TABLE_ROWS: usize = 1000;

#[derive(Args)]
pub(super) struct Audit {
    #[command(subcommand)]
    view: View,
    #[command(flatten)]
    database: DatabaseOption,
    /// The tenant whose threads to read. A server without authentication has only `local`
    #[arg(long, global = true, default_value = "local")]
    scope: String,
    /// Print JSON Lines
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum View {
    /// List threads, the newest first
    List(ThreadFilters),
    /// Draw the tree that holds a thread, with each run's cost
    Tree { thread: String },
    /// Print a thread's transcript, with what its user never saw, and its audit record
    Show { thread: String },
    /// Sum tokens and cost
    Usage(UsageFilters),
    /// Write every transcript, run and decision of a tree, as JSON Lines
    Export { thread: String },
}

/// Why a view ended early.
enum Halt {
    Read(Error),
    Write(io::Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Read(error)
    }
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Write(error)
    }
}

impl Audit {
    pub(super) async fn run(self) -> Outcome {
        let admin = Admin::open(&self.database.url, self.scope).await?;
        match print(&admin, self.view, Output::new(self.json)).await {
            Ok(()) => Ok(()),
            // A reader such as `head` has had enough.
            Err(Halt::Write(error)) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
            Err(Halt::Write(error)) => Err(error.into()),
            Err(Halt::Read(error)) if error.code == ErrorCode::ThreadNotFound => {
                Err(Failure(format!("error: There is no such thread {}", whereabouts(&admin).await?)))
            }
            Err(Halt::Read(error)) => Err(error.into()),
        }
    }
}

async fn print(admin: &Admin, view: View, mut out: Output) -> Result<(), Halt> {
    let threads = admin.threads();
    match view {
        View::List(filters) => {
            let (limit, query) = (filters.limit, filters.query());
            let mut all = Page::all(|PageQuery { cursor, limit }| {
                let list = ListQuery { cursor, limit, ..query.list.clone() };
                threads.list(AdminThreadQuery { list, ..query.clone() })
            });
            let mut count = 0;
            let mut tables = all.by_ref().take(limit).try_chunks(TABLE_ROWS);
            while let Some(table) = tables.try_next().await.map_err(|error| error.1)? {
                count += table.len();
                out.each(&table, || views::threads(&table))?;
            }
            drop(tables);
            out.flush()?;
            if count == 0 {
                eprintln!("No threads match {}", super::terminal::plain(&whereabouts(admin).await?));
            } else if count == limit && all.next().await.is_some() {
                eprintln!("There are more. Raise --limit to see them.");
            }
        }
        View::Tree { thread } => {
            let tree = threads.tree(thread).await?;
            out.each(&[&tree], || views::tree(&tree))?;
        }
        View::Show { thread } => {
            let (mut lines, mut is_deleted) = (threads.export(&*thread).await?, true);
            while let Some(line) = lines.try_next().await? {
                is_deleted &= !matches!(line, ExportLine::Thread { .. });
                let owner = match &line {
                    ExportLine::Thread { thread } => &thread.thread_id,
                    ExportLine::Message { thread_id, .. } => thread_id,
                    ExportLine::Event { event } => &event.thread_id,
                    _ => continue,
                };
                if is_deleted || **owner == *thread {
                    out.each(&[&line], || views::line(&line))?;
                }
            }
        }
        View::Usage(filters) => {
            let report = admin.usage(filters.query()).await?;
            out.each(&report.groups, || views::usage(&report))?;
            if report.runs == 0 {
                eprintln!("No runs match {}", super::terminal::plain(&whereabouts(admin).await?));
            }
        }
        View::Export { thread } => {
            let mut lines = threads.export(thread).await?;
            while let Some(line) = lines.try_next().await? {
                out.json(&line)?;
            }
        }
    }
    Ok(out.flush()?)
}

/// Ends a sentence about what was not found, since the commonest cause is a missing `--scope`.
async fn whereabouts(admin: &Admin) -> crate::Result<String> {
    let Page { items, next_cursor } = admin.scopes(PageQuery { cursor: None, limit: Some(5) }).await?;
    let others: Vec<_> = items.iter().filter(|it| *it != admin.scope()).map(|it| format!("{it:?}")).collect();
    let more = if next_cursor.is_some() { " and more" } else { "" };
    let hint =
        if others.is_empty() { String::new() } else { format!(" --scope can name {}{more}.", others.join(", ")) };
    Ok(format!("in the scope {:?}.{hint}", admin.scope()))
}
