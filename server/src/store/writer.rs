//! Group commit: whatever arrives while one sync is under way shares the next.

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

use super::{database::Database, rows::Rows};
use crate::protocol::Result;

/// Bounds how long a small commit can wait behind others.
const MAX_BATCH_ROWS: usize = 4096;

pub(super) struct Commit {
    pub(super) rows: Rows,
    pub(super) done: oneshot::Sender<Result<()>>,
}

pub(super) async fn run(database: Arc<Database>, mut commits: mpsc::UnboundedReceiver<Commit>) {
    while let Some(first) = commits.recv().await {
        let mut size = first.rows.len();
        let mut batch = vec![first];
        while size < MAX_BATCH_ROWS
            && let Ok(commit) = commits.try_recv()
        {
            size += commit.rows.len();
            batch.push(commit);
        }

        let together = write(&database, &batch.iter().map(|commit| &commit.rows).collect::<Vec<_>>()).await;
        let shared = batch.len() > 1;
        for Commit { rows, done } in batch {
            // One tree's bad row must not fail the others.
            let outcome = if together.is_err() && shared { write(&database, &[&rows]).await } else { together.clone() };
            let _ = done.send(outcome);
        }
    }
}

async fn write(database: &Database, commits: &[&Rows]) -> Result<()> {
    database.transact(&Rows::statements(database, commits)).await
}
