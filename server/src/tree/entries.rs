//! What is stored of a transcript. A step's calls are rows of their own, so that finishing one rewrites no other.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::Summary;
use crate::protocol::{
    Action, ActionId, Message, MessageId, Part, Result, RunId, SubagentToolData, ThreadId, ToolPart, is_default,
};

/// Messages that wait in an inbox are numbered from here, so that they sort after the transcript.
pub(super) const FIRST_QUEUED_POSITION: i64 = 1 << 40;
/// Within a position, the message has slot 0, its calls follow, and its cards start here.
pub(super) const FIRST_CARD_SLOT: i64 = 1 << 30;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Entry {
    pub(crate) thread_id: ThreadId,
    pub(crate) position: i64,
    pub(crate) slot: i64,
    pub(crate) body: EntryBody,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum EntryBody {
    Message(MessageRecord),
    Call(CallRecord),
    Card { message_id: MessageId, card: SubagentToolData },
}

impl EntryBody {
    /// Whole messages, from entries in the order of their positions and slots.
    pub(crate) fn assemble(entries: impl IntoIterator<Item = Self>) -> Vec<MessageRecord> {
        let mut records: Vec<MessageRecord> = Vec::new();
        for entry in entries {
            match (entry, records.last_mut().map(|record| &mut record.message)) {
                (Self::Message(record), _) => records.push(record),
                (Self::Call(call), Some(step)) => step.parts.push(Part::Tool(Box::new(call.part))),
                (Self::Card { card, .. }, Some(step)) => step.children.push(card),
                (_, None) => {}
            }
        }
        records
    }
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct MessageRecord {
    /// Without its tool parts and children.
    pub(crate) message: Message,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) kind: MessageKind,
    /// Browsers do not see it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) hidden: bool,
    /// The model is not shown it: it was stopped first, or a call's result carried its news.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) withheld: bool,
    /// A regeneration replaced it. Only admins see it.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) replaced: bool,
    pub(crate) replay: Option<Value>,
}

impl MessageRecord {
    pub(crate) fn is_visible(&self) -> bool {
        !self.hidden && !self.replaced
    }

    /// A child's trigger may yet be withdrawn, so it shows only once it has joined the transcript.
    pub(crate) fn shows_while_queued(&self) -> bool {
        self.is_visible() && self.child().is_none()
    }

    /// The child that it reports on, and the position of the step that started it.
    pub(super) fn child(&self) -> Option<(&RunId, i64)> {
        if let MessageKind::Notice { child, position, .. } = &self.kind { Some((child, *position)) } else { None }
    }

    /// Whether the model must answer it.
    pub(super) fn wakes(&self) -> bool {
        !matches!(self.kind, MessageKind::Notice { quiet: true, .. })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum MessageKind {
    #[default]
    Step,
    /// A user's message or a parent's task.
    Prompt,
    /// The app's trigger.
    Trigger,
    /// A background child's trigger.
    Notice { child: RunId, position: i64, quiet: bool },
    /// The runtime's own words: it sends the model back to work, or briefs a child.
    Reminder,
    /// What the model reads in place of older turns.
    Summary(Box<Summary>),
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CallRecord {
    pub(crate) run_id: RunId,
    pub(crate) message_id: MessageId,
    /// Its place among the message's parts.
    pub(crate) index: usize,
    pub(crate) part: ToolPart,
    pub(crate) stage: Stage,
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) replay_safe: bool,
    /// Its `data` still follows a child.
    #[serde(default, skip_serializing_if = "is_default")]
    pub(crate) mirroring: bool,
    /// The children that it waits for, besides its own foreground ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) awaited: Vec<RunId>,
    /// A failure's internal text.
    pub(crate) detail: Option<String>,
}

impl CallRecord {
    /// Whether it can still change, and so is loaded with its tree.
    pub(crate) fn is_live(&self) -> bool {
        self.stage != Stage::Done || self.mirroring
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    /// It waits for a person, and then runs on the server or in a browser.
    Approval {
        action: ActionId,
        client: bool,
    },
    /// It waits for a browser.
    Client {
        action: ActionId,
    },
    /// It may have begun, since this is stored first.
    Running,
    /// A browser answered, and the agent's hook has yet to see it.
    Answered(Result<Value>),
    Done,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ActionRecord {
    pub(crate) action: Action,
    /// The threads that list it among their `childActions`.
    pub(crate) ancestors: Vec<ThreadId>,
    pub(crate) claimant: Option<String>,
    pub(crate) open: bool,
}

impl ActionRecord {
    /// Whether that thread may answer it.
    pub(crate) fn is_within(&self, thread: &ThreadId) -> bool {
        self.action.thread_id == *thread || self.ancestors.contains(thread)
    }

    /// A thread's own actions and its descendants', oldest first.
    pub(crate) fn lists<'a>(open: impl IntoIterator<Item = &'a Self>, thread: &ThreadId) -> (Vec<Action>, Vec<Action>) {
        let mut listed: Vec<_> =
            open.into_iter().filter(|it| it.is_within(thread)).map(|it| it.action.clone()).collect();
        listed.sort_by(|a, b| (a.created_at, &a.action_id).cmp(&(b.created_at, &b.action_id)));
        listed.into_iter().partition(|action| action.thread_id == *thread)
    }
}
