//! A local HTTP server that gives scripted answers in order, and keeps what it was sent.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::ConnectInfo;
use axum::http::{HeaderMap, HeaderValue, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone, Debug)]
pub(crate) struct Received {
    pub(crate) uri: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
    pub(crate) peer: SocketAddr,
}

pub(crate) struct Server {
    pub(crate) url: String,
    received: watch::Receiver<Vec<Received>>,
    _task: AbortOnDropHandle<()>,
}

impl Server {
    pub(crate) async fn answering(answers: impl IntoIterator<Item = Response>) -> Self {
        let answers = Arc::new(Mutex::new(VecDeque::from_iter(answers)));
        let (record, received) = watch::channel(Vec::new());
        let handler = move |ConnectInfo(peer), uri: Uri, headers: HeaderMap, body: Bytes| async move {
            let body = serde_json::from_slice(&body).unwrap_or_default();
            record.send_modify(|all| all.push(Received { uri: uri.to_string(), headers, body, peer }));
            answers.lock().pop_front().unwrap_or_else(|| refusal(400, "the script has no more answers"))
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let service = axum::Router::new().fallback(handler).into_make_service_with_connect_info::<SocketAddr>();
        let task = tokio::spawn(async move { axum::serve(listener, service).await.unwrap() });
        Self { url, received, _task: AbortOnDropHandle::new(task) }
    }

    pub(crate) fn received(&self) -> Vec<Received> {
        self.received.borrow().clone()
    }

    /// Waits for the first request.
    pub(crate) async fn asked(&self) {
        self.received.clone().wait_for(|all| !all.is_empty()).await.unwrap();
    }

    pub(crate) fn body(&self, n: usize) -> Value {
        self.received.borrow()[n].body.clone()
    }
}

/// Server-sent events, named by their `type` where they have one. A string is sent bare.
pub(crate) fn framed(events: impl IntoIterator<Item = Value>) -> String {
    let frame = |event: Value| match (event.as_str(), event["type"].as_str()) {
        (Some(text), _) => format!("data: {text}\n\n"),
        (_, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
        _ => format!("data: {event}\n\n"),
    };
    events.into_iter().map(frame).collect()
}

pub(crate) fn streamed(body: impl Into<Body>) -> Response {
    ([("content-type", "text/event-stream")], body.into()).into_response()
}

pub(crate) fn events(events: impl IntoIterator<Item = Value>) -> Response {
    streamed(framed(events))
}

/// Sends `start`, and then `filler` again and again.
pub(crate) fn endless(start: String, filler: impl Into<Bytes>, pause: Duration) -> Response {
    let filler = stream::repeat(filler.into()).then(move |filler| async move {
        tokio::time::sleep(pause).await;
        filler
    });
    streamed(Body::from_stream(stream::iter([start.into()]).chain(filler).map(Ok::<_, std::io::Error>)))
}

pub(crate) fn refusal(status: u16, body: impl ToString) -> Response {
    (StatusCode::from_u16(status).unwrap(), body.to_string()).into_response()
}

pub(crate) fn with_header(mut response: Response, name: &'static str, value: &str) -> Response {
    response.headers_mut().insert(name, HeaderValue::from_str(value).unwrap());
    response
}
