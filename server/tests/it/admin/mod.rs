//! The admin API, the audit record, retention and telemetry.

mod reading;
mod removal;
#[cfg(all(feature = "otel", feature = "prometheus"))]
mod telemetry;

use serde_json::{Value, json};
use subthread::{
    Admin, AdminThreadQuery, App, Runtime, ThreadClient, define_agent, define_subagent_tool, define_tool,
    model::{ModelError, ModelHandle, Price},
    protocol::{AuditEvent, Page},
    specialist,
    testing::{Reply, ScriptedModel},
};

use crate::support::*;

/// Each request costs 100 tokens in and 10 out, which is 0.00012.
fn model() -> ModelHandle {
    let model = ScriptedModel::new(|request| {
        let reply = match request.last_user_text().split_once(' ') {
            _ if !request.last_results().is_empty() => Reply::text("Done."),
            Some(("delegate", task)) => delegate_to("clerk", task),
            Some(("background", task)) => background("clerk", task),
            Some(("refund", order)) => Reply::call("refund", json!({ "order": order })),
            Some(("hang", _)) => Reply::empty().and_hang(),
            Some(("fail", cause)) => Reply::fail(ModelError::fatal(cause)),
            _ => Reply::text("Hello."),
        };
        reply.usage(100, 10)
    });
    ModelHandle::new(model).price(Price { input: 1.0, output: 2.0, cached_input: None })
}

#[derive(serde::Deserialize, schemars::JsonSchema, ts_rs::TS)]
struct Refund {
    order: String,
}

/// `desk` delegates to `clerk`, whose refunds need approval. An identity is a scope and a user.
fn app() -> App {
    let refund = define_tool("Refunds.", async |input: Refund| subthread::Result::Ok(input.order)).needs_approval();
    let clerk = define_agent("clerk").model(model()).tool("refund", refund);
    let roster = specialist(&clerk, "Files.").category("billing").allow_background();
    let tool = define_subagent_tool("desk.v1").agent("clerk", roster);
    App::new()
        .agent(define_agent("desk").model(model()).tool("subagent", tool))
        .scope_key(|(scope, _): (String, String)| scope)
        .user_key(|(_, user): (String, String)| user)
}

fn thread(runtime: &Runtime, scope: &str, id: &str) -> ThreadClient {
    runtime.client((scope, "ada")).unwrap().thread(id)
}

fn admin(runtime: &Runtime, scope: &str) -> Admin {
    runtime.admin((scope, "root")).unwrap()
}

async fn turn(runtime: &Runtime, scope: &str, id: &str, text: &str) {
    thread(runtime, scope, id).send(text).await.unwrap().wait().await.unwrap();
}

/// Starts a turn whose child waits for approval of a refund.
async fn ask_refund(runtime: &Runtime, scope: &str, id: &str) {
    let thread = thread(runtime, scope, id);
    thread.send("delegate refund A1").await.unwrap();
    until(&thread, |state| !state.child_actions.is_empty()).await;
}

/// The id of each listed root and the agent of each listed child, sorted.
async fn listed(admin: &Admin, query: AdminThreadQuery) -> Vec<String> {
    let threads = admin.threads().list(query).await.unwrap().items.into_iter();
    let mut names: Vec<_> =
        threads.map(|it| if it.parent_thread_id.is_some() { it.agent } else { it.thread_id.to_string() }).collect();
    names.sort();
    names
}

fn everything() -> AdminThreadQuery {
    AdminThreadQuery { include_hidden: true, ..Default::default() }
}

async fn events(admin: &Admin, id: &str) -> Vec<Value> {
    use futures_util::TryStreamExt;
    let all = Page::<AuditEvent>::all(|page| admin.threads().events(id.to_owned(), page));
    all.map_ok(|event| json!(event)).try_collect().await.unwrap()
}
