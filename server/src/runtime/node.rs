//! What every part of one running process shares.

use std::sync::Arc;

use tokio_util::{sync::CancellationToken, task::TaskTracker};

use super::{Clock, feed::Feeds, guard::guard, trees::Trees};
use crate::{
    agent::{Registry, RunEnv, RunSettled},
    protocol::{Error, ErrorCode, Result, Scope},
    store::Store,
    tree::{RunFacts, RunRecord},
};

pub(crate) struct Node {
    pub(crate) registry: Registry,
    pub(crate) store: Store,
    pub(crate) clock: Clock,
    pub(super) trees: Trees,
    pub(super) feeds: Arc<Feeds>,
    /// Fires when a shutdown begins.
    pub(crate) closing: CancellationToken,
    /// Fires when work must end without another commit.
    pub(crate) halted: CancellationToken,
    pub(crate) owners: TaskTracker,
}

impl Node {
    pub(super) fn new(registry: Registry, store: Store, clock: Clock) -> Self {
        Self {
            registry,
            store,
            clock,
            trees: Trees::default(),
            feeds: Arc::default(),
            closing: CancellationToken::new(),
            halted: CancellationToken::new(),
            owners: TaskTracker::new(),
        }
    }

    pub(super) async fn close(&self) {
        self.end_work().await;
        self.store.close().await;
        for observer in self.registry.app.observers.iter().cloned() {
            let _ = tokio::task::spawn_blocking(move || observer.flush()).await;
        }
    }

    pub(crate) async fn end_work(&self) {
        self.closing.cancel();
        self.owners.close();
        self.owners.wait().await;
    }

    /// Builds a run's runtime context.
    pub(super) async fn run_env(&self, scope: &Scope, facts: RunFacts) -> Result<RunEnv> {
        let build = self.registry.agent(&facts.agent)?.runtime_context.as_ref();
        let mut env = RunEnv::bare(scope.clone(), facts);
        if let Some(build) = build {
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
