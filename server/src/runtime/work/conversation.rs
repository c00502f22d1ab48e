//! What a model is shown of a thread, and a child of its parent's.

use std::sync::Arc;

use super::Worker;
use crate::{
    model::{
        Turn, summary,
        transcript::{self, Said},
    },
    protocol::{Part, Result, ThreadId},
    tree::{Entry, EntryBody, MessageKind, MessageRecord},
};

/// A thread's entries, from its last summary on.
pub(super) struct Conversation {
    entries: Vec<Arc<Entry>>,
    /// Made by this step, so not among the entries.
    pub(super) summary: Option<MessageRecord>,
}

impl Conversation {
    pub(super) fn new(entries: Vec<Arc<Entry>>) -> Self {
        Self { entries, summary: None }
    }

    /// What the model is shown.
    pub(super) fn in_view(&self) -> Vec<Said<'_>> {
        let mut all: Vec<Said<'_>> = Vec::new();
        for entry in &self.entries {
            match (&entry.body, all.last_mut()) {
                (EntryBody::Message(record), _) => all.push(record.into()),
                (EntryBody::Call(call), Some(step)) => step.calls.push(&call.part),
                _ => {}
            }
        }
        all.extend(self.summary.iter().map(Said::from));
        transcript::in_view(all)
    }

    /// The same as whole messages, with their cards.
    pub(super) fn records(&self) -> Vec<MessageRecord> {
        let mut records = EntryBody::assemble(self.entries.iter().map(|entry| entry.body.clone()));
        records.extend(self.summary.clone());
        let in_view = transcript::in_view(records.into_iter().map(Said::from).collect());
        in_view.into_iter().map(|said| said.record.into_owned()).collect()
    }

    /// Leaves out the files of earlier runs that never got an answer, which may be what the provider refuses.
    pub(super) fn drop_unanswered_files(&mut self, worker: &Worker) -> bool {
        let records = self.records();
        let answered = |run| records.iter().any(|it| it.kind == MessageKind::Step && it.message.run_id == run);
        let mut dropped = false;
        for entry in &mut self.entries {
            let EntryBody::Message(MessageRecord { message, .. }) = &entry.body else { continue };
            if message.files().next().is_none()
                || message.run_id == worker.run.run_id
                || answered(message.run_id.clone())
            {
                continue;
            }
            if let EntryBody::Message(record) = &mut Arc::make_mut(entry).body {
                record.message.parts.retain(|part| !matches!(part, Part::File(_)));
                record.message.parts.push(Part::Text { text: "\n[The attached files could not be read.]".into() });
                dropped = true;
            }
        }
        dropped
    }
}

impl Worker {
    pub(super) async fn turns(&self, in_view: Vec<Said<'_>>) -> Result<Vec<Turn>> {
        let mut turns = Vec::with_capacity(in_view.len());
        for said in in_view {
            let mut files = Vec::new();
            for file in said.record.message.files() {
                files.push(self.node.read_file(&self.key, file).await?);
            }
            turns.push(transcript::turn(&said, files));
        }
        Ok(turns)
    }

    /// What the model read before the step that made a call, less what that child has been handed already.
    pub(super) async fn briefing(&self, child: Option<&ThreadId>, call_id: &str) -> Result<Option<(String, i64)>> {
        let (store, scope, id) = (&self.node.store, &self.key.scope, &self.run.thread_id);
        let summarised = store.thread(scope, id).await?.map_or(0, |thread| thread.summarised);
        let briefed = match child {
            Some(child) => store.thread(scope, child).await?.map_or(0, |thread| thread.briefed),
            None => 0,
        };
        let entries = store.entries(scope, id, summarised.max(briefed) + 1..i64::MAX).await?;
        let mut records = EntryBody::assemble(entries.into_iter().map(|entry| entry.body));
        records.retain(|record| match record.summary() {
            Some(summary) => summary.through > briefed,
            None => record.message.tool_parts().all(|call| call.tool_call_id != call_id),
        });
        let through = records.iter().filter(|it| it.summary().is_none()).map(|it| it.message.position).max();
        let turns = transcript::turns(records);
        Ok((!turns.is_empty()).then(|| (summary::briefing(&turns), through.unwrap_or(summarised))))
    }
}
