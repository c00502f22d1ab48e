//! The effects that run users' code and models. Each reports back to its tree's owner.

mod call;
mod compaction;
mod conversation;
mod host;
mod plan;
mod remote;
mod report;
mod step;
mod verdict;

use std::sync::Arc;

use tokio::sync::{OnceCell, mpsc, oneshot};

pub(super) use self::{call::call, plan::screen_input, remote::Connection, report::report, step::step};
use super::Node;
use crate::{
    agent::{AgentDef, RunEnv},
    protocol::{Result, RunId, ThreadId},
    tree::{ChildOutcome, Event, RunFacts, ThreadRecord, Tree, TreeKey},
};

/// Answers a caller, once what it asked for is stored.
pub(super) type Ack = Box<dyn FnOnce() + Send + Sync>;

type Apply = Box<dyn FnOnce(&mut Tree, Option<ThreadRecord>) -> Ack + Send>;

/// What an effect sends its tree's owner.
pub(super) enum Input {
    Event(Event),
    /// `apply` is handed the record of `thread`, if there is one.
    Ask {
        thread: Option<ThreadId>,
        apply: Apply,
    },
    Wait(Waiter),
    Listen(Listener),
}

/// A call that waits for any more outcomes of its foreground children.
pub(super) struct Listener {
    pub(super) call_id: String,
    pub(super) seen: usize,
    pub(super) reply: oneshot::Sender<Vec<ChildOutcome>>,
}

/// A call that waits for a child of its thread.
pub(super) struct Waiter {
    pub(super) call_id: String,
    pub(super) thread_id: ThreadId,
    pub(super) child: RunId,
    /// None means that the tree holds no such child.
    pub(super) reply: oneshot::Sender<Option<ChildOutcome>>,
}

/// What an effect needs in order to serve one run.
pub(super) struct Worker {
    pub(super) node: Arc<Node>,
    pub(super) key: TreeKey,
    pub(super) owner: mpsc::UnboundedSender<Box<Input>>,
    pub(super) run: RunFacts,
    pub(super) env: Arc<OnceCell<RunEnv>>,
}

impl Worker {
    fn agent(&self) -> Result<&Arc<AgentDef>> {
        self.node.registry.agent(&self.run.agent)
    }

    async fn env(&self) -> Result<RunEnv> {
        self.env.get_or_try_init(|| Box::pin(self.node.run_env(&self.key.scope, self.run.clone()))).await.cloned()
    }

    /// An owner that has gone will do the work again from what was stored.
    fn send(&self, input: Input) {
        let _ = self.owner.send(Box::new(input));
    }

    fn tell(&self, event: Event) {
        self.send(Input::Event(event));
    }

    /// Acts on the tree, and resolves once that is stored.
    async fn ask<T: Send + Sync + 'static>(
        &self,
        thread: Option<ThreadId>,
        act: impl FnOnce(&mut Tree, Option<ThreadRecord>) -> T + Send + 'static,
    ) -> T {
        let (reply, replied) = oneshot::channel();
        let apply: Apply = Box::new(move |tree, named| {
            let answer = act(tree, named);
            Box::new(move || drop(reply.send(answer)))
        });
        self.send(Input::Ask { thread, apply });
        answer_of(replied).await
    }
}

/// If the owner has gone, this effect is about to be dropped. An error could set the app's fallback code going instead.
async fn answer_of<T>(replied: oneshot::Receiver<T>) -> T {
    match replied.await {
        Ok(answer) => answer,
        Err(_) => std::future::pending().await,
    }
}
