//! What many tests share.

use std::time::Duration;

use serde_json::json;
use subthread::{
    Agent, App, Runtime, ThreadClient, ThreadStatus, define_agent,
    protocol::{SubagentToolData, ThreadState, ToolPart},
    testing::{Reply, ScriptedModel},
};

pub(crate) async fn open(app: App) -> Runtime {
    Runtime::open(app, "sqlite::memory:").await.unwrap()
}

/// The thread `main` of the first agent.
pub(crate) fn main_thread(runtime: &Runtime) -> ThreadClient {
    runtime.client(()).unwrap().thread("main")
}

/// An agent that answers `<name>: <task>`.
pub(crate) fn echo(name: &'static str) -> Agent {
    define_agent(name)
        .model(ScriptedModel::new(move |request| Reply::text(format!("{name}: {}", request.last_user_text()))))
}

/// A call of the tool `subagent`.
pub(crate) fn delegate_to(agent: &str, task: &str) -> Reply {
    Reply::call("subagent", json!({ "agent": agent, "task": task }))
}

/// A call of the tool `subagent`, in the background.
pub(crate) fn background(agent: &str, task: &str) -> Reply {
    Reply::call("subagent", json!({ "agent": agent, "task": task, "runInBackground": true }))
}

/// The first watched state that meets a condition. The timeout only turns a hang into a failure.
pub(crate) async fn until(thread: &ThreadClient, holds: impl FnMut(&ThreadState) -> bool) -> ThreadState {
    let mut watch = thread.watch().await.unwrap();
    match tokio::time::timeout(Duration::from_secs(30), watch.until(holds)).await {
        Ok(state) => state.unwrap().clone(),
        Err(_) => panic!("the condition never held: {:#?}", watch.state()),
    }
}

/// The state once the thread is idle, having had this many runs.
pub(crate) async fn idle_after(thread: &ThreadClient, runs: usize) -> ThreadState {
    until(thread, |state| {
        state.runs.len() >= runs && state.thread.as_ref().is_some_and(|it| it.status == ThreadStatus::Idle)
    })
    .await
}

pub(crate) fn calls(state: &ThreadState) -> Vec<&ToolPart> {
    state.messages.iter().flat_map(|message| message.tool_parts()).collect()
}

pub(crate) fn cards(state: &ThreadState) -> Vec<SubagentToolData> {
    calls(state).into_iter().filter_map(|call| serde_json::from_value(call.data.clone()?).ok()).collect()
}

/// The text of each message that has any.
pub(crate) fn texts(state: &ThreadState) -> Vec<String> {
    state.messages.iter().map(|message| message.text()).filter(|text| !text.is_empty()).collect()
}
