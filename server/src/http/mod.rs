//! The HTTP routes and the socket, as an axum router. Each handler is a thin call to the in-process client.

mod admin;
mod ai_sdk;
mod auth;
mod extract;
mod files;
#[cfg(feature = "jwt")]
mod jwt;
mod origin;
mod routes;
mod serve;
mod socket;

use std::sync::Arc;

use axum::{
    Json, Router,
    extract::DefaultBodyLimit,
    http::StatusCode,
    middleware,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use tower_http::trace::TraceLayer;

pub use auth::{Auth, Credentials, Session};
#[cfg(feature = "jwt")]
pub use jwt::Jwt;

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

impl Runtime {
    /// The routes and the socket, to serve as they are or to nest in any axum app.
    pub fn router<S: Clone + Send + Sync + 'static>(&self, auth: Auth) -> Router<S> {
        const THREAD: &str = "/v1/agents/{agent}/threads/{thread}";
        let on_thread = |rest: &str| format!("{THREAD}/{rest}");
        let server = Arc::new(Server { runtime: self.clone(), auth });
        Router::new()
            .route("/health", get(routes::health))
            .merge(admin::routes())
            .route("/v1/watch", get(socket::upgrade))
            .route("/v1/agents/{agent}/threads", get(routes::list))
            .route("/v1/agents/{agent}/commands/{name}", post(routes::command))
            .route(THREAD, get(routes::state).patch(routes::rename).delete(routes::delete))
            .route(&on_thread("messages"), post(routes::send))
            .route(&on_thread("trigger"), post(routes::trigger))
            .route(&on_thread("regenerate"), post(routes::regenerate))
            .route(&on_thread("stop"), post(routes::stop))
            .route(&on_thread("actions/{id}"), post(routes::answer))
            .route(&on_thread("actions/{id}/claim"), post(routes::claim))
            .route(&on_thread("files/{id}"), get(files::get))
            .route("/v1/agents/{agent}/chat", post(ai_sdk::chat))
            .route("/v1/agents/{agent}/chat/{thread}", get(ai_sdk::messages))
            .route("/v1/agents/{agent}/chat/{thread}/stream", get(ai_sdk::resume))
            .route(&on_thread("runs/{id}"), get(routes::run))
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
