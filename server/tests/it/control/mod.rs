//! Control and crash safety: actions, stop, busy threads, hooks, failures, restarts and storage.

mod actions;
mod busy;
mod commands;
mod failures;
mod hooks;
mod kit;
mod lifecycle;
mod model_input;
mod restarts;
mod stop;
mod storage;

use serde_json::{Value, json};
use subthread::{
    model::{Request, Turn},
    protocol::{ThreadState, ToolState},
    testing::*,
    *,
};

use crate::support::{background, delegate_to, echo, lasting_database, main_thread};

fn script<const N: usize>(replies: [Reply; N]) -> ScriptedModel {
    ScriptedModel::replies(replies)
}

fn say(text: &str) -> Reply {
    Reply::text(text)
}

fn call(tool: &str) -> Reply {
    Reply::call(tool, json!({}))
}

/// Writes the text, and then waits at the gate.
fn held(text: &str, gate: &Gate) -> Reply {
    Reply::text(text).and_wait(gate)
}

fn agent(name: &str, model: &ScriptedModel) -> Agent {
    define_agent(name).model(model.clone())
}

/// An agent that may run these children, also in the background.
fn parent(name: &str, model: &ScriptedModel, children: &[&Agent]) -> Agent {
    let tool = define_subagent_tool(format!("{name}.v1")).allow_background();
    let tool = children.iter().fold(tool, |tool, child| tool.agent(child.name(), specialist(child, "Helps.")));
    agent(name, model).tool("subagent", tool)
}

/// The first agent takes root threads, and the others can be read.
fn app(agents: &[&Agent]) -> App {
    agents[1..].iter().fold(App::new().agent(agents[0].clone()), |app, child| app.child_agent((*child).clone()))
}

/// The runtime, and its thread `main` once "Go" has been sent to it.
async fn start(app: impl Into<TestApp>) -> (TestRuntime, ThreadClient) {
    let runtime = TestRuntime::open(app).await.unwrap();
    let thread = runtime.thread("main");
    thread.send("Go").await.unwrap();
    (runtime, thread)
}

/// The thread of the `nth` child that a thread started.
async fn child_of(runtime: &Runtime, thread: &ThreadClient, nth: usize) -> ThreadClient {
    let card = cards(&until(thread, |state| cards(state).len() > nth).await).remove(nth);
    runtime.client(()).unwrap().agent(card.agent).thread(card.thread_id)
}

/// The state once no tree is in memory, so that nothing more can happen.
async fn at_rest(runtime: &TestRuntime) -> ThreadState {
    let rested = tokio::time::timeout(std::time::Duration::from_secs(30), runtime.at_rest()).await;
    let state = runtime.thread("main").state().await.unwrap();
    assert!(rested.is_ok(), "the tree never came to rest: {state:#?}");
    state
}

fn statuses(state: &ThreadState) -> Vec<RunStatus> {
    state.runs.iter().map(|run| run.status).collect()
}

fn status(state: &ThreadState) -> ThreadStatus {
    state.thread.as_ref().unwrap().status
}

/// Each call's error code, or else its state.
fn endings(state: &ThreadState) -> Vec<String> {
    let ending = |state: &ToolState| match state {
        ToolState::OutputError { error_code, .. } => error_code.to_string(),
        state => json!(state)["state"].as_str().unwrap().to_owned(),
    };
    calls(state).into_iter().map(|call| ending(&call.state)).collect()
}

/// One line a turn: a user's text, `notice`, or `>` with an assistant's text and the names of its calls.
fn outline(request: &Request) -> Vec<String> {
    let line = |turn: &Turn| match turn {
        Turn::User { text, .. } if text.contains("<notification>") => "notice".to_owned(),
        Turn::User { text, .. } => text.clone(),
        Turn::Assistant { text, calls, .. } => {
            calls.iter().fold(format!(">{text}"), |line, call| format!("{line}[{}]", call.name))
        }
    };
    request.turns.iter().map(line).collect()
}

fn last_request(model: &ScriptedModel) -> Request {
    model.requests().pop().unwrap()
}

/// Every tool result in the model's last request.
fn results(model: &ScriptedModel) -> Vec<String> {
    let calls = last_request(model).turns.into_iter().flat_map(|turn| match turn {
        Turn::Assistant { calls, .. } => calls,
        Turn::User { .. } => Vec::new(),
    });
    calls.map(|call| call.result.content).collect()
}

fn code<T>(result: Result<T>) -> ErrorCode {
    result.err().expect("it was not refused").code
}

fn when_busy(text: &str, mode: WhenBusy) -> SendInput {
    SendInput { when_busy: Some(mode), ..text.into() }
}

fn task(agent: &str, in_background: bool) -> Value {
    json!({ "agent": agent, "task": "Work", "runInBackground": in_background })
}

fn sqlite_in(folder: &tempfile::TempDir) -> String {
    format!("sqlite://{}/agents.db", folder.path().display())
}
