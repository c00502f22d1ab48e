//! What many tests share.

use proptest::{
    strategy::{Strategy, ValueTree},
    test_runner::TestRunner,
};
use serde_json::json;
pub(crate) use subthread::testing::{calls, cards, idle_after, texts, until};
use subthread::{
    Agent, App, Runtime, ThreadClient, define_agent,
    testing::{Reply, ScriptedModel},
};

/// A new schema on the Postgres of `scripts/with-postgres.js`, when the tests run under it.
pub(crate) fn postgres() -> Option<String> {
    let server = std::env::var("SUBTHREAD_TEST_POSTGRES").ok()?;
    let separator = if server.contains('?') { '&' } else { '?' };
    Some(format!("{server}{separator}schema=subthread_test_{}", uuid::Uuid::new_v4().simple()))
}

/// The URL of a new database that outlives a runtime: on Postgres, or else a file in the folder.
pub(crate) fn lasting_database(folder: &tempfile::TempDir) -> String {
    postgres().unwrap_or_else(|| format!("sqlite://{}/agents.db", folder.path().display()))
}

pub(crate) async fn open(app: App) -> Runtime {
    Runtime::open(app, &postgres().unwrap_or_else(|| "sqlite::memory:".into())).await.unwrap()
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

/// The same random values on every run.
pub(crate) fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::deterministic();
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}
