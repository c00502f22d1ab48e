//! Delegation within bounds: limits, ceilings, typed results, lifecycle tools, workflows and delivery.

mod budgets;
mod ceilings;
mod channels;
mod delivery;
mod fail_closed;
mod lifecycle;
mod limits;
mod results;
#[cfg(feature = "workflow")]
mod scripts;
#[cfg(feature = "workflow")]
mod workflows;

use serde_json::{Value, json};
use subthread::{
    Agent, App, ErrorCode, IntoTool, Specialist, SubagentTool, ThreadStatus, define_agent, define_subagent_tool,
    model::{Request, Turn},
    protocol::{ThreadState, ToolPart, ToolState},
    specialist,
    testing::{Gate, Reply, ScriptedModel, StubTool, TestRuntime},
};

use crate::support::*;

fn entry(agent: &Agent) -> Specialist {
    specialist(agent, "Helps.")
}

/// A subagent tool whose keys are its agents' names.
fn roster(agents: &[&Agent]) -> SubagentTool {
    let id = agents.iter().map(|agent| agent.name()).collect::<Vec<_>>().join(".");
    agents.iter().fold(define_subagent_tool(id), |tool, agent| tool.agent(agent.name(), entry(agent)))
}

fn lead(model: &ScriptedModel, tool: impl IntoTool<()>) -> Agent {
    define_agent("lead").model(model.clone()).tool("subagent", tool)
}

/// Gives this reply to each message or task, and then answers with the results.
fn once(reply: Reply) -> ScriptedModel {
    ScriptedModel::new(move |request| match request.last_results() {
        [] if request.turns.len() > 1 && request.last_user_text() != "Go" => Reply::text("Noted."),
        [] => reply.clone(),
        results => Reply::text(results.iter().map(|call| &*call.result.content).collect::<Vec<_>>().join("\n")),
    })
}

/// Decides each step from its number in the thread, and the runIds of the children started so far.
fn by_step(decide: impl Fn(usize, &[Value]) -> Reply + Send + Sync + 'static) -> ScriptedModel {
    ScriptedModel::new(move |request: &Request| {
        let steps: Vec<_> = request
            .turns
            .iter()
            .filter_map(|turn| if let Turn::Assistant { calls, .. } = turn { Some(calls) } else { None })
            .collect();
        let results = steps.iter().flat_map(|calls| *calls).filter(|call| call.name == "subagent");
        let receipts = results.filter_map(|call| serde_json::from_str::<Value>(&call.result.content).ok());
        decide(steps.len(), &receipts.map(|receipt| receipt["runId"].clone()).collect::<Vec<_>>())
    })
}

/// One step of several calls of the tool `subagent`.
fn fan_out(inputs: impl IntoIterator<Item = Value>) -> Reply {
    inputs.into_iter().fold(Reply::empty(), |reply, input| reply.and_call("subagent", input))
}

/// Answers `<name> is done` once the gate opens.
fn gated(name: &'static str, gate: &Gate) -> Agent {
    let reply = Reply::empty().and_wait(gate).and_text(format!("{name} is done"));
    define_agent(name).model(ScriptedModel::new(move |_| reply.clone()))
}

fn failing(name: &'static str) -> Agent {
    let reply = Reply::text("Half of it").and_fail(subthread::model::ModelError::fatal("no"));
    define_agent(name).model(ScriptedModel::new(move |_| reply.clone()))
}

/// Asks a person before it writes, and then answers `written`.
fn asking(name: &'static str) -> Agent {
    let write = StubTool::returning("written").tool().needs_approval();
    define_agent(name).model(once(Reply::call("write", json!({})))).tool("write", write)
}

async fn go(app: App) -> TestRuntime {
    let runtime = TestRuntime::open(app).await.unwrap();
    runtime.thread("main").send("Go").await.unwrap();
    runtime
}

async fn idle(runtime: &TestRuntime) -> ThreadState {
    idle_after(&runtime.thread("main"), 1).await
}

async fn waiting(runtime: &TestRuntime) -> ThreadState {
    until(&runtime.thread("main"), |state| state.thread.as_ref().unwrap().status == ThreadStatus::Waiting).await
}

/// The root thread once its first run has settled.
async fn finish(app: App) -> ThreadState {
    idle(&go(app).await).await
}

async fn problems(app: App) -> String {
    TestRuntime::open(app).await.err().unwrap().message
}

#[track_caller]
fn failure(call: &ToolPart) -> (ErrorCode, &str) {
    match &call.state {
        ToolState::OutputError { error_code, error_text } => (*error_code, error_text),
        other => panic!("the call did not fail: {other:?}"),
    }
}

#[track_caller]
fn output(call: &ToolPart) -> &Value {
    call.output().unwrap_or_else(|| panic!("the call has no output: {:?}", call.state))
}

fn run_error(state: &ThreadState) -> Option<ErrorCode> {
    state.runs[0].error.as_ref().map(|error| error.code)
}

fn card_errors(state: &ThreadState) -> Vec<Option<ErrorCode>> {
    cards(state).into_iter().map(|card| card.error.map(|error| error.code)).collect()
}
