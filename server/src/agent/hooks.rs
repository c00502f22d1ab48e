//! What hooks are told, and what they may decide.

use serde::Serialize;
use serde_json::Value;

use super::{Callback, RunContext, RunEnv};
use crate::tree::Child;

/// Where a call's result comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ToolSource {
    /// The app's own code.
    Server,
    /// A browser.
    Client,
    /// A child agent.
    Subagent,
}

/// A call, before the agent's types are applied.
#[derive(Clone)]
pub(crate) struct CallFacts {
    pub(crate) run: RunEnv,
    pub(crate) name: String,
    pub(crate) id: String,
    pub(crate) source: ToolSource,
    pub(crate) input: Value,
}

/// The call that a hook is asked about.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ToolCall<Identity = Value, ClientData = Value, Context = ()> {
    /// The run that made it.
    pub run: RunContext<Identity, ClientData, Context>,
    /// The tool's name.
    pub name: String,
    /// The call's id.
    pub id: String,
    /// Where its result comes from.
    pub source: ToolSource,
    /// Its arguments. Null for a background child of a call that does not mirror it as `data`.
    pub input: Value,
}

/// What `before_tool_call` decides.
#[derive(Clone, Debug, PartialEq)]
pub enum ToolDecision {
    /// Let the call go on.
    Allow,
    /// Let it go on with these arguments, which are checked again.
    Rewrite(Value),
    /// Refuse it. The model and browsers are told this reason.
    Deny(String),
}

/// The call that an approval policy is asked about, which may be a descendant's.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ToolUse<'a> {
    /// The agent that made it.
    pub agent: &'a str,
    /// The tool's name.
    pub name: &'a str,
    /// Whether the tool declares that it only reads.
    pub read_only: bool,
    /// Its arguments.
    pub input: &'a Value,
}

/// A run whose model has answered without calling anything.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finishing {
    /// The run.
    pub run: RunContext,
    /// The answer.
    pub text: String,
    /// The children that the run started, oldest first. A tool's hook is given only that tool's.
    pub children: Vec<Child>,
    /// How often this hook has already sent the run back.
    pub reminders: u32,
}

/// What `before_finish` decides. An error fails the run.
#[derive(Clone, Debug, PartialEq)]
pub enum FinishDecision {
    /// Let the run complete.
    Finish,
    /// Send the model back to work with this hidden message.
    Remind(String),
}

pub(crate) type FinishHook = Callback<Finishing, FinishDecision>;
