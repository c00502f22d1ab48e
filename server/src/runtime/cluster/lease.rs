//! An owner's hold on its tree. Everything that it stores or acknowledges goes through here.

use std::{collections::HashMap, mem::take, sync::Arc};

use tokio_util::sync::CancellationToken;

use super::{Cluster, Note};
use crate::{
    protocol::{Error, ErrorCode, Result, ThreadId},
    runtime::{
        feed::{Feeds, Source, changed_threads},
        live_threads::LiveThreads,
    },
    store::{
        Store,
        postgres::{Fence, NodeId, Stamp, Taken, Token},
    },
    tree::{Changes, Reply, Tree, TreeKey},
};

pub(crate) struct Lease {
    cluster: Arc<Cluster>,
    feeds: Arc<Feeds>,
    key: TreeKey,
    token: Token,
    /// Fires once the lease is known to be lost.
    lost: CancellationToken,
    commits: i64,
    /// To store with the next commit.
    answers: Vec<Answer>,
    /// From the last commit, until it is published.
    stamps: Vec<(ThreadId, Stamp)>,
    /// The feeds of the threads that the tree holds.
    sources: HashMap<ThreadId, Source>,
}

struct Answer {
    id: String,
    sender: NodeId,
    reply: Result<Reply>,
}

impl Lease {
    pub(super) fn new(
        cluster: Arc<Cluster>,
        feeds: Arc<Feeds>,
        key: TreeKey,
        token: Token,
        lost: CancellationToken,
    ) -> Self {
        Self {
            cluster,
            feeds,
            key,
            token,
            lost,
            commits: 0,
            answers: Vec::new(),
            stamps: Vec::new(),
            sources: HashMap::new(),
        }
    }

    /// Spares effects whose results the fence would refuse.
    pub(crate) fn check(&self) -> Result<()> {
        if self.lost.is_cancelled() {
            Err(Error::new(ErrorCode::Unavailable, "The tree's lease was lost."))
        } else {
            Ok(())
        }
    }

    /// What other nodes have asked of the tree. They ask again, so a failure here costs only time.
    pub(crate) async fn requests(&self) -> Vec<Taken> {
        let taken = self.cluster.member.take(&self.key, self.token).await;
        let mut taken =
            taken.inspect_err(|error| tracing::warn!(%error, "could not read requests")).unwrap_or_default();
        taken.retain(|request| self.answers.iter().all(|answer| answer.id != request.id));
        taken
    }

    pub(crate) fn answer(&mut self, id: String, sender: NodeId, reply: Result<Reply>) {
        self.answers.push(Answer { id, sender, reply });
    }

    pub(crate) fn has_answers(&self) -> bool {
        !self.answers.is_empty()
    }

    /// Stores changes and answers, unless the lease has been lost.
    pub(crate) async fn commit(&mut self, store: &Store, changes: &Changes) -> Result<()> {
        let member = &self.cluster.member;
        let threads = if changes.deleted { store.thread_ids(&self.key).await? } else { changed_threads(changes) };
        let reply = |answer: &Answer| Ok((answer.id.clone(), serde_json::to_string(&answer.reply)?));
        let fence = Fence {
            token: self.token,
            number: self.commits + 1,
            threads: threads.iter().map(|id| (self.key.scope.clone(), id.clone())).collect(),
            deletes: changes.deleted,
            replies: self.answers.iter().map(reply).collect::<Result<_>>()?,
        };
        let stamps = member.commit(&self.key, changes, fence).await?;
        self.commits += 1;
        self.stamps = threads.into_iter().zip(stamps).collect();
        Ok(())
    }

    /// Tells watchers and senders on every node of the last commit.
    pub(crate) fn publish(&mut self, changes: Changes, live: &mut LiveThreads, tree: &Tree) {
        let stamps = take(&mut self.stamps);
        stamps.iter().for_each(|(id, _)| _ = self.source(id));
        let created: Vec<_> = changes.new_threads.iter().map(|thread| thread.id().clone()).collect();
        let mut patches = HashMap::new();
        live.publish(changes, tree, |feed, ops| _ = patches.insert(feed.thread_id().clone(), ops));
        // Whoever watched a thread before it existed, or until it was deleted, takes a new snapshot.
        created.iter().for_each(|id| _ = patches.remove(id));
        for (id, stamp) in stamps {
            // If the lease has gone since the commit, the revision is a later one's.
            let ops = patches.remove(&id).filter(|_| stamp.token == Some(self.token));
            self.source(&id).publish(stamp, ops);
        }
        self.sources.retain(|id, _| tree.thread(id).is_some());
        for Answer { id, sender, reply } in take(&mut self.answers) {
            self.cluster.post.send(&sender, Note::Reply { id, reply });
        }
    }

    /// A step that resumes may begin before any commit has said who watches its thread.
    pub(crate) async fn before_step(&mut self, id: &ThreadId) -> Result<()> {
        if !self.sources.contains_key(id) {
            let stamp = self.cluster.member.stamp(&(self.key.scope.clone(), id.clone())).await?;
            self.source(id).resume(stamp);
        }
        Ok(())
    }

    fn source(&mut self, id: &ThreadId) -> &Source {
        let open = || Source::new(self.feeds.open(&self.key.scope, id), self.cluster.post.clone());
        self.sources.entry(id.clone()).or_insert_with(open)
    }
}
