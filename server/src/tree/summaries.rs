//! What a model reads in place of a long thread's older turns.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{MessageKind, MessageRecord, Tree};
use crate::protocol::{Message, RunId, ThreadId};

/// What a summary stands for. Its text is its message's.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Summary {
    /// The last position that it covers.
    pub(crate) through: i64,
    /// The same, of the summary before it.
    pub(crate) previous: i64,
    /// The latest user's message, if it covers that: the model still reads it word for word.
    pub(crate) prompt: Option<Message>,
    /// A line for each child thread that the covered turns started, oldest first.
    pub(crate) children: Vec<(ThreadId, String)>,
}

impl MessageRecord {
    pub(crate) fn summary(&self) -> Option<&Summary> {
        if let MessageKind::Summary(summary) = &self.kind { Some(summary) } else { None }
    }
}

impl Tree {
    pub(super) fn store_summary(&mut self, run: &RunId, text: String, summary: Box<Summary>) {
        let thread = self.runs[run].record.thread_id.clone();
        self.edit_thread(&thread).summarised = summary.through;
        let mut record = self.user_message(None, text, MessageKind::Summary(summary));
        (record.hidden, record.message.run_id) = (true, run.clone());
        self.append(&thread, record);
    }

    /// A summary of a replaced answer goes with it, and the model reads the turns that it covered again.
    pub(super) fn withdraw_summary(&mut self, thread: &ThreadId, summary: &Summary) {
        let thread = self.edit_thread(thread);
        thread.summarised = thread.summarised.min(summary.previous);
    }
}
