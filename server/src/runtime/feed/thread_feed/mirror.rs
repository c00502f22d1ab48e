//! A feed whose thread may change on another node. It passes on news that is in order, and restarts after any gap.

use tokio::sync::oneshot;

use super::{Feed, Inner, source::News};
use crate::{
    protocol::{Op, ThreadId, ThreadState},
    runtime::{
        cluster::{Note, Post},
        feed::draft::Draft,
    },
    store::postgres::{NodeId, ThreadKey},
};

/// The revision of a thread that has no rows.
const DELETED: i64 = 0;

#[derive(Default)]
pub(super) struct Mirror {
    /// Every watcher has the thread as of this revision.
    pub(super) revision: i64,
    followed: bool,
    registered: bool,
    /// The node whose draft this feed is in step with, and the number of its last news.
    source: Option<(NodeId, u64)>,
    /// Since the last poll.
    asked: bool,
    heard: bool,
    /// Readers that wait for the feed to move.
    waiting: Vec<oneshot::Sender<()>>,
}

impl Feed {
    pub(crate) fn key(&self) -> &ThreadKey {
        &self.key
    }

    pub(crate) fn thread_id(&self) -> &ThreadId {
        &self.key.1
    }

    pub(crate) fn revision(&self) -> i64 {
        self.inner.lock().mirror.revision
    }

    pub(crate) fn is_followed(&self) -> bool {
        self.inner.lock().mirror.followed
    }

    /// Returns whether the database has yet to be told.
    pub(crate) fn begin_following(&self) -> bool {
        let mirror = &mut self.inner.lock().mirror;
        mirror.followed = true;
        !mirror.registered
    }

    pub(crate) fn registered(&self, revision: i64) {
        self.skip_to(revision);
        self.inner.lock().mirror.registered = true;
    }

    /// Gives up on the news of every revision up to this one.
    pub(crate) fn skip_to(&self, revision: i64) {
        let mut inner = self.inner.lock();
        if inner.mirror.revision < revision {
            self.advance(&mut inner, revision, None);
        }
    }

    /// The thread was deleted, or the database failed over to a replica that was behind.
    pub(crate) fn rewind_to(&self, revision: i64) {
        self.advance(&mut self.inner.lock(), DELETED, None);
        self.skip_to(revision);
    }

    /// Resolves once the feed has a revision and, if asked, is in step with the owner's draft.
    pub(crate) async fn caught_up(&self, revision: i64, with_draft: bool) {
        loop {
            let (wake, moved) = oneshot::channel();
            {
                let mirror = &mut self.inner.lock().mirror;
                if mirror.revision >= revision && (mirror.source.is_some() || !with_draft) {
                    return;
                }
                mirror.waiting.retain(|waiter| !waiter.is_closed());
                mirror.waiting.push(wake);
            }
            let _ = moved.await;
        }
    }

    pub(crate) fn ask_unless_in_step(&self, owner: &NodeId, post: &Post) {
        let mirror = &mut self.inner.lock().mirror;
        if mirror.source.take_if(|(source, _)| source != owner).is_some() {
            mirror.asked = false;
        }
        if mirror.source.is_none() && !std::mem::replace(&mut mirror.asked, true) {
            post.send(owner, Note::Follow(self.key.clone()));
        }
    }

    /// For each poll. A quiet owner is asked again, since its last deltas may have been lost.
    pub(crate) fn check_draft(&self, revision: i64, owner: Option<NodeId>, post: &Post) {
        let mut inner = self.inner.lock();
        let mirror = &mut inner.mirror;
        let is_live = std::mem::take(&mut mirror.heard) && mirror.source.as_ref().map(|it| &it.0) == owner.as_ref();
        mirror.asked = false;
        match owner {
            Some(owner) if !is_live => post.send(&owner, Note::Follow(self.key.clone())),
            None if mirror.revision == revision => self.drop_mirrored_draft(&mut inner),
            _ => {}
        }
    }

    pub(crate) fn hear(&self, from: &NodeId, news: News) {
        let mut inner = self.inner.lock();
        inner.mirror.heard = true;
        match news {
            News::Stored { revision, ops } => self.advance(&mut inner, revision, ops),
            // This node has the tree now, or will soon find that it has lost it.
            News::Draft { .. } | News::Quiet if inner.followers.is_some() => {}
            News::Draft { revision, number, ops } => self.hear_draft(&mut inner, from, revision, number, ops),
            News::Quiet => {
                self.drop_mirrored_draft(&mut inner);
                (inner.mirror.source, inner.mirror.asked) = (Some((from.clone(), 0)), false);
            }
        }
        inner.mirror.waiting.clear();
    }

    fn hear_draft(&self, inner: &mut Inner, from: &NodeId, revision: i64, number: u64, ops: Vec<Op>) {
        if inner.mirror.revision < revision {
            self.advance(inner, revision, None);
        }
        let is_next = inner.mirror.source.take().is_some_and(|(source, last)| source == *from && last + 1 == number);
        // An older revision's draft may be a message that watchers already have whole.
        if revision < inner.mirror.revision || !(is_next || number == 0) {
            return;
        }
        if number == 0 {
            let (held, whole) = (inner.draft.as_ref().map(|draft| &draft.message), ops.first());
            match (held, whole) {
                (Some(held), Some(Op::Message { message })) if held.id == message.id => {
                    if *held == **message {
                        (inner.mirror.source, inner.mirror.asked) = (Some((from.clone(), 0)), false);
                        return;
                    }
                }
                _ => self.drop_mirrored_draft(inner),
            }
        }
        let messages = inner.draft.take().map(|draft| draft.message).into_iter().collect();
        let mut state = ThreadState { messages, ..ThreadState::default() };
        inner.send(ops).into_iter().for_each(|op| state.apply(op));
        inner.draft = state.messages.pop().map(Draft::mirrored);
        (inner.mirror.source, inner.mirror.asked) = (Some((from.clone(), number)), false);
    }

    /// Applies the commit that made a revision. The same one again does no harm, since its ops set values.
    pub(super) fn advance(&self, inner: &mut Inner, revision: i64, ops: Option<Vec<Op>>) {
        match (revision - inner.mirror.revision, ops) {
            (..0, _) if revision != DELETED => return,
            (0 | 1, Some(ops)) => self.publish_locked(inner, ops),
            (_, ops) => {
                inner.draft.take_if(|draft| draft.mirrored);
                (inner.mirror.source, inner.mirror.asked) = (None, false);
                self.restart_locked(inner, None);
                // No watcher is left to get them, but they may end this node's own draft.
                ops.into_iter().for_each(|ops| self.publish_locked(inner, ops));
            }
        }
        inner.mirror.revision = revision;
        inner.mirror.waiting.clear();
    }

    /// Only a new snapshot can take it back, since watchers may have the stored message under the same id.
    pub(super) fn drop_mirrored_draft(&self, inner: &mut Inner) {
        inner.mirror.source = None;
        if inner.draft.take_if(|draft| draft.mirrored).is_some() {
            self.restart_locked(inner, None);
        }
    }
}
