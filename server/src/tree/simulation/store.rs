//! A model of the database: it applies changes, and answers the owner's reads.

use std::collections::BTreeMap;

use serde::{Serialize, de::DeserializeOwned};

use crate::{
    protocol::{ActionId, RunId, ThreadId},
    tree::*,
};

#[derive(Default)]
pub(super) struct Store {
    pub(super) tree: TreeRecord,
    pub(super) threads: BTreeMap<ThreadId, ThreadRecord>,
    pub(super) runs: BTreeMap<RunId, RunRecord>,
    pub(super) entries: BTreeMap<ThreadId, BTreeMap<(i64, i64), EntryBody>>,
    pub(super) actions: BTreeMap<ActionId, ActionRecord>,
}

fn through_json<T: Serialize + DeserializeOwned>(record: &T) -> T {
    serde_json::from_str(&serde_json::to_string(record).unwrap()).unwrap()
}

impl Store {
    pub(super) fn apply(&mut self, changes: Changes) {
        if changes.deleted {
            *self = Self::default();
        }
        if let Some(tree) = changes.tree {
            self.tree = tree;
        }
        assert!(changes.new_threads.iter().all(|it| !self.threads.contains_key(it.id())), "a thread was made twice");
        self.threads.extend(changes.new_threads.into_iter().chain(changes.threads).map(|it| (it.id().clone(), it)));
        self.runs.extend(changes.runs.into_iter().map(|it| (it.id.clone(), it)));
        self.actions.extend(changes.actions.into_iter().map(|it| (it.action.action_id.clone(), it)));
        for entry in changes.entries {
            let transcript = self.entries.entry(entry.thread_id.clone()).or_default();
            transcript.insert((entry.position, entry.slot), entry.body.clone());
        }
    }

    pub(super) fn load(&self, root: &ThreadId) -> Loaded {
        let is_busy = |thread: &ThreadId| self.live_runs().any(|run| run.thread_id == *thread);
        let calls = self.entries.iter().filter(|(thread, _)| is_busy(thread)).flat_map(|(thread, entries)| {
            entries.iter().filter(|(_, body)| matches!(body, EntryBody::Call(call) if call.is_live())).map(
                |(&(position, slot), body)| Entry {
                    thread_id: thread.clone(),
                    position,
                    slot,
                    body: through_json(body),
                },
            )
        });
        Loaded {
            tree: through_json(&self.tree),
            threads: self.threads.values().filter(|it| it.id() == root || is_busy(it.id())).map(through_json).collect(),
            runs: self.live_runs().map(through_json).collect(),
            calls: calls.collect(),
            actions: self.actions.values().filter(|it| it.open).map(through_json).collect(),
        }
    }

    pub(super) fn live_runs(&self) -> impl Iterator<Item = &RunRecord> {
        self.runs.values().filter(|run| !run.retired)
    }

    pub(super) fn transcript(&self, thread: &ThreadId) -> impl Iterator<Item = &EntryBody> {
        self.entries.get(thread).into_iter().flat_map(BTreeMap::values)
    }

    pub(super) fn messages(&self, thread: &ThreadId) -> impl Iterator<Item = &MessageRecord> {
        self.transcript(thread).filter_map(|body| if let EntryBody::Message(it) = body { Some(it) } else { None })
    }

    /// Those in transcripts, and those that wait in an inbox.
    pub(super) fn every_message(&self) -> impl Iterator<Item = &MessageRecord> {
        self.entries.keys().flat_map(|id| self.messages(id)).chain(self.live_runs().flat_map(|run| &run.inbox))
    }

    pub(super) fn calls(&self) -> impl Iterator<Item = &CallRecord> {
        let entries = self.entries.values().flat_map(BTreeMap::values);
        entries.filter_map(|body| if let EntryBody::Call(call) = body { Some(call) } else { None })
    }

    pub(super) fn call(&self, id: &str) -> &CallRecord {
        self.calls().find(|call| call.part.tool_call_id == id).expect("promise 1: a call was not stored")
    }
}
