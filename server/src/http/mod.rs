//! The HTTP routes and the socket, as an axum router. Each handler is a thin call to the in-process client.

mod admin;
mod ai_sdk;
mod auth;
mod extract;
mod files;
#[cfg(feature = "jwt")]
mod jwt;
mod openapi;
mod origin;
mod routes;
mod serve;
mod socket;
mod table;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::DefaultBodyLimit,
    http::{Method, StatusCode},
    middleware,
    response::{IntoResponse, Response},
};
use tower_http::trace::TraceLayer;

pub use auth::{Auth, Credentials, Session};
#[cfg(feature = "jwt")]
pub use jwt::Jwt;
pub use openapi::openapi;
use table::Table;

use crate::{
    protocol::{Error, ErrorBody, ErrorCode},
    runtime::Runtime,
};

const MAX_BODY_BYTES: usize = 8 << 20;

/// What every handler shares.
struct Server {
    runtime: Runtime,
    auth: Auth,
}

type Shared = Arc<Server>;

fn table() -> Table {
    const THREAD: &str = "/v1/agents/{agent}/threads/{thread}";
    const EVENTS: Option<&str> = Some("text/event-stream");
    let on_thread = |rest: &str| format!("{THREAD}/{rest}");
    let table = Table::default()
        .get("/health", "Say whether the server takes work", routes::health)
        .get("/v1/watch", "Open a WebSocket of ClientFrame and ServerFrame", socket::upgrade)
        .replying(101, None)
        .get("/v1/agents/{agent}/threads", "List an agent's threads", routes::list)
        .post("/v1/agents/{agent}/commands/{name}", "Call a command", routes::command)
        .get(THREAD, "Read a thread", routes::state)
        .add(Method::PATCH, THREAD, "Rename a thread", routes::rename)
        .add(Method::DELETE, THREAD, "Stop and delete a tree", routes::delete)
        .post(&on_thread("messages"), "Send a message", routes::send)
        .post(&on_thread("trigger"), "Wake a thread", routes::trigger)
        .post(&on_thread("regenerate"), "Replace the last answer", routes::regenerate)
        .post(&on_thread("stop"), "Cancel work", routes::stop)
        .post(&on_thread("actions/{id}"), "Answer an action", routes::answer)
        .post(&on_thread("actions/{id}/claim"), "Claim a client tool", routes::claim)
        .get(&on_thread("runs/{id}"), "Read or await a run", routes::run)
        .get(&on_thread("files/{id}"), "Download a file", files::get)
        .replying(200, Some("*/*"))
        .post("/v1/agents/{agent}/chat", "Send in the AI SDK's chat protocol", ai_sdk::chat)
        .replying(200, EVENTS)
        .get("/v1/agents/{agent}/chat/{thread}", "Read a chat as the AI SDK's messages", ai_sdk::messages)
        .get("/v1/agents/{agent}/chat/{thread}/stream", "Resume a chat's stream", ai_sdk::resume)
        .replying(200, EVENTS)
        .replying(204, None);
    admin::add_routes(table)
}

impl Runtime {
    /// The routes and the socket, to serve as they are or to nest in any axum app.
    pub fn router<S: Clone + Send + Sync + 'static>(&self, auth: Auth) -> Router<S> {
        let server = Arc::new(Server { runtime: self.clone(), auth });
        table()
            .router
            .route(
                "/v1/{*unknown}",
                axum::routing::any(async || Error::new(ErrorCode::NotFound, "There is no such route.")),
            )
            .method_not_allowed_fallback(async || {
                Error::new(ErrorCode::MethodNotAllowed, "The route takes another method.")
            })
            .layer((
                TraceLayer::new_for_http(),
                middleware::from_fn_with_state(server.clone(), origin::check),
                origin::cors(),
                DefaultBodyLimit::max(MAX_BODY_BYTES),
            ))
            .with_state(server)
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        self.log();
        let status = StatusCode::from_u16(self.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
        (status, Json(ErrorBody { error: self.info() })).into_response()
    }
}
