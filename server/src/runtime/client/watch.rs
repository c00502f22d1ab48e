//! Watches: many for a socket, or one for Rust code.

use std::{collections::HashMap, sync::Arc};

use axum::extract::ws::Utf8Bytes;

use super::{Client, ThreadClient};
use crate::{
    protocol::{Error, ErrorCode, Result, ServerFrame, ThreadState, parse_own},
    runtime::feed::{Address, Outbox, Subscription, encode},
};

const MAX_WATCHES: usize = 1000;

/// One client's watches, whose frames share one bounded queue.
pub(crate) struct Watches {
    client: Client,
    outbox: Arc<Outbox>,
    /// None while its snapshot is due.
    watches: HashMap<Address, Option<Subscription>>,
}

impl Watches {
    pub(crate) fn new(client: Client) -> Self {
        Self { client, outbox: Arc::default(), watches: HashMap::new() }
    }

    /// Asks for a snapshot, and patches after it.
    pub(crate) fn watch(&mut self, address: Address) {
        if self.watches.len() >= MAX_WATCHES && !self.watches.contains_key(&address) {
            let message = format!("A socket may watch at most {MAX_WATCHES} threads.");
            return self.refuse(address, &Error::new(ErrorCode::LimitReached, message));
        }
        self.watches.insert(address.clone(), None);
        self.outbox.mark_stale(address);
    }

    pub(crate) fn unwatch(&mut self, address: &Address) {
        self.watches.remove(address);
        self.outbox.unmark(address);
    }

    pub(crate) fn push(&self, frame: &ServerFrame) {
        self.outbox.push(encode(frame));
    }

    /// Waits until [`Self::take`] has work.
    pub(crate) async fn ready(&self) {
        self.outbox.ready().await;
    }

    /// The frames that are due. It cuts at most one snapshot, so that a client which reads nothing is made few.
    pub(crate) async fn take(&mut self) -> Vec<Utf8Bytes> {
        if let Some(address) = self.outbox.next_stale() {
            Box::pin(self.snapshot(address)).await;
        }
        self.outbox.take_frames()
    }

    async fn snapshot(&mut self, address: Address) {
        let joined = self.client.agent(&address.0).thread(&address.1).join(true).await;
        self.outbox.unmark(&address);
        match joined {
            Ok(joining) => drop(self.watches.insert(address.clone(), Some(joining.watch(address, &self.outbox)))),
            Err(error) => self.refuse(address, &error),
        }
    }

    fn refuse(&mut self, address: Address, error: &Error) {
        self.watches.remove(&address);
        error.log();
        self.push(&ServerFrame::Error { agent: Some(address.0), thread_id: Some(address.1), error: error.info() });
    }
}

/// A live copy of a thread's state. One that is not polled falls behind in bounded memory, and then catches up.
pub struct Watch {
    watches: Watches,
    state: ThreadState,
}

impl ThreadClient {
    /// Follows the thread, which is empty until its first send.
    pub async fn watch(&self) -> Result<Watch> {
        let mut watch = Watch { watches: Watches::new(self.agent.client.clone()), state: ThreadState::default() };
        watch.watches.watch((self.agent.name.clone(), self.id.clone()));
        watch.changed().await?;
        Ok(watch)
    }
}

impl Watch {
    /// The state as of the last change that was awaited.
    pub fn state(&self) -> &ThreadState {
        &self.state
    }

    /// Waits for the next change. An error ends the watch.
    pub async fn changed(&mut self) -> Result<&ThreadState> {
        let mut frames = Vec::new();
        while frames.is_empty() {
            let closing = &self.watches.client.node.closing;
            closing.run_until_cancelled(self.watches.ready()).await.ok_or_else(Error::shutting_down)?;
            frames = self.watches.take().await;
        }
        for frame in frames {
            match parse_own::<ServerFrame>(&frame)? {
                ServerFrame::Snapshot { state, .. } => self.state = *state,
                ServerFrame::Patch { ops, .. } => ops.into_iter().for_each(|op| self.state.apply(op)),
                ServerFrame::Error { error, .. } => return Err(Error::new(error.code, error.message)),
                ServerFrame::Ready | ServerFrame::Pong => {}
            }
        }
        Ok(&self.state)
    }

    /// Waits until the state meets a condition, which it may already do.
    pub async fn until(&mut self, mut holds: impl FnMut(&ThreadState) -> bool) -> Result<&ThreadState> {
        while !holds(&self.state) {
            self.changed().await?;
        }
        Ok(&self.state)
    }
}
