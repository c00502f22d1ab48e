//! A message's way into a transcript: it waits in a run's inbox until the next step.

use std::mem::take;

use super::{EntryBody, MessageKind, MessageRecord, Tree, entries::FIRST_QUEUED_POSITION, text::title_of};
use crate::protocol::{Message, MessageId, Part, RunId, SendInput, ThreadId, TriggerInfo, TriggerInput};

impl Tree {
    /// Puts a user's message or a parent's task in a run's inbox. The thread's first gives it a title.
    pub(super) fn post_prompt(&mut self, run: &RunId, input: SendInput) -> MessageId {
        let thread = self.runs[run].record.thread_id.clone();
        let summary = &mut self.edit_thread(&thread).summary;
        let filename = || title_of(input.files.first()?.filename.as_ref()?);
        summary.title = summary.title.take().or_else(|| title_of(&input.text)).or_else(filename);
        let mut record = self.user_message(input.message_id, input.text, MessageKind::Prompt);
        record.message.metadata = input.metadata;
        record.message.parts.retain(|part| part.as_text() != Some(""));
        record.message.parts.splice(..0, input.files.into_iter().map(|file| self.attach(&thread, file)));
        let id = record.message.id.clone();
        self.post(run, record);
        id
    }

    pub(super) fn trigger_message(&mut self, input: TriggerInput, kind: MessageKind) -> MessageRecord {
        let mut record = self.user_message(input.message_id, input.notification, kind);
        record.hidden = input.hidden.unwrap_or(true);
        record.message.trigger = Some(TriggerInfo { data: input.data });
        record
    }

    pub(super) fn user_message(&mut self, id: Option<MessageId>, text: String, kind: MessageKind) -> MessageRecord {
        let id = id.unwrap_or_else(|| self.mint("msg"));
        let message = Message { id, created_at: self.now, parts: vec![Part::Text { text }], ..Message::default() };
        MessageRecord { message, kind, ..MessageRecord::default() }
    }

    /// Stores a message in a run's inbox, until its next step.
    pub(super) fn post(&mut self, run: &RunId, mut record: MessageRecord) {
        let thread = self.runs[run].record.thread_id.clone();
        record.message.position = FIRST_QUEUED_POSITION + self.edit_thread(&thread).summary.version;
        record.message.run_id = run.clone();
        record.message.queued = true;
        self.edit_run(run).inbox.push(record);
    }

    /// Empties the inbox of a run that is ending. A reminder ends with it, or it could start runs for ever.
    pub(super) fn take_unread(&mut self, run: &RunId) -> Vec<MessageRecord> {
        take(&mut self.edit_run(run).inbox).into_iter().filter(|it| it.kind != MessageKind::Reminder).collect()
    }

    /// Moves a run's inbox into the transcript.
    pub(super) fn admit(&mut self, run: &RunId) {
        if self.runs[run].record.inbox.is_empty() {
            return;
        }
        let thread = self.runs[run].record.thread_id.clone();
        take(&mut self.edit_run(run).inbox).into_iter().for_each(|record| self.append(&thread, record));
    }

    pub(super) fn append(&mut self, thread_id: &ThreadId, mut record: MessageRecord) {
        if let Some((child, _)) = record.child() {
            self.mark_collected(&child.clone());
        }
        let thread = self.edit_thread(thread_id);
        thread.positions += 1;
        let position = thread.positions;
        if record.kind == MessageKind::Prompt && !record.withheld {
            thread.last_prompt = Some(position);
        }
        (record.message.position, record.message.queued) = (position, false);
        self.pending.entries.insert((thread_id.clone(), position, 0), EntryBody::Message(record));
    }
}
