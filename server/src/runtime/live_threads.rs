//! What an owner keeps of its threads besides the tree: their feeds, and their transcripts for the next step.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use super::{
    Node,
    feed::{DraftWriter, Feed, patches},
};
use crate::{
    protocol::{Error, Op, Result, Scope, ThreadId},
    tree::{Changes, Entry, Seal, StepJob, Tree, TreeKey},
};

/// Settled threads are kept until there are this many, since their watchers tend to come soon.
const KEPT: usize = 32;

pub(super) struct LiveThreads {
    node: Arc<Node>,
    scope: Scope,
    threads: HashMap<ThreadId, LiveThread>,
    trim_at: usize,
    /// The threads that the commit under way deletes. Under a lease, the lease tells their watchers.
    deleting: Vec<ThreadId>,
}

struct LiveThread {
    feed: Arc<Feed>,
    /// `transcript` is whole from this position on.
    reads_from: i64,
    /// By position and slot.
    transcript: BTreeMap<(i64, i64), Arc<Entry>>,
}

impl Drop for LiveThread {
    fn drop(&mut self) {
        self.feed.disown();
    }
}

impl LiveThreads {
    pub(super) fn new(node: Arc<Node>, scope: Scope) -> Self {
        Self { node, scope, threads: HashMap::new(), trim_at: KEPT, deleting: Vec::new() }
    }

    pub(super) fn seal(&self) -> Seal {
        let (feeds, scope) = (self.node.feeds.clone(), self.scope.clone());
        Box::new(move |thread, message| feeds.find(&scope, thread).map(|feed| feed.seal(message)).unwrap_or_default())
    }

    /// Reads whose watchers a deletion concerns, since the tree cannot name its settled threads.
    pub(super) async fn before_deletion(&mut self, key: &TreeKey) -> Result<()> {
        self.deleting = self.node.store.thread_ids(key).await?;
        Ok(())
    }

    /// Tells watchers of changes that have been stored.
    pub(super) fn publish(&mut self, changes: Changes, tree: &Tree, mut send: impl FnMut(&Feed, Vec<Op>)) {
        let feeds = &self.node.feeds;
        if changes.deleted {
            self.threads.clear();
            return self.deleting.drain(..).filter_map(|id| feeds.find(&self.scope, &id)).for_each(|it| it.restart());
        }
        for thread in &changes.new_threads {
            let feed = feeds.open(&self.scope, thread.id());
            feed.created();
            self.threads.insert(thread.id().clone(), LiveThread { feed, reads_from: 0, transcript: BTreeMap::new() });
        }
        for entry in &changes.entries {
            if let Some(thread) = self.threads.get_mut(&entry.thread_id) {
                thread.transcript.insert((entry.position, entry.slot), entry.clone());
            }
        }
        // A child that has answered seldom steps again, and its parent holds the same text.
        for run in changes.runs.iter().filter(|run| run.link.is_some() && run.status.is_settled()) {
            if let Some(thread) = self.threads.get_mut(&run.thread_id) {
                (thread.reads_from, thread.transcript) = (i64::MAX, BTreeMap::new());
            }
        }
        for (feed, ops) in patches(changes, tree, |thread| feeds.find(&self.scope, thread)) {
            send(&feed, ops);
        }
        if self.threads.len() > self.trim_at {
            self.threads.retain(|id, _| tree.thread(id).is_some());
            self.trim_at = KEPT + self.threads.len() * 2;
        }
    }

    /// The transcript that a step is shown, and where it writes.
    pub(super) async fn begin_step(&mut self, job: &StepJob) -> Result<(Vec<Arc<Entry>>, DraftWriter)> {
        let id = &job.run.thread_id;
        if self.threads.get(id).is_none_or(|thread| thread.reads_from > job.reads_from) {
            let entries = self.node.store.entries(&self.scope, id, job.reads_from..i64::MAX).await?;
            let transcript = entries.into_iter().map(|it| ((it.position, it.slot), Arc::new(it))).collect();
            let opened = || LiveThread {
                feed: self.node.feeds.open(&self.scope, id),
                reads_from: 0,
                transcript: BTreeMap::new(),
            };
            self.threads.entry(id.clone()).or_insert_with(opened).transcript = transcript;
        }
        let thread = self.threads.get_mut(id).ok_or_else(Error::thread_not_found)?;
        (thread.reads_from, thread.transcript) = (job.reads_from, thread.transcript.split_off(&(job.reads_from, 0)));
        Ok((thread.transcript.values().cloned().collect(), DraftWriter::begin(thread.feed.clone(), job.draft.clone())))
    }
}
