//! The handlers of an agent's routes.

use std::time::Duration;

use axum::{
    Json,
    extract::State,
    http::StatusCode,
    response::{IntoResponse, NoContent, Response},
};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Shared,
    extract::{Body, Path, Query},
    openapi::{Describe, Operation},
};
use crate::{
    protocol::{
        Accepted, Answer, Claim, CommandCall, CommandOutput, Error, ListQuery, Page, Regenerate, Rename, Result,
        RunState, SendInput, StateQuery, Stop, Stopped, ThreadState, ThreadSummary, TriggerInput,
    },
    runtime::{Client, RunHandle, ThreadClient},
};

/// Shorter than the idle timeout of common proxies.
const LONG_POLL: Duration = Duration::from_secs(25);

#[derive(Deserialize)]
pub(super) struct Id {
    pub(super) id: String,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct RunQuery {
    /// Answer once the run has settled, or after 25 seconds.
    #[serde(default)]
    wait: bool,
}

/// A run was started or joined, and that is stored.
pub(super) struct Acknowledged(RunHandle);

impl IntoResponse for Acknowledged {
    fn into_response(self) -> Response {
        (StatusCode::ACCEPTED, Json(Accepted { run_id: self.0.id().clone() })).into_response()
    }
}

impl Describe for Acknowledged {
    fn describe(operation: &mut Operation<'_>) {
        operation.returns::<Accepted>(202);
    }
}

pub(super) async fn health(State(server): State<Shared>) -> Result<Json<Value>> {
    if server.runtime.node.closing.is_cancelled() {
        Err(Error::shutting_down())
    } else {
        Ok(Json(json!({ "status": "ok" })))
    }
}

pub(super) async fn list(
    client: Client,
    Path(agent): Path<String>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<ThreadSummary>>> {
    client.agent(agent).threads(query).await.map(Json)
}

pub(super) async fn command(
    client: Client,
    Path((agent, name)): Path<(String, String)>,
    Body(call): Body<CommandCall>,
) -> Result<Json<CommandOutput>> {
    let output = client.agent(agent).run_command(&name, call.input.unwrap_or_default(), call.thread_id).await?;
    Ok(Json(CommandOutput { output }))
}

pub(super) async fn state(thread: ThreadClient, Query(query): Query<StateQuery>) -> Result<Json<ThreadState>> {
    match query.before {
        Some(before) => thread.state_before(before).await.map(Json),
        None => thread.state().await.map(Json),
    }
}

pub(super) async fn rename(thread: ThreadClient, Body(rename): Body<Rename>) -> Result<Json<ThreadSummary>> {
    thread.rename(rename.title).await.map(Json)
}

pub(super) async fn delete(thread: ThreadClient) -> Result<NoContent> {
    thread.delete().await.map(|()| NoContent)
}

pub(super) async fn send(thread: ThreadClient, Body(input): Body<SendInput>) -> Result<Acknowledged> {
    thread.send(input).await.map(Acknowledged)
}

pub(super) async fn trigger(thread: ThreadClient, Body(input): Body<TriggerInput>) -> Result<Acknowledged> {
    thread.trigger(input).await.map(Acknowledged)
}

pub(super) async fn regenerate(thread: ThreadClient, Body(input): Body<Regenerate>) -> Result<Acknowledged> {
    thread.regenerate(input).await.map(Acknowledged)
}

pub(super) async fn stop(thread: ThreadClient, Body(stop): Body<Stop>) -> Result<Json<Stopped>> {
    thread.stop(stop).await.map(Json)
}

pub(super) async fn answer(
    thread: ThreadClient,
    Path(Id { id }): Path<Id>,
    Body(answer): Body<Answer>,
) -> Result<Json<Value>> {
    thread.answer(id, answer).await.map(|()| Json(json!({})))
}

pub(super) async fn claim(
    thread: ThreadClient,
    Path(Id { id }): Path<Id>,
    Body(claim): Body<Claim>,
) -> Result<Json<Value>> {
    thread.claim(id, claim.claimant).await.map(|()| Json(json!({})))
}

pub(super) async fn run(
    thread: ThreadClient,
    Path(Id { id }): Path<Id>,
    Query(query): Query<RunQuery>,
) -> Result<Json<RunState>> {
    let run = thread.run(id);
    if query.wait
        && let Ok(settled) = tokio::time::timeout(LONG_POLL, run.wait()).await
    {
        return settled.map(Json);
    }
    run.state().await.map(Json)
}
