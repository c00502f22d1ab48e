//! Group commit under leases. A commit is stored once or refused, however often its connection fails.

use std::sync::Arc;

use sqlx::{AssertSqlSafe, Connection, PgConnection, Row, postgres::PgRow};
use tokio::{
    sync::{mpsc, oneshot},
    time::sleep,
};

use super::{
    Member, PAUSE, Postgres, Stamp, ThreadKey, Token, discard_if_faulty, is_transient, unless_silent,
    watches::{columns, stamp},
};
use crate::{
    protocol::{Error, ErrorCode, Result},
    store::{database::Database, rows::Rows, unavailable, writer::next_batch},
    tree::{Changes, TreeKey},
};

/// What a commit holds besides its tree's rows.
pub(crate) struct Fence {
    pub(crate) token: Token,
    /// One more than the lease's last commit.
    pub(crate) number: i64,
    /// The threads that get a new revision.
    pub(crate) threads: Vec<ThreadKey>,
    /// Those threads are being deleted.
    pub(crate) deletes: bool,
    /// The ids of stored requests, and their replies as JSON.
    pub(crate) replies: Vec<(String, String)>,
}

pub(super) struct Commit {
    rows: Rows,
    fence: Fence,
    /// An earlier try went unanswered.
    in_doubt: bool,
    done: oneshot::Sender<Result<Vec<Stamp>>>,
}

/// Locks each lease until the transaction ends, so that none can be taken away before its rows are in.
const FENCE: &str = "
    WITH fenced AS (
        UPDATE cluster_leases SET commits = commits + 1
        WHERE token = ANY($1) AND commits + 1 = ($2::bigint[])[array_position($1::bigint[], token)] RETURNING 1
    ),
    revised AS (
        INSERT INTO cluster_revisions AS last
        SELECT scope, thread_id, extract(epoch FROM now()) * 1e6, token
        FROM unnest($3::text[], $4::text[], $5::bigint[]) AS it (scope, thread_id, token)
        WHERE (SELECT count(*) FROM fenced) = cardinality($1)
        ON CONFLICT (scope, thread_id) DO UPDATE SET revision = last.revision + 1, token = excluded.token
    ),
    answered AS (
        UPDATE cluster_requests SET body = '', reply = ($7::text[])[array_position($6::text[], id)]
        WHERE id = ANY($6) AND reply IS NULL AND (SELECT count(*) FROM fenced) = cardinality($1) RETURNING 1
    )
    SELECT (SELECT count(*) FROM fenced) = cardinality($1) AND (SELECT count(*) FROM answered) = cardinality($6)";

impl Member {
    /// Resolves once the changes are synced, with a stamp for each of the fence's threads. It outwaits an outage.
    pub(crate) async fn commit(&self, key: &TreeKey, changes: &Changes, fence: Fence) -> Result<Vec<Stamp>> {
        let (done, outcome) = oneshot::channel();
        let commit = Commit { rows: Rows::of(key, changes)?, fence, in_doubt: false, done };
        self.writer.send(commit).map_err(|_| unavailable("the writer ended"))?;
        outcome.await.map_err(unavailable)?
    }
}

pub(super) async fn run(database: Arc<Database>, db: Arc<Postgres>, mut commits: mpsc::UnboundedReceiver<Commit>) {
    while let Some(batch) = next_batch(&mut commits, |commit| commit.rows.len()).await {
        let mut batches = vec![batch];
        while let Some(mut batch) = batches.pop() {
            match write(&database, &db, &mut batch).await {
                Ok(Some(rows)) => acknowledge(batch, rows),
                Err(error) if is_transient(&error) => {
                    tracing::warn!(%error, "a commit waits for Postgres");
                    sleep(PAUSE).await;
                    batch.retain(|commit| !commit.done.is_closed());
                    batches.extend(Some(batch).filter(|batch| !batch.is_empty()));
                }
                // One tree's bad row or lost lease must not fail the others.
                _ if batch.len() > 1 => batches.extend(batch.into_iter().map(|commit| vec![commit])),
                refused => {
                    let mut error = refused.map_or_else(unavailable, |_| unavailable("the tree's lease was lost"));
                    if batch[0].in_doubt {
                        let message = "The server lost its database, so the request may or may not have been stored.";
                        error = Error { code: ErrorCode::OutcomeUnknown, message: message.into(), ..error };
                    }
                    batch.into_iter().for_each(|commit| drop(commit.done.send(Err(error.clone()))));
                }
            }
        }
    }
}

fn acknowledge(batch: Vec<Commit>, stamps: Vec<PgRow>) {
    let mut stamps = stamps.iter().map(stamp);
    for Commit { fence, done, .. } in batch {
        let _ = done.send(stamps.by_ref().take(fence.threads.len()).collect());
    }
}

/// The rows of the batch's stamps, or None if a fence refused it.
async fn write(database: &Database, db: &Postgres, batch: &mut [Commit]) -> sqlx::Result<Option<Vec<PgRow>>> {
    let mut connection = db.pool.acquire().await?;
    let stored = store(database, db, &mut connection, batch).await;
    discard_if_faulty(connection, &stored);
    if !stored? {
        return Ok(None);
    }
    // After the commit, as a new watcher reads after its own: so at least one of the two sees the other.
    loop {
        match db.rows(&db.pool, db.stamps(batch.iter().flat_map(|commit| &commit.fence.threads))).await {
            Err(error) if is_transient(&error) => sleep(PAUSE).await,
            stamps => return stamps.map(Some),
        }
    }
}

async fn store(
    database: &Database,
    db: &Postgres,
    connection: &mut PgConnection,
    batch: &mut [Commit],
) -> sqlx::Result<bool> {
    let fences = || batch.iter().map(|commit| &commit.fence);
    let (tokens, numbers): (Vec<_>, Vec<_>) = fences().map(|fence| (fence.token, fence.number)).unzip();
    let (scopes, threads) = columns(fences().flat_map(|fence| &fence.threads));
    let revisers: Vec<_> = fences().flat_map(|fence| std::iter::repeat_n(fence.token, fence.threads.len())).collect();
    let (ids, replies): (Vec<&str>, Vec<&str>) =
        fences().flat_map(|fence| &fence.replies).map(|(id, reply)| (&**id, &**reply)).unzip();
    let fence = db.query(FENCE).bind(&tokens).bind(&numbers).bind(scopes).bind(threads).bind(revisers);
    let fence = fence.bind(ids).bind(replies);

    let mut transaction = unless_silent(connection.begin_with(AssertSqlSafe(db.begin.clone()))).await?;
    if unless_silent(fence.fetch_one(&mut *transaction)).await?.try_get::<bool, _>(0)? {
        let rows: Vec<_> = batch.iter().map(|commit| &commit.rows).collect();
        db.execute(&mut transaction, &Rows::statements(database, &rows)).await?;
        for fence in fences().filter(|fence| fence.deletes) {
            let sql = "DELETE FROM cluster_revisions WHERE (scope, thread_id) IN (SELECT * FROM unnest($1::text[], $2::text[]))";
            let (scopes, threads) = columns(fence.threads.iter());
            unless_silent(db.query(sql).bind(scopes).bind(threads).execute(&mut *transaction)).await?;
        }
        batch.iter_mut().for_each(|commit| commit.in_doubt = true);
        return unless_silent(transaction.commit()).await.map(|()| true);
    }
    unless_silent(transaction.rollback()).await?;
    // An earlier try may have been stored, and only its answer lost.
    let sql = "SELECT FROM cluster_leases JOIN unnest($1::bigint[], $2::bigint[]) AS it (token, commits) USING (token, commits)";
    Ok(unless_silent(db.query(sql).bind(&tokens).bind(&numbers).fetch_all(connection)).await?.len() == batch.len())
}
