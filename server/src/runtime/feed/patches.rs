//! What a commit means to each thread's watchers.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::Feed;
use crate::{
    protocol::{Op, Part, ThreadId},
    tree::{ActionRecord, Changes, EntryBody, Tree},
};

/// One patch for each changed thread that has a feed. Every op sets a value, so applying one twice does no harm.
pub(crate) fn patches(
    changes: Changes,
    tree: &Tree,
    feed_of: impl Fn(&ThreadId) -> Option<Arc<Feed>>,
) -> impl Iterator<Item = (Arc<Feed>, Vec<Op>)> {
    let mut patches = Patches { by_thread: IndexMap::new(), feed_of };
    for entry in &changes.entries {
        patches.add(&entry.thread_id, || entry_op(&entry.body));
    }
    for run in &changes.runs {
        let queued = || run.queued_messages().map(|message| Op::Message { message: Box::new(message.clone()) });
        patches.add(&run.thread_id, || queued().chain([Op::Run { run: Box::new(run.to_wire()) }]));
    }
    for thread in listing_actions(&changes) {
        patches.add(thread, || {
            let (pending_actions, child_actions) = ActionRecord::lists(tree.open_actions(), thread);
            [Op::Actions { pending_actions, child_actions }]
        });
    }
    for thread in changes.new_threads.into_iter().chain(changes.threads) {
        patches.add(&thread.id().clone(), || [Op::Thread { thread: Box::new(thread.summary) }]);
    }
    patches.by_thread.into_values().flatten()
}

/// Every thread that [`patches`] may have a patch for.
#[cfg(feature = "postgres")]
pub(crate) fn changed_threads(changes: &Changes) -> Vec<ThreadId> {
    let ids = (changes.entries.iter().map(|entry| &entry.thread_id))
        .chain(changes.runs.iter().map(|run| &run.thread_id))
        .chain(listing_actions(changes))
        .chain(changes.new_threads.iter().chain(&changes.threads).map(|thread| thread.id()));
    ids.collect::<IndexSet<_>>().into_iter().cloned().collect()
}

fn listing_actions(changes: &Changes) -> IndexSet<&ThreadId> {
    changes.actions.iter().flat_map(|it| it.ancestors.iter().chain([&it.action.thread_id])).collect()
}

type Patch = (Arc<Feed>, Vec<Op>);

struct Patches<F> {
    by_thread: IndexMap<ThreadId, Option<Patch>>,
    feed_of: F,
}

impl<F: Fn(&ThreadId) -> Option<Arc<Feed>>> Patches<F> {
    fn add<Ops: IntoIterator<Item = Op>>(&mut self, thread: &ThreadId, make: impl FnOnce() -> Ops) {
        let patch = self.by_thread.entry(thread.clone()).or_insert_with(|| Some(((self.feed_of)(thread)?, Vec::new())));
        if let Some((_, ops)) = patch {
            ops.extend(make());
        }
    }
}

fn entry_op(entry: &EntryBody) -> Option<Op> {
    Some(match entry {
        EntryBody::Message(record) if record.hidden => return None,
        EntryBody::Message(record) if record.replaced => Op::Remove { message_id: record.message.id.clone() },
        EntryBody::Message(record) => Op::Message { message: Box::new(record.message.clone()) },
        EntryBody::Call(call) => Op::Part {
            message_id: call.message_id.clone(),
            index: call.index,
            part: Part::Tool(Box::new(call.part.clone())),
        },
        EntryBody::Card { message_id, card } => {
            Op::Child { message_id: message_id.clone(), child: Box::new(card.clone()) }
        }
    })
}
