//! A feed on its owner's node, which also tells the nodes that follow it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Feed, Inner};
use crate::{
    protocol::Op,
    runtime::cluster::{Note, Post},
    store::postgres::{NodeId, Stamp, ThreadKey},
};

/// What an owner tells a follower of one thread.
#[derive(Serialize, Deserialize)]
pub(crate) enum News {
    /// The commit that made a revision. Without ops, watchers take a new snapshot.
    Stored { revision: i64, ops: Option<Vec<Op>> },
    /// Number 0 is the whole draft, or no ops if there is none. Each later number changes it.
    Draft { revision: i64, number: u64, ops: Vec<Op> },
    /// The sender is not working on the thread.
    Quiet,
}

pub(super) struct Followers {
    key: ThreadKey,
    post: Post,
    nodes: Vec<Follower>,
}

struct Follower {
    node: NodeId,
    /// The number of the last news of the draft.
    number: u64,
    /// It asked since the last commit, which may have read the watchers too early to find it.
    just_asked: bool,
}

impl Followers {
    fn send(&self, node: &NodeId, news: News) {
        self.post.send(node, Note::News(self.key.clone(), news));
    }
}

impl Inner {
    pub(super) fn relay_draft(&mut self, ops: &[Op]) {
        let Some(Followers { key, post, nodes }) = self.followers.as_deref_mut().filter(|_| !ops.is_empty()) else {
            return;
        };
        for Follower { node, number, .. } in nodes {
            *number += 1;
            let news = News::Draft { revision: self.mirror.revision, number: *number, ops: ops.to_vec() };
            post.send(node, Note::News(key.clone(), news));
        }
    }

    /// Sends the whole draft, and its deltas from then on.
    fn add_follower(&mut self, node: NodeId, just_asked: bool) {
        self.flush_draft();
        let Some(followers) = &mut self.followers else { return };
        let draft = self.draft.iter().filter(|draft| draft.is_shown());
        let ops = draft.map(|draft| Op::Message { message: Box::new(draft.message.clone()) }).collect();
        followers.send(&node, News::Draft { revision: self.mirror.revision, number: 0, ops });
        followers.nodes.retain(|follower| follower.node != node);
        followers.nodes.push(Follower { node, number: 0, just_asked });
    }

    /// Drops the followers that no longer watch, and returns the watchers that do not yet follow.
    fn compare_followers(&mut self, mut watchers: Vec<NodeId>) -> Vec<NodeId> {
        let Some(Followers { post, nodes, .. }) = self.followers.as_deref_mut() else { return Vec::new() };
        nodes.retain_mut(|follower| std::mem::take(&mut follower.just_asked) || watchers.contains(&follower.node));
        watchers.retain(|node| *node != post.from && nodes.iter().all(|follower| follower.node != *node));
        watchers
    }
}

impl Feed {
    /// Takes a follower, if this node is the thread's source.
    pub(crate) fn greet(&self, node: &NodeId) -> bool {
        let mut inner = self.inner.lock();
        inner.add_follower(node.clone(), true);
        inner.followers.is_some()
    }

    pub(crate) fn dismiss(&self, node: &NodeId) {
        if let Some(followers) = &mut self.inner.lock().followers {
            followers.nodes.retain(|follower| follower.node != *node);
        }
    }
}

/// An owner's hold on a feed.
pub(crate) struct Source(Arc<Feed>);

impl Source {
    pub(crate) fn new(feed: Arc<Feed>, post: Post) -> Self {
        let mut inner = feed.inner.lock();
        feed.drop_mirrored_draft(&mut inner);
        inner.followers = Some(Box::new(Followers { key: feed.key.clone(), post, nodes: Vec::new() }));
        drop(inner);
        Self(feed)
    }

    /// Sends a commit to watchers here and elsewhere.
    pub(crate) fn publish(&self, Stamp { revision, watchers, .. }: Stamp, ops: Option<Vec<Op>>) {
        let mut inner = self.0.inner.lock();
        let new = inner.compare_followers(watchers);
        if let Some(followers) = &inner.followers {
            for node in followers.nodes.iter().map(|follower| &follower.node).chain(&new) {
                followers.send(node, News::Stored { revision, ops: ops.clone() });
            }
        }
        self.0.advance(&mut inner, revision, ops);
        new.into_iter().for_each(|node| inner.add_follower(node, false));
    }

    /// Takes up a thread that has not changed under this lease.
    pub(crate) fn resume(&self, Stamp { revision, watchers, .. }: Stamp) {
        self.0.skip_to(revision);
        let mut inner = self.0.inner.lock();
        inner.compare_followers(watchers).into_iter().for_each(|node| inner.add_follower(node, false));
    }
}

impl Drop for Source {
    /// A draft that is left may or may not have been stored, so only a new snapshot can take it back.
    fn drop(&mut self) {
        let mut inner = self.0.inner.lock();
        let followers = inner.followers.take();
        if inner.draft.take_if(|draft| !draft.mirrored).is_some_and(|draft| draft.is_shown()) {
            self.0.restart_locked(&mut inner, None);
            followers.inspect(|all| all.nodes.iter().for_each(|follower| all.send(&follower.node, News::Quiet)));
        }
    }
}
