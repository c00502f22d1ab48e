use std::{sync::Arc, time::Duration};

use futures_util::{StreamExt, stream::FuturesUnordered};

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
        let child = self.spawn(key, delegation).await?;
        self.host.wait(&child.run_id).await
    }

    /// Starts a child in the foreground, and resolves once that is stored. See [`Agents::outcomes_after`].
    pub async fn spawn<I, D, M>(&self, key: impl Into<String>, delegation: Delegation<I, D, M>) -> Result<Child> {
        self.host.start(ChildStart { key: key.into(), background: false, ..delegation.start? }).await
    }

    /// The outcomes of this call's foreground children after the first `seen`, in an order that a replay repeats.
    ///
    /// It waits until there is one, and is empty only when no child is left.
    pub async fn outcomes_after(&self, seen: usize) -> Vec<ChildOutcome> {
        self.host.outcomes_after(seen).await
    }

    /// Starts a child in the background, and resolves once that is stored. Its outcome will trigger this thread.
    pub async fn start<I, D, M>(&self, key: impl Into<String>, delegation: Delegation<I, D, M>) -> Result<Child> {
        self.host.start(ChildStart { key: key.into(), background: true, ..delegation.start? }).await
    }

    /// The children that this call had started before it was replayed, as they stood then.
    pub fn started(&self) -> &[Child] {
        self.host.started()
    }

    /// Child runs of this thread, oldest first: those that this run started or that have no outcome yet, and the
    /// `latest` few whatever their state. An old thread may have had thousands.
    pub async fn children(&self, latest: usize) -> Result<Vec<Child>> {
        self.host.children(latest).await
    }

    /// One child run of this thread.
    pub async fn child(&self, run: &RunId) -> Result<Child> {
        self.host.child(run).await
    }

    /// Waits for a child of this thread. While that child waits for a person, so does the call: a replay-safe one may
    /// then be dropped, and replayed after the answer. To keep a timer running, use [`Agents::wait_any`].
    pub async fn wait(&self, run: &RunId) -> Result<ChildOutcome> {
        let _awaiting = Awaiting::new(&*self.host, vec![run.clone()]);
        self.host.wait(run).await
    }

    /// Waits for the first of some children of this thread. None means that the time ran out, or that there were none.
    pub async fn wait_any(&self, runs: &[RunId], timeout: Option<Duration>) -> Result<Option<ChildOutcome>> {
        let mut waits: FuturesUnordered<_> = runs.iter().map(|run| self.host.wait(run)).collect();
        let Some(timeout) = timeout else {
            let _awaiting = Awaiting::new(&*self.host, runs.to_vec());
            return waits.next().await.transpose();
        };
        tokio::time::timeout(timeout, waits.next()).await.ok().flatten().transpose()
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

/// Tells the tree what a call waits for, for as long as it does.
struct Awaiting<'a> {
    host: &'a dyn Host,
    runs: Vec<RunId>,
}

impl<'a> Awaiting<'a> {
    fn new(host: &'a dyn Host, runs: Vec<RunId>) -> Self {
        host.set_awaiting(runs.clone(), true);
        Self { host, runs }
    }
}

impl Drop for Awaiting<'_> {
    fn drop(&mut self) {
        self.host.set_awaiting(std::mem::take(&mut self.runs), false);
    }
}
