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
/// A sync costs about the same whatever it carries, so the more trees are at work, the longer a batch is left to fill.
const ROUND_PER_TREE: Duration = Duration::from_micros(250);
const LONGEST_ROUND: Duration = Duration::from_millis(16);
/// A timer cannot wait for less.
const SHORTEST_ROUND: Duration = Duration::from_millis(2);

pub(super) struct Commit {
    pub(super) rows: Rows,
    /// How many trees were at work.
    pub(super) trees: usize,
    pub(super) done: oneshot::Sender<Result<()>>,
}

pub(super) async fn run(database: Arc<Database>, mut commits: mpsc::UnboundedReceiver<Commit>) {
    while let Some(batch) = next_batch(&mut commits, |commit| commit.rows.len()).await {
        let began = Instant::now();
        let together = write(&database, &batch.iter().map(|commit| &commit.rows).collect::<Vec<_>>()).await;
        let shared = batch.len() > 1;
        let trees = batch.iter().map(|commit| commit.trees).max().unwrap_or_default();
        let round = LONGEST_ROUND.min(ROUND_PER_TREE * trees as u32);
        let is_full = batch.iter().map(|commit| commit.rows.len()).sum::<usize>() >= MAX_BATCH_ROWS;
        for Commit { rows, done, .. } in batch {
            // One tree's bad row must not fail the others.
            let outcome = if together.is_err() && shared { write(&database, &[&rows]).await } else { together.clone() };
            let _ = done.send(outcome);
        }
        if round >= SHORTEST_ROUND && !is_full {
            sleep_until(began + round).await;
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
