//! The tools with which a model looks after the children of its own thread.

use std::time::Duration;

use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;
use tokio::time::Instant;
use ts_rs::TS;

use super::input::blank_is_absent;
use crate::{
    Child, DelegationStatus, Error, ErrorCode, Result, RunId, RunStatus, ThreadId, Tool, ToolContext, ToolKind,
    define_tool, protocol::ErrorInfo,
};

/// How many of the children that have ended a status of all lists.
const MAX_LISTED: usize = 50;
const MAX_TIMEOUT_SECONDS: f64 = 3600.0;

/// `asks` is whether any child's task needs approval, which a message to that child must not get around.
pub(super) fn add_to<I: DeserializeOwned + 'static, C: Send + Sync + 'static>(
    tool: Tool<I, C>,
    asks: bool,
) -> Tool<I, C> {
    let run_id = json!({ "type": "string", "description": "The runId that starting the child returned." });
    let status = define_tool("See how one child stands, or all of them. It gives no results; do not poll it.", status);
    let wait = define_tool(
        "Wait for background children and get their results. With no runId, it waits for all that are outstanding.",
        wait,
    );
    let wait_arguments = json!({
        "runId": run_id,
        "runIds": { "type": "array", "items": { "type": "string" }, "description": "To wait for several." },
        "mode": { "type": "string", "enum": ["all", "any"], "description": "Until all end (default), or the first." },
        "timeoutSeconds": { "type": "number", "description": "Stop waiting after this long. The children go on." },
    });
    let cancel = define_tool("Cancel a child that you no longer need. One that has ended is left as it is.", cancel);
    let send = define_tool("Give a running child a message, which it reads before its next step.", send);
    let send = send.needs_approval_if(move |_| asks);
    let send_arguments = json!({ "runId": run_id, "text": { "type": "string" } });
    tool.companion("status", mount(status.replay_safe(), json!({ "runId": run_id }), &[]))
        .companion("wait", mount(wait.replay_safe(), wait_arguments, &[]))
        .companion("cancel", mount(cancel.replay_safe(), json!({ "runId": run_id }), &["runId"]))
        .companion("send", mount(send, send_arguments, &["runId", "text"]))
}

fn mount<I: DeserializeOwned + 'static>(tool: Tool<I>, properties: Value, required: &[&str]) -> Tool<I> {
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    tool.kind(ToolKind::Lifecycle).read_only().advertise_input(schema)
}

/// One child run, as a lifecycle tool shows it. Only a wait gives its `text` and `output`.
#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
struct SubagentHandle {
    agent: String,
    thread_id: ThreadId,
    run_id: RunId,
    status: RunStatus,
    error: Option<ErrorInfo>,
    text: Option<String>,
    output: Option<Value>,
}

impl SubagentHandle {
    fn with_result(child: Child) -> Self {
        let Child { agent, thread_id, run_id, status, outcome, .. } = child;
        // The parent's hook may yet change how a child ended, so it has not ended until it has reported.
        let status = match outcome.as_ref().map(|outcome| outcome.status) {
            Some(DelegationStatus::Completed) => RunStatus::Completed,
            Some(DelegationStatus::Failed) => RunStatus::Failed,
            Some(DelegationStatus::Cancelled) => RunStatus::Cancelled,
            _ if status.is_settled() => RunStatus::Running,
            _ => status,
        };
        let (error, text, output) = outcome.map(|it| (it.error, Some(it.text), it.output)).unwrap_or_default();
        Self { agent, thread_id, run_id, status, error, text, output }
    }

    fn of(child: Child) -> Self {
        Self { text: None, output: None, ..Self::with_result(child) }
    }
}

#[derive(Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
struct SubagentStatusInput {
    #[serde(default, deserialize_with = "blank_is_absent")]
    run_id: Option<RunId>,
}

#[derive(Serialize, TS)]
struct SubagentStatusOutput {
    runs: Vec<SubagentHandle>,
}

async fn status(input: SubagentStatusInput, ctx: ToolContext) -> Result<SubagentStatusOutput> {
    let children = match input.run_id {
        Some(run) => vec![ctx.agents().child(&run).await?],
        None => ctx.agents().children(MAX_LISTED).await?,
    };
    let recent = children.len().saturating_sub(MAX_LISTED);
    let listed = children.into_iter().enumerate().filter(|(nth, child)| *nth >= recent || child.outcome.is_none());
    Ok(SubagentStatusOutput { runs: listed.map(|(_, child)| SubagentHandle::of(child)).collect() })
}

#[derive(Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
struct SubagentWaitInput {
    #[serde(default, deserialize_with = "blank_is_absent")]
    run_id: Option<RunId>,
    #[serde(default, deserialize_with = "blank_is_absent")]
    run_ids: Option<Vec<RunId>>,
    #[serde(default, deserialize_with = "blank_is_absent")]
    mode: Option<SubagentWaitMode>,
    #[serde(default, deserialize_with = "blank_is_absent")]
    timeout_seconds: Option<f64>,
}

#[derive(PartialEq, Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
enum SubagentWaitMode {
    All,
    Any,
}

#[derive(Default, Serialize, TS)]
struct SubagentWaitOutput {
    results: Vec<SubagentHandle>,
    /// Those that go on.
    pending: Vec<SubagentHandle>,
}

async fn wait(input: SubagentWaitInput, ctx: ToolContext) -> Result<SubagentWaitOutput> {
    let agents = ctx.agents();
    let end = input.timeout_seconds.map(deadline).transpose()?;
    let mut runs: IndexSet<RunId> = input.run_id.into_iter().chain(input.run_ids.into_iter().flatten()).collect();
    for run in &runs {
        agents.child(run).await?;
    }
    if runs.is_empty() {
        let is_due =
            |child: &Child| child.outcome.is_none() || (child.parent_run_id == *ctx.run_id() && !child.collected);
        let children = agents.children(0).await?.into_iter();
        runs.extend(children.filter(|child| child.background && is_due(child)).map(|child| child.run_id));
    }

    let mut open: Vec<RunId> = runs.iter().cloned().collect();
    let time_left = || end.map(|end| end.saturating_duration_since(Instant::now()));
    while let Some(outcome) = agents.wait_any(&open, time_left()).await? {
        open.retain(|run| *run != outcome.run_id);
        if input.mode == Some(SubagentWaitMode::Any) {
            break;
        }
    }

    let mut output = SubagentWaitOutput::default();
    for run in &runs {
        let child = agents.child(run).await?;
        if child.outcome.is_none() {
            output.pending.push(SubagentHandle::of(child));
        } else {
            agents.collect(run).await?;
            output.results.push(SubagentHandle::with_result(child));
        }
    }
    Ok(output)
}

fn deadline(seconds: f64) -> Result<Instant> {
    if !(0.0..=MAX_TIMEOUT_SECONDS).contains(&seconds) {
        let message = format!("timeoutSeconds must be from 0 to {MAX_TIMEOUT_SECONDS}. Omit it to wait to the end.");
        return Err(Error::new(ErrorCode::InvalidToolCall, message));
    }
    Ok(Instant::now() + Duration::from_secs_f64(seconds))
}

#[derive(Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase")]
struct SubagentCancelInput {
    run_id: RunId,
}

async fn cancel(SubagentCancelInput { run_id }: SubagentCancelInput, ctx: ToolContext) -> Result<SubagentHandle> {
    let agents = ctx.agents();
    agents.cancel(&run_id).await?;
    // The model needs no notice of its own cancel, but it does of a result that came first.
    if agents.wait(&run_id).await?.status == DelegationStatus::Cancelled {
        agents.collect(&run_id).await?;
    }
    agents.child(&run_id).await.map(SubagentHandle::of)
}

#[derive(Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase")]
struct SubagentSendInput {
    run_id: RunId,
    #[serde(alias = "message")]
    text: String,
}

async fn send(SubagentSendInput { run_id, text }: SubagentSendInput, ctx: ToolContext) -> Result<SubagentHandle> {
    if text.trim().is_empty() {
        return Err(Error::new(ErrorCode::InvalidToolCall, "The text is empty."));
    }
    let child = ctx.agents().child(&run_id).await?;
    // Another tool's children may be ones whose tasks need approval.
    if ctx.tool_name().strip_suffix("_send") != Some(&child.tool) {
        let message = format!("That child was started by {}, so this tool cannot send to it.", child.tool);
        return Err(Error::new(ErrorCode::InvalidToolCall, message));
    }
    ctx.agents().steer(&run_id, text).await?;
    Ok(SubagentHandle::of(child))
}
