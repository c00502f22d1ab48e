use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{ActionId, ErrorInfo, MessageId, Millis, RunId, RunStatus, ThreadId, Usage};

/// One line of the append-only audit record, committed with the change that it describes.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AuditEvent {
    /// When.
    pub at: Millis,
    /// On which thread.
    pub thread_id: ThreadId,
    /// In which run.
    pub run_id: Option<RunId>,
    /// Whose request caused it. Absent when an agent or the runtime acted.
    pub user: Option<String>,
    /// What happened.
    #[serde(flatten)]
    pub kind: AuditKind,
}

/// What an audit event records.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case", rename_all_fields = "camelCase")]
pub enum AuditKind {
    /// A user, or a steering parent, sent a message.
    Sent {
        /// The message.
        message_id: MessageId,
        /// The sender's identity.
        identity: Value,
    },
    /// The app or a background child triggered the thread.
    Triggered {
        /// The trigger.
        message_id: MessageId,
        /// The child that reported, if one did.
        #[ts(optional)]
        child_run_id: Option<RunId>,
    },
    /// The run started a child.
    Delegated {
        /// The child's agent.
        agent: String,
        /// The child's thread.
        child_thread_id: ThreadId,
        /// The child's run.
        child_run_id: RunId,
        /// The task as the child read it.
        task: String,
        /// The caller's identity.
        identity: Value,
        /// The child's identity, when a mapper made it.
        #[ts(optional)]
        mapped_identity: Option<Value>,
        /// Whether the parent went on without it.
        background: bool,
    },
    /// A model request ended.
    Attempted {
        /// The model's name.
        model: String,
        /// Whose API it speaks.
        #[ts(optional)]
        provider: Option<String>,
        /// When it was made.
        started_at: Millis,
        /// What it was charged.
        usage: Usage,
        /// Why it failed, in the provider's words.
        #[ts(optional)]
        error: Option<String>,
    },
    /// A stop or a crash cut off a model request, which was charged the budget that it had reserved.
    Forfeited {
        /// What it was charged.
        usage: Usage,
    },
    /// A person let a call run.
    Approved {
        /// The action.
        action_id: ActionId,
        /// The tool.
        tool_name: String,
        /// The model's arguments.
        input: Value,
        /// The arguments that the person put in their place.
        #[ts(optional)]
        edited_input: Option<Value>,
    },
    /// A person refused a call.
    Denied {
        /// The action.
        action_id: ActionId,
        /// The tool.
        tool_name: String,
        /// The model's arguments.
        input: Value,
        /// Why.
        #[ts(optional)]
        reason: Option<String>,
    },
    /// A browser answered a client tool.
    Answered {
        /// The action.
        action_id: ActionId,
        /// The tool.
        tool_name: String,
    },
    /// A user or a parent stopped work.
    Stopped {
        /// The runs that were cancelled.
        cancelled: Vec<RunId>,
    },
    /// A user asked for a new answer.
    Regenerated {
        /// The messages that it replaced.
        replaced: Vec<MessageId>,
    },
    /// A user renamed the thread.
    Renamed {
        /// The new title.
        title: String,
    },
    /// The tree's transcripts were deleted.
    Deleted,
    /// The run was resumed after a crash or a failed commit.
    Recovered {
        /// How many times since it last made progress.
        resumes: u32,
    },
    /// An outside service accepted the run's result.
    Delivered {
        /// The delivery.
        delivery_id: String,
        /// Where it went.
        target: String,
    },
    /// An attempt to deliver the run's result failed.
    DeliveryFailed {
        /// The delivery.
        delivery_id: String,
        /// Where it should go.
        target: String,
        /// Why.
        error: String,
        /// Whether that was the last attempt until an admin retries it.
        parked: bool,
    },
    /// An admin retried a parked delivery.
    DeliveryRetried {
        /// The delivery.
        delivery_id: String,
        /// Where it should go.
        target: String,
    },
    /// The run ended.
    Settled {
        /// How.
        status: RunStatus,
        /// Why, unless it completed.
        #[ts(optional)]
        error: Option<ErrorInfo>,
        /// The error's internal text.
        #[ts(optional)]
        detail: Option<String>,
    },
}
