//! What every part of one running process shares.

use std::sync::Arc;

use tokio::sync::Notify;
use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{
    Clock,
    feed::{Feed, Feeds, Joining},
    guard::guard,
    trees::Trees,
    work::Connection,
};
use crate::{
    agent::{Registry, RunEnv, RunSettled},
    protocol::{Error, ErrorCode, Result, Scope, ThreadId},
    store::Store,
    tree::{RunFacts, RunRecord},
};

pub(crate) struct Node {
    pub(crate) registry: Registry,
    pub(crate) store: Store,
    pub(crate) clock: Clock,
    pub(super) trees: Trees,
    pub(super) feeds: Arc<Feeds>,
    /// Wakes the courier.
    pub(super) outbox_changed: Notify,
    /// Fires when a shutdown begins.
    pub(crate) closing: CancellationToken,
    /// Fires when work must end without another commit.
    pub(crate) halted: CancellationToken,
    pub(super) owners: TaskTracker,
    /// Present on a database that other nodes may share.
    #[cfg(feature = "postgres")]
    pub(super) cluster: Option<Arc<super::cluster::Cluster>>,
}

impl Node {
    pub(super) fn new(registry: Registry, store: Store, clock: Clock) -> Self {
        Self {
            #[cfg(feature = "postgres")]
            cluster: store.member(registry.agent_names()).map(super::cluster::Cluster::new),
            registry,
            store,
            clock,
            trees: Trees::default(),
            feeds: Arc::default(),
            outbox_changed: Notify::new(),
            closing: CancellationToken::new(),
            halted: CancellationToken::new(),
            owners: TaskTracker::new(),
        }
    }

    pub(super) async fn close(&self) {
        self.end_work().await;
        #[cfg(feature = "postgres")]
        if let Some(cluster) = &self.cluster {
            cluster.leave().await;
        }
        self.store.close().await;
        for observer in self.registry.app.observers.clone() {
            let _ = tokio::task::spawn_blocking(move || observer.flush()).await;
        }
    }

    pub(crate) async fn end_work(&self) {
        self.closing.cancel();
        self.owners.close();
        self.owners.wait().await;
    }

    /// Takes up whatever work is unsettled.
    pub(super) async fn resume(self: &Arc<Self>) -> Result<()> {
        #[cfg(feature = "postgres")]
        if let Some(cluster) = &self.cluster {
            return cluster.join(self).await;
        }
        self.store.active_trees().await?.into_iter().for_each(|key| self.recover(key));
        Ok(())
    }

    /// A thread's feed, which hears of every commit from now on, whichever node makes it.
    pub(super) async fn follow(&self, scope: &Scope, thread: &ThreadId) -> Result<Arc<Feed>> {
        let feed = self.feeds.open(scope, thread);
        #[cfg(feature = "postgres")]
        if let Some(cluster) = &self.cluster {
            cluster.follow(&feed).await?;
        }
        Ok(feed)
    }

    /// Reads a feed's state. One that will be watched must have come from [`Node::follow`].
    pub(super) async fn join(&self, feed: Arc<Feed>) -> Result<Joining> {
        #[cfg(feature = "postgres")]
        if let Some(cluster) = &self.cluster {
            return cluster.read(feed, &self.store).await;
        }
        feed.join(&self.store).await
    }

    /// Builds a run's runtime context.
    pub(super) async fn run_env(&self, scope: &Scope, facts: RunFacts) -> Result<RunEnv> {
        let agent = self.registry.agent(&facts.agent)?;
        let mut env = RunEnv::bare(scope.clone(), facts);
        if agent.remote.is_some() {
            env.context = Arc::new(Connection::default());
        } else if let Some(build) = &agent.runtime_context {
            env.context = guard(build(env.clone())).await?;
        }
        Ok(env)
    }

    pub(super) fn announce_settled(&self, scope: &Scope, run: &RunRecord) {
        if let Some(error) = run.error.as_ref().filter(|error| error.code != ErrorCode::Cancelled) {
            tracing::warn!(agent = run.agent, thread = ?run.thread_id, run = %run.id, error = ?error.to_string(), "a run failed");
        }
        for listener in &self.registry.app.on_run_settled {
            let heard = guard(listener(RunSettled {
                scope: scope.clone(),
                agent: run.agent.clone(),
                thread_id: run.thread_id.clone(),
                parent_run_id: run.link.as_ref().map(|link| link.parent_run.clone()),
                run: run.to_wire(),
                error: run.error.clone(),
            }));
            tokio::spawn(async { heard.await.inspect_err(|error| tracing::error!(%error, "on_run_settled failed")) });
        }
    }
}

impl Error {
    pub(crate) fn shutting_down() -> Self {
        Self::new(ErrorCode::Unavailable, "The server is shutting down. Try again.")
    }

    /// A tree's owner dropped a request, because its commit failed or the owner ended.
    pub(super) fn not_stored() -> Self {
        Self::new(ErrorCode::Unavailable, "The request could not be stored. Try again.")
    }
}
