use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{FilePart, MessageId, RunId, ThreadId};

/// A user's message.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct SendInput {
    /// What the model reads. It may be empty if there are files.
    pub text: String,
    /// At most 20 images and documents.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<FilePart>>")]
    pub files: Vec<FilePart>,
    /// Makes the send idempotent: a repeat is answered with the first one's run.
    pub message_id: Option<MessageId>,
    /// Untrusted data for the run's instructions and tools.
    pub client_data: Option<Value>,
    /// Stored on the message, for the app's own interface.
    pub metadata: Option<Value>,
    /// What to do if the thread is working.
    pub when_busy: Option<WhenBusy>,
}

impl<T: Into<String>> From<T> for SendInput {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl SendInput {
    /// Adds images or documents.
    #[must_use]
    pub fn with_files(mut self, files: impl IntoIterator<Item = FilePart>) -> Self {
        self.files.extend(files);
        self
    }
}

/// What a send does on a thread that is working.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WhenBusy {
    /// Start a run of its own afterwards.
    Queue,
    /// Join the active run at its next step.
    Steer,
    /// Stop the active run, and start at once.
    Interrupt,
    /// Fail with `thread_busy`.
    Reject,
}

/// A notification that wakes a thread without a user's message.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct TriggerInput {
    /// What the model reads, labelled as data.
    pub notification: String,
    /// For the app's own interface. The model does not see it.
    pub data: Option<Value>,
    /// Whether to keep it from browsers. The default is true.
    pub hidden: Option<bool>,
    /// Makes the trigger idempotent.
    pub message_id: Option<MessageId>,
    /// For the run that it starts. A child's wake-up has that of the run that delegated.
    pub client_data: Option<Value>,
}

impl<T: Into<String>> From<T> for TriggerInput {
    fn from(notification: T) -> Self {
        Self { notification: notification.into(), ..Self::default() }
    }
}

impl TriggerInput {
    /// Shows the trigger to browsers, with `data` for drawing it.
    #[must_use]
    pub fn visible(self, data: Value) -> Self {
        Self { hidden: Some(false), data: Some(data), ..self }
    }
}

/// Acknowledges a send, a trigger or a regeneration, once it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Accepted {
    /// The run that it started or joined.
    pub run_id: RunId,
}

/// What to stop. By default: the thread's runs, their foreground descendants, and `cancel_with_parent` children.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Stop {
    /// Also stop every background descendant.
    pub tree: Option<bool>,
    /// Stop only this run, of the thread or of a descendant.
    pub run_id: Option<RunId>,
}

/// Acknowledges a stop, once it is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct Stopped {
    /// The runs that it cancelled.
    pub cancelled: Vec<RunId>,
}

/// Asks for a new answer to the last user message.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Regenerate {
    /// The default is what that message was sent with.
    pub client_data: Option<Value>,
}

/// Gives a thread a new title.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Rename {
    /// The title.
    pub title: String,
}

/// Answers an action: a `decision` for an approval, an `output` or `error` for a client tool.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Answer {
    /// Whether the call may run.
    pub decision: Option<Decision>,
    /// With `approve`: arguments to use instead of the model's.
    pub input: Option<Value>,
    /// With `deny`: what to tell the model.
    pub reason: Option<String>,
    /// What the client tool returned.
    #[serde(default, deserialize_with = "null_is_a_value")]
    pub output: Option<Value>,
    /// Why the client tool failed.
    pub error: Option<String>,
}

fn null_is_a_value<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}

impl Answer {
    /// Lets the call run.
    pub fn approve() -> Self {
        Self { decision: Some(Decision::Approve), ..Self::default() }
    }

    /// Lets the call run with other arguments.
    pub fn approve_with(input: Value) -> Self {
        Self { input: Some(input), ..Self::approve() }
    }

    /// Refuses the call, and tells the model why.
    pub fn deny(reason: impl Into<String>) -> Self {
        Self { decision: Some(Decision::Deny), reason: Some(reason.into()), ..Self::default() }
    }

    /// Gives a client tool's output.
    pub fn output(output: Value) -> Self {
        Self { output: Some(output), ..Self::default() }
    }
}

/// A person's answer to an approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    /// Run it.
    Approve,
    /// Do not.
    Deny,
}

/// Takes a client tool for one tab, so that no other runs it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Claim {
    /// Any id of the tab's own. The same claimant may claim again.
    pub claimant: String,
}

/// Calls a command.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct CommandCall {
    /// Its argument.
    pub input: Option<Value>,
    /// The thread to call it on.
    pub thread_id: Option<ThreadId>,
}

/// What a command returned.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct CommandOutput {
    /// Its result.
    pub output: Value,
}

/// Chooses threads to list. The latest changed come first.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ListQuery {
    /// Only this thread's children.
    pub parent_thread_id: Option<ThreadId>,
    /// Only this category.
    pub category: Option<String>,
    /// Only this user's.
    pub created_by: Option<String>,
    /// The last page's `nextCursor`.
    pub cursor: Option<String>,
    /// From 1 to 200. The default is 50.
    #[schemars(range(min = 1, max = 200))]
    pub limit: Option<u32>,
}

/// Chooses a page of a transcript.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[ts(optional_fields)]
pub struct StateQuery {
    /// Only messages whose position is lower. The default is the latest page.
    pub before: Option<i64>,
}
