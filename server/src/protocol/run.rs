use std::ops::AddAssign;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{ActionId, ErrorInfo, Millis, RunId, ThreadId, is_default};

/// An agent working on a thread until it settles.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Run {
    /// Its id.
    pub run_id: RunId,
    /// Orders the thread's runs.
    pub number: i64,
    /// How it stands.
    pub status: RunStatus,
    /// Why it failed or was cancelled.
    pub error: Option<ErrorInfo>,
    /// Its typed result.
    pub output: Option<Value>,
    /// What its own model requests used.
    pub usage: Usage,
    /// What it and its settled descendants used.
    pub total_usage: Usage,
    /// When it was accepted.
    pub created_at: Millis,
    /// When it settled.
    pub ended_at: Option<Millis>,
}

/// A run with its answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct RunState {
    /// The run.
    #[serde(flatten)]
    pub run: Run,
    /// Its last non-empty answer so far.
    pub text: String,
}

/// How a run stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum RunStatus {
    /// Another run has the thread.
    #[default]
    Queued,
    /// It is working.
    Running,
    /// Only an action blocks it: its own, or a descendant's.
    Waiting,
    /// It answered.
    Completed,
    /// It failed.
    Failed,
    /// It was stopped.
    Cancelled,
}

impl RunStatus {
    /// Whether the run has ended.
    pub fn is_settled(self) -> bool {
        matches!(self, Self::Completed | Self::Failed | Self::Cancelled)
    }
}

/// Tokens and their cost.
#[skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Usage {
    /// Tokens read, cached ones included.
    pub input_tokens: u64,
    /// Tokens written, reasoning included.
    pub output_tokens: u64,
    /// The input tokens that came from the provider's cache.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<u64>")]
    pub cached_input_tokens: u64,
    /// The input tokens that were written to that cache. A model reports them to be priced, and they are not kept.
    #[serde(skip)]
    pub cache_write_tokens: u64,
    /// In the currency of the app's prices. Absent when no model used had a price.
    pub cost: Option<f64>,
}

impl Usage {
    /// Input and output tokens together.
    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.cached_input_tokens = self.cached_input_tokens.saturating_add(other.cached_input_tokens);
        self.cost = [self.cost, other.cost].into_iter().flatten().reduce(|a, b| a + b);
    }
}

/// A call that waits for a person or a browser.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Action {
    /// What an answer names.
    pub action_id: ActionId,
    /// What it waits for.
    pub kind: ActionKind,
    /// The thread whose call waits.
    pub thread_id: ThreadId,
    /// That thread's agent.
    pub agent: String,
    /// The run whose call waits.
    pub run_id: RunId,
    /// The call.
    pub tool_call_id: String,
    /// The tool.
    pub tool_name: String,
    /// The call's arguments.
    pub input: Value,
    /// A browser is already running this client tool.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>")]
    pub claimed: bool,
    /// When it began to wait.
    pub created_at: Millis,
}

/// What an action waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ActionKind {
    /// A person's decision.
    Approval,
    /// A browser's output.
    Client,
}
