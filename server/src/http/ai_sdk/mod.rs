//! The AI SDK's chat protocol, for its stock `useChat`. A chat is a thread, and a reply is a projection of its watch.

mod claims;
mod history;
mod projection;
mod request;

use std::convert::Infallible;

use axum::{
    Json,
    http::StatusCode,
    response::{
        IntoResponse, Response, Sse,
        sse::{Event, KeepAlive},
    },
};
use futures_util::{StreamExt, stream};
use serde::Deserialize;
use serde_json::{Value, json};

use self::{projection::Projection, request::ChatRequest};
use super::extract::{Body, Path, Query};
use crate::{
    protocol::{ErrorCode, Result, RunStatus, StateQuery, ThreadState},
    runtime::{Client, ThreadClient, Watch},
};

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Options {
    /// The client knows the `reset-step` chunk, as `ai` 7 does. Older ones throw on it.
    #[serde(default)]
    reset_step: bool,
}

pub(super) async fn chat(
    client: Client,
    Path(agent): Path<String>,
    Query(options): Query<Options>,
    Body(request): Body<ChatRequest>,
) -> Result<Response> {
    let thread = client.agent(agent).thread(&request.id);
    let (watch, projection) = request.apply(&thread).await?;
    Ok(reply(thread, watch, projection, &options))
}

/// Replays the answer that is under way from its start.
pub(super) async fn resume(thread: ThreadClient, Query(options): Query<Options>) -> Result<Response> {
    let watch = thread.watch().await?;
    let state = watch.state();
    let run = state.runs.iter().find(|run| matches!(run.status, RunStatus::Running | RunStatus::Waiting));
    let Some(run) = run.filter(|_| !claims::waits_for_claimed(state)) else {
        return Ok(StatusCode::NO_CONTENT.into_response());
    };
    let projection = Projection::answering(run.run_id.clone(), history::last_prompt(state, &run.run_id));
    Ok(reply(thread, watch, projection, &options))
}

/// A chat's messages, for `useChat` to start from. A new chat has none.
pub(super) async fn messages(thread: ThreadClient, Query(query): Query<StateQuery>) -> Result<Json<Value>> {
    let state = match query.before {
        // Descendants' actions are shown on the latest answer alone.
        Some(before) => thread.state_before(before).await.map(|it| ThreadState { child_actions: Vec::new(), ..it }),
        None => thread.state().await,
    };
    let state = match state {
        Err(error) if error.code == ErrorCode::ThreadNotFound => ThreadState::default(),
        state => state?,
    };
    let mut page = json!({ "messages": history::messages(&state) });
    state.before.into_iter().for_each(|before| page["before"] = before.into());
    Ok(Json(page))
}

/// A client that hangs up ends its watch, and not the run.
fn reply(thread: ThreadClient, watch: Watch, projection: Projection, options: &Options) -> Response {
    let start = (thread, watch, projection.resetting(options.reset_step), true);
    let batches = stream::unfold(start, |(thread, mut watch, mut projection, is_first)| async move {
        if projection.has_ended() {
            return None;
        }
        let state = if is_first { Ok(watch.state()) } else { watch.changed().await };
        let chunks = match state {
            Ok(state) => {
                let mut chunks = projection.advance(state);
                claims::claim_calls(&thread, state, &mut chunks).await;
                chunks
            }
            Err(error) => projection.fail(&error.message),
        };
        Some((stream::iter(chunks), (thread, watch, projection, false)))
    });
    let data = batches.flatten().map(|chunk| chunk.to_string()).chain(stream::iter(["[DONE]".to_owned()]));
    let events = Sse::new(data.map(|data| Ok::<_, Infallible>(Event::default().data(data))));
    ([("x-vercel-ai-ui-message-stream", "v1"), ("x-accel-buffering", "no")], events.keep_alive(KeepAlive::new()))
        .into_response()
}
