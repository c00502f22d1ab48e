use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{ErrorInfo, Millis, RunId, ThreadId, Usage, is_default};

/// What a parent's transcript shows of one child run: enough to draw a card without watching the child.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SubagentToolData {
    /// The roster key.
    pub agent: String,
    /// The id under which clients can read the child, when the app registers its agent.
    pub agent_id: Option<String>,
    /// The child's thread.
    pub thread_id: ThreadId,
    /// The child's run.
    pub run_id: RunId,
    /// The call that started it.
    pub tool_call_id: String,
    /// How it stands.
    pub status: DelegationStatus,
    /// The child thread's title.
    pub title: Option<String>,
    /// It runs on while its parent does other things.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>")]
    pub background: bool,
    /// Only an action blocks it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>")]
    pub waiting: bool,
    /// The name of a tool that it is calling now.
    pub activity: Option<String>,
    /// The start of its answer.
    pub result_preview: Option<String>,
    /// Its typed result.
    pub output: Option<Value>,
    /// Why it failed.
    pub error: Option<ErrorInfo>,
    /// What it and its settled descendants have used.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<Usage>")]
    pub usage: Usage,
    /// When it was delegated.
    pub started_at: Millis,
    /// When it settled.
    pub ended_at: Option<Millis>,
}

/// How a child run stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DelegationStatus {
    /// It is queued, working or waiting.
    Running,
    /// It answered.
    Completed,
    /// It failed.
    Failed,
    /// It was stopped.
    Cancelled,
}

/// What a subagent tool returns: a child's answer, or the receipt of a background start.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SubagentResult {
    /// Whether the child answered or only started, and any answer.
    #[serde(flatten)]
    pub status: SubagentStatus,
    /// The roster key.
    pub agent: String,
    /// The id under which clients can read the child, when the app registers its agent.
    pub agent_id: Option<String>,
    /// The child's thread. Pass it back for a follow-up.
    pub thread_id: ThreadId,
    /// The child's run.
    pub run_id: RunId,
}

/// Whether a child answered or only started.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum SubagentStatus {
    /// It answered.
    Completed {
        /// Its last non-empty answer.
        text: String,
        /// Its typed result, when it has an output type.
        #[ts(optional)]
        output: Option<Value>,
    },
    /// It runs in the background.
    Started,
}
