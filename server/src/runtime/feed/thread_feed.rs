//! One thread's feed. A snapshot is cut under the same lock that numbers patches, so nothing is doubled or missed.

#[cfg(feature = "postgres")]
mod mirror;
#[cfg(feature = "postgres")]
pub(super) mod source;

use std::{collections::HashMap, sync::Arc};

use indexmap::IndexMap;
use parking_lot::Mutex;
use tokio::sync::{Notify, futures::Notified};

use super::{Address, Feeds, Outbox, draft::Draft, encode};
use crate::{
    protocol::{MessageId, Op, Part, Result, Scope, ServerFrame, ThreadId, ThreadState},
    store::{PAGE, Store},
};

pub(crate) struct Feed {
    pub(super) feeds: Arc<Feeds>,
    key: (Scope, ThreadId),
    inner: Mutex<Inner>,
    settled: Notify,
}

#[derive(Default)]
struct Inner {
    epoch: u64,
    seq: u64,
    /// The stored state of a thread that its owner has seen from the start, which saves its first watcher a read.
    known: Option<ThreadState>,
    draft: Option<Draft>,
    /// The stored ops that each reader of the state may have missed.
    joining: HashMap<u64, Vec<Op>>,
    watchers: IndexMap<u64, (Address, Arc<Outbox>)>,
    last_ticket: u64,
    #[cfg(feature = "postgres")]
    mirror: mirror::Mirror,
    /// Present while this node holds the thread under a lease.
    #[cfg(feature = "postgres")]
    followers: Option<Box<source::Followers>>,
}

impl Inner {
    fn send(&mut self, ops: Vec<Op>) -> Vec<Op> {
        if ops.is_empty() || self.watchers.is_empty() {
            return ops;
        }
        self.seq += 1;
        let frame = ServerFrame::Patch { epoch: self.epoch, seq: self.seq, ops };
        let text = encode(&frame);
        self.watchers.retain(|_, (address, outbox)| {
            let keeps_up = !outbox.is_full();
            if keeps_up {
                outbox.push(text.clone())
            } else {
                outbox.mark_stale(address.clone())
            }
            keeps_up
        });
        if let ServerFrame::Patch { ops, .. } = frame { ops } else { Vec::new() }
    }

    fn send_draft(&mut self, ops: Vec<Op>) {
        #[cfg(feature = "postgres")]
        self.relay_draft(&ops);
        self.send(ops);
    }

    fn flush_draft(&mut self) {
        let unsent = self.draft.as_mut().map(Draft::unsent).unwrap_or_default();
        self.send_draft(unsent);
    }

    /// A reader's state, with what it missed and the draft. None if the feed restarted meanwhile.
    fn complete(&mut self, ticket: u64, mut state: ThreadState) -> Option<ThreadState> {
        self.joining.remove(&ticket)?.into_iter().for_each(|op| state.apply(op));
        self.flush_draft();
        // The read may be a moment ahead of the feed, and already hold the finished step.
        let is_stored = |draft: &&Draft| state.messages.iter().rev().any(|it| it.id == draft.message.id);
        if let Some(draft) = self.draft.as_ref().filter(|draft| draft.is_shown() && !is_stored(draft)) {
            state.apply(Op::Message { message: Box::new(draft.message.clone()) });
        }
        Some(state)
    }
}

impl Feed {
    pub(super) fn new(feeds: Arc<Feeds>, scope: Scope, thread: ThreadId) -> Self {
        let inner = Mutex::new(Inner { epoch: feeds.next_epoch(), ..Inner::default() });
        Self { feeds, key: (scope, thread), inner, settled: Notify::new() }
    }

    /// Sends ops that have been stored.
    pub(crate) fn publish(&self, ops: Vec<Op>) {
        self.publish_locked(&mut self.inner.lock(), ops);
    }

    fn publish_locked(&self, inner: &mut Inner, ops: Vec<Op>) {
        let settles = ops.iter().any(|op| matches!(op, Op::Run { run } if run.status.is_settled()));
        inner.draft.take_if(|draft| {
            ops.iter().any(|op| match op {
                Op::Message { message } => message.id == draft.message.id,
                Op::Remove { message_id } => *message_id == draft.message.id,
                _ => false,
            })
        });
        let ops = inner.send(ops);
        inner.joining.values_mut().for_each(|missed| missed.extend(ops.iter().cloned()));
        if let Some(known) = &mut inner.known {
            ops.into_iter().for_each(|op| known.apply(op));
        }
        inner.known.take_if(|known| known.messages.len().max(known.runs.len()) > PAGE);
        if settles {
            self.settled.notify_waiters();
        }
    }

    /// The thread now exists, so whoever watched its id must be authorized for it.
    pub(crate) fn created(&self) {
        self.restart_locked(&mut self.inner.lock(), Some(ThreadState::default()));
    }

    /// Makes every watcher take a new snapshot from the store.
    pub(crate) fn restart(&self) {
        self.restart_locked(&mut self.inner.lock(), None);
    }

    fn restart_locked(&self, inner: &mut Inner, known: Option<ThreadState>) {
        (inner.epoch, inner.seq, inner.known) = (self.feeds.next_epoch(), 0, known);
        inner.joining.clear();
        inner.watchers.drain(..).for_each(|(_, (address, outbox))| outbox.mark_stale(address));
        self.settled.notify_waiters();
    }

    /// The owner has let go. A draft that it leaves behind was never stored.
    pub(crate) fn disown(&self) {
        let mut inner = self.inner.lock();
        inner.known = None;
        let removal = inner
            .draft
            .take_if(|draft| !draft.mirrored)
            .filter(Draft::is_shown)
            .map(|draft| Op::Remove { message_id: draft.message.id });
        inner.send(removal.into_iter().collect());
    }

    /// Resolves once a run may have settled since this was called.
    pub(crate) fn settlement(&self) -> Notified<'_> {
        self.settled.notified()
    }

    pub(super) fn set_draft(&self, draft: Draft) {
        self.inner.lock().draft = Some(draft);
    }

    /// Sends watchers what has been written since they were last sent any.
    pub(super) fn flush_draft(&self) {
        self.inner.lock().flush_draft();
    }

    pub(super) fn edit_draft(&self, id: &MessageId, edit: impl FnOnce(&mut Draft) -> Vec<Op>) {
        let mut inner = self.inner.lock();
        if let Some(ops) = inner.draft.as_mut().filter(|draft| draft.message.id == *id && !draft.sealed).map(edit) {
            inner.send_draft(ops);
        }
    }

    /// Ends a step's draft, and returns what it holds.
    pub(crate) fn seal(&self, id: &MessageId) -> Vec<Part> {
        let mut parts = Vec::new();
        self.edit_draft(id, |draft| {
            draft.sealed = true;
            parts.clone_from(&draft.message.parts);
            draft.unsent()
        });
        parts
    }

    /// Reads the stored state, keeping whatever is published from now on.
    pub(crate) async fn join(self: Arc<Self>, store: &Store) -> Result<Joining> {
        let (ticket, known) = {
            let mut inner = self.inner.lock();
            inner.last_ticket += 1;
            let ticket = inner.last_ticket;
            inner.joining.insert(ticket, Vec::new());
            (ticket, inner.known.clone().filter(|known| known.thread.is_some()))
        };
        let subscription = Subscription { feed: self, ticket };
        let (scope, thread) = &subscription.feed.key;
        let state = match known {
            Some(known) => known,
            None => store.state(scope, thread, None).await?,
        };
        Ok(Joining { state, subscription })
    }
}

impl Drop for Feed {
    fn drop(&mut self) {
        self.feeds.forget(&self.key);
    }
}

/// A state that has been read, for its reader to authorize.
pub(crate) struct Joining {
    pub(crate) state: ThreadState,
    subscription: Subscription,
}

impl Joining {
    /// The current state. None means that the feed restarted, and it must be read again.
    pub(crate) fn into_state(self) -> Option<ThreadState> {
        let Subscription { feed, ticket } = &self.subscription;
        feed.inner.lock().complete(*ticket, self.state)
    }

    /// Sends a snapshot, and patches from then on.
    pub(crate) fn watch(self, address: Address, outbox: &Arc<Outbox>) -> Subscription {
        let Self { state, subscription } = self;
        let mut inner = subscription.feed.inner.lock();
        match inner.complete(subscription.ticket, state) {
            None => outbox.mark_stale(address),
            Some(state) => {
                let (agent, thread_id) = address.clone();
                let (epoch, seq) = (inner.epoch, inner.seq);
                outbox.push(encode(&ServerFrame::Snapshot { agent, thread_id, epoch, seq, state: Box::new(state) }));
                inner.known = None;
                inner.watchers.insert(subscription.ticket, (address, outbox.clone()));
            }
        }
        drop(inner);
        subscription
    }
}

/// Dropping it ends the watch.
pub(crate) struct Subscription {
    feed: Arc<Feed>,
    ticket: u64,
}

impl Drop for Subscription {
    fn drop(&mut self) {
        let mut inner = self.feed.inner.lock();
        inner.joining.remove(&self.ticket);
        inner.watchers.swap_remove(&self.ticket);
    }
}
