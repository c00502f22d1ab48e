use std::sync::Arc;

use super::{Delegation, Host};
use crate::{
    protocol::{Result, RunId},
    tree::{Child, ChildOutcome, ChildStart},
};

/// Starts and reaches the children of the calling thread. The tool must declare each agent with
/// [`Tool::may_run`](super::Tool::may_run).
///
/// Starts are idempotent per call and `key`: a replay-safe tool that runs again re-attaches to the same children.
#[derive(Clone)]
pub struct Agents {
    host: Arc<dyn Host>,
}

impl Agents {
    pub(super) fn new(host: Arc<dyn Host>) -> Self {
        Self { host }
    }

    /// Runs a child in the foreground, which means that it is cancelled if the call ends first.
    ///
    /// A child that fails is still an outcome. The error is for one that could not start.
    pub async fn run<I, D, M>(&self, key: impl Into<String>, delegation: Delegation<I, D, M>) -> Result<ChildOutcome> {
        let child = self.host.start(ChildStart { key: key.into(), background: false, ..delegation.start? }).await?;
        self.wait(&child.run_id).await
    }

    /// Starts a child in the background, and resolves once that is stored. Its outcome will trigger this thread.
    pub async fn start<I, D, M>(&self, key: impl Into<String>, delegation: Delegation<I, D, M>) -> Result<Child> {
        self.host.start(ChildStart { key: key.into(), background: true, ..delegation.start? }).await
    }

    /// The children that this call had started before it was replayed, as they stood then.
    pub fn started(&self) -> &[Child] {
        self.host.started()
    }

    /// Every child run of this thread, oldest first.
    pub async fn children(&self) -> Result<Vec<Child>> {
        self.host.children().await
    }

    /// Waits for a child of this thread.
    pub async fn wait(&self, run: &RunId) -> Result<ChildOutcome> {
        self.host.wait(run).await
    }

    /// Waits for a background child whose outcome this call will return. When the call succeeds, the child's trigger is
    /// withdrawn in the same commit, unless the model has already seen it.
    pub async fn collect(&self, run: &RunId) -> Result<ChildOutcome> {
        let outcome = self.wait(run).await?;
        self.host.mark_collected(run);
        Ok(outcome)
    }

    /// Gives a child that has not ended a message, at its next step.
    pub async fn steer(&self, run: &RunId, text: impl Into<String>) -> Result<()> {
        self.host.steer(run.clone(), text.into()).await
    }

    /// Cancels a child of this thread, unless it has ended.
    pub async fn cancel(&self, run: &RunId) -> Result<()> {
        self.host.cancel(run.clone()).await
    }
}
