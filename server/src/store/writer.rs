//! Group commit: whatever arrives while one sync is under way shares the next.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    time::{Instant, sleep_until},
};

use super::{database::Database, rows::Rows};
use crate::protocol::Result;

/// Bounds how long a small commit can wait behind others.
const MAX_BATCH_ROWS: usize = 4096;
/// Bounds how long a batch is left to fill.
const LONGEST_ROUND: Duration = Duration::from_millis(8);

pub(super) struct Commit {
    pub(super) rows: Rows,
    pub(super) done: oneshot::Sender<Result<()>>,
}

pub(super) async fn run(database: Arc<Database>, mut commits: mpsc::UnboundedReceiver<Commit>) {
    while let Some(batch) = next_batch(&mut commits, |commit| commit.rows.len()).await {
        let began = Instant::now();
        let together = write(&database, &batch.iter().map(|commit| &commit.rows).collect::<Vec<_>>()).await;
        let shared = batch.len() > 1;
        for Commit { rows, done } in batch {
            // One tree's bad row must not fail the others.
            let outcome = if together.is_err() && shared { write(&database, &[&rows]).await } else { together.clone() };
            let _ = done.send(outcome);
        }
        // A sync costs about the same whatever it carries, so under load it pays to let the next batch fill.
        if shared {
            sleep_until(began + LONGEST_ROUND.min(began.elapsed() * 8)).await;
        }
    }
}

async fn write(database: &Database, commits: &[&Rows]) -> Result<()> {
    database.transact(&Rows::statements(database, commits)).await
}

/// Waits for a commit, and takes those that wait behind it.
pub(super) async fn next_batch<T>(commits: &mut mpsc::UnboundedReceiver<T>, rows: fn(&T) -> usize) -> Option<Vec<T>> {
    let first = commits.recv().await?;
    let mut size = rows(&first);
    let mut batch = vec![first];
    while size < MAX_BATCH_ROWS
        && let Ok(commit) = commits.try_recv()
    {
        size += rows(&commit);
        batch.push(commit);
    }
    Some(batch)
}
