//! Everything that can happen to a tree.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    ActionRecord, Caller, Ceiling, Entry, Limits, MessageRecord, Report, RunRecord, Summary, ThreadRecord, TreeRecord,
    Verdict,
};
use crate::protocol::{
    ActionId, DeliveryMessage, Error, JsonObject, MessageId, Millis, Part, Result, RunId, SendInput, Stop, Target,
    ThreadId, ThreadSummary, TriggerInput, Usage, Visibility,
};

/// A tree's unsettled rows, as stored.
#[derive(Clone, Debug, Default)]
pub(crate) struct Loaded {
    pub(crate) tree: TreeRecord,
    pub(crate) threads: Vec<ThreadRecord>,
    pub(crate) runs: Vec<RunRecord>,
    pub(crate) calls: Vec<Entry>,
    pub(crate) actions: Vec<ActionRecord>,
}

/// A client's request, already authorized and validated.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) thread_id: ThreadId,
    pub(crate) agent: String,
    pub(crate) user: Option<String>,
    pub(crate) order: Order,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Order {
    /// `create` is set when the sender was authorized for a thread that did not exist.
    Send {
        input: SendInput,
        start: Start,
        create: bool,
    },
    Trigger {
        input: TriggerInput,
        start: Start,
    },
    Regenerate {
        start: Start,
    },
    Stop(Stop),
    Answer {
        action_id: ActionId,
        answer: Resolution,
    },
    Claim {
        action_id: ActionId,
        claimant: String,
    },
    Rename {
        title: String,
    },
    Delete,
    /// Deletes the tree, unless it is in use or has changed since this time.
    Expire {
        before: Millis,
    },
}

impl Order {
    /// The id that makes it idempotent.
    pub(crate) fn message_id(&self) -> Option<&MessageId> {
        match self {
            Self::Send { input, .. } => input.message_id.as_ref(),
            Self::Trigger { input, .. } => input.message_id.as_ref(),
            _ => None,
        }
    }
}

/// What a run needs, should the request start one.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Start {
    pub(crate) caller: Arc<Caller>,
    pub(crate) limits: Limits,
    pub(crate) ceiling: Ceiling,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Resolution {
    Approve { edited_input: Option<Value> },
    Deny { reason: Option<String> },
    Output(Result<Value>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Reply {
    Accepted(RunId),
    Stopped(Vec<RunId>),
    Renamed(Box<ThreadSummary>),
    Done,
}

impl Reply {
    /// For a reply that does not suit its order.
    pub(crate) fn unexpected(&self) -> Error {
        Error::private(format!("the tree replied {self:?}"))
    }
}

/// The settled rows that an input names, read for it because the tree does not hold them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Named {
    /// The thread with that id, in any tree of the scope.
    pub(crate) thread: Option<ThreadRecord>,
    /// The run of an earlier message with the request's id.
    pub(crate) receipt: Option<RunId>,
    /// The messages after the thread's last prompt.
    pub(crate) tail: Vec<MessageRecord>,
}

/// What an effect reports back. One from work that has since been cancelled is ignored.
#[derive(Clone, Debug)]
pub(crate) enum Event {
    /// A step asks for budget before an attempt.
    Reserve {
        step: StepId,
        want: Want,
    },
    /// An attempt failed, and another may follow.
    AttemptFailed {
        step: StepId,
        attempt: Attempt,
    },
    /// A request for a summary, or for a part of one, was answered.
    SummaryAttempted {
        step: StepId,
        attempt: Attempt,
    },
    /// The step has summarised its thread's older turns, and goes on.
    Summarised {
        step: StepId,
        text: String,
        summary: Box<Summary>,
    },
    StepFinished {
        step: StepId,
        attempt: Attempt,
        reply: Box<StepReply>,
    },
    StepFailed {
        step: StepId,
        error: Error,
    },
    Progress {
        call_id: String,
        data: Value,
    },
    /// `collected` names background children whose outcomes the result carries.
    CallFinished {
        call_id: String,
        result: Result<Value>,
        collected: Vec<RunId>,
    },
    /// The parent's hook and callback have seen a child's outcome.
    Reported {
        run_id: RunId,
        report: Report,
        trigger: Option<Box<TriggerInput>>,
        deliveries: Vec<(Target, DeliveryMessage)>,
    },
    /// A deadline may have passed.
    Tick,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StepId {
    pub(crate) run_id: RunId,
    pub(crate) message_id: MessageId,
}

/// The size of a request, and the price of each token.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Want {
    pub(crate) input_tokens: u64,
    pub(crate) output_tokens: u64,
    pub(crate) price: Option<(f64, f64)>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Attempt {
    pub(crate) model: String,
    pub(crate) provider: Option<&'static str>,
    pub(crate) started_at: Option<Millis>,
    /// Absent when the provider did not say, in which case the reservation is charged.
    pub(crate) usage: Option<Usage>,
    pub(crate) error: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct StepReply {
    pub(crate) parts: Vec<Part>,
    pub(crate) replay: Option<Value>,
    pub(crate) next: Next,
}

#[derive(Clone, Debug)]
pub(crate) enum Next {
    Calls(Vec<PlannedCall>),
    Finish(Verdict),
}

/// A call that has been checked against the agent's tools, hooks and ceiling.
#[derive(Clone, Debug)]
pub(crate) struct PlannedCall {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) input: Value,
    pub(crate) plan: Result<Plan>,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Plan {
    pub(crate) approval: bool,
    pub(crate) client: bool,
    pub(crate) replay_safe: bool,
}

/// A tool asks for a child.
#[derive(Clone, Debug, Default)]
pub(crate) struct ChildStart {
    pub(crate) key: String,
    pub(crate) agent: String,
    pub(crate) label: String,
    pub(crate) registered: bool,
    pub(crate) tool_id: Option<String>,
    pub(crate) task: SendInput,
    /// The child is to read its parent's conversation.
    pub(crate) with_conversation: bool,
    /// That conversation as text, and its last position.
    pub(crate) briefing: Option<(String, i64)>,
    pub(crate) identity: Option<Value>,
    pub(crate) client_data: Option<Value>,
    pub(crate) thread: ThreadChoice,
    pub(crate) category: Option<String>,
    pub(crate) visibility: Visibility,
    pub(crate) title: Option<String>,
    pub(crate) metadata: JsonObject,
    pub(crate) background: bool,
    pub(crate) cancel_with_parent: bool,
    pub(crate) screened: bool,
    pub(crate) mirror: Mirror,
    pub(crate) saved: Value,
    /// Each narrows the parent's in turn.
    pub(crate) bounds: Vec<(Limits, Ceiling)>,
    pub(crate) model: Option<String>,
    pub(crate) tools: Option<Vec<String>>,
    pub(crate) output_schema: Option<Value>,
}

#[derive(Clone, Debug, Default)]
pub(crate) enum ThreadChoice {
    #[default]
    New,
    /// The app chose the id. The thread is made if it is missing.
    Named(ThreadId),
    /// The model chose the id, which must be an earlier child's.
    FollowUp(ThreadId),
}

impl ThreadChoice {
    pub(crate) fn id(&self) -> Option<&ThreadId> {
        match self {
            Self::New => None,
            Self::Named(id) | Self::FollowUp(id) => Some(id),
        }
    }
}

/// How the calling part shows a child.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mirror {
    /// Among the message's `children`, which suits a call that starts many.
    #[default]
    Listed,
    /// As the part's `data`, which suits a call that starts one.
    Data,
    /// Not at all.
    Hidden,
}
