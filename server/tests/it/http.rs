//! The routes and the socket, over a real connection.

mod fuzz;

use std::time::{Duration, SystemTime};

use futures_util::{SinkExt, StreamExt};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use subthread::{App, Auth, Error, Session};
use tokio::net::TcpStream;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async};

use crate::support::*;

const THREAD: &str = "/v1/agents/support/threads/main";

struct Server(String);

impl Server {
    async fn start(app: App, auth: Auth) -> Self {
        let (runtime, listener) = (open(app).await, auth.listen("127.0.0.1:0").await.unwrap());
        let address = format!("{}/api", listener.local_addr().unwrap());
        let router = axum::Router::new().nest("/api", runtime.router(auth));
        tokio::spawn(async { axum::serve(listener, router).await });
        Self(address)
    }

    async fn local() -> Self {
        Self::start(App::new().agent(echo("support")), Auth::local()).await
    }

    /// The token is the scope. `brief` lasts a moment, and `bad` is refused.
    async fn with_tokens() -> Self {
        let auth = Auth::new(async |credentials| match credentials.token.as_deref() {
            None | Some("bad") => Err(Error::unauthorized()),
            Some("brief") => Ok(Session::new("brief")?.expires_at(SystemTime::now() + Duration::from_millis(300))),
            Some(token) => Session::new(token),
        });
        let app = App::new().agent(echo("support")).scope_key(|token: String| token);
        Self::start(app, auth.allowed_origins(["https://app.example/"])).await
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        reqwest::Client::builder().no_proxy().build().unwrap().request(method, format!("http://{}{path}", self.0))
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.request(Method::GET, path)
    }

    fn send(&self, body: impl ToString) -> RequestBuilder {
        self.request(Method::POST, &format!("{THREAD}/messages")).body(body.to_string())
    }

    async fn socket(&self, frames: impl IntoIterator<Item = Value>) -> Socket {
        let mut socket = connect_async(format!("ws://{}/v1/watch", self.0)).await.unwrap().0;
        for frame in frames {
            socket.send(frame.to_string().into()).await.unwrap();
        }
        Socket(socket)
    }
}

struct Socket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl Socket {
    async fn next(&mut self, kind: &str) -> Value {
        loop {
            let frame: Value = serde_json::from_str(self.0.next().await.unwrap().unwrap().to_text().unwrap()).unwrap();
            if frame["type"] == kind {
                return frame;
            }
        }
    }
}

fn watch(thread: impl ToString) -> Value {
    json!({ "type": "watch", "agent": "support", "threadId": thread.to_string() })
}

async fn reply(request: RequestBuilder) -> (u16, Value) {
    let response = request.send().await.unwrap();
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

async fn status(request: RequestBuilder) -> u16 {
    reply(request).await.0
}

#[tokio::test]
async fn a_send_is_acknowledged_once_however_often_it_is_repeated() {
    let server = Server::local().await;
    let body = json!({ "text": "Hello\nthere", "messageId": "m1" });
    let (first, second) = tokio::join!(reply(server.send(&body)), reply(server.send(&body)));
    assert_eq!((first.0, &first), (202, &second));

    let run = reply(server.get(&format!("{THREAD}/runs/{}?wait=true", first.1["runId"].as_str().unwrap()))).await.1;
    assert_eq!((&run["status"], &run["text"]), (&json!("completed"), &json!("support: Hello\nthere")));
    assert_eq!(reply(server.send(&body)).await, first);
    let state = reply(server.get(THREAD)).await.1;
    assert_eq!((&state["thread"]["title"], state["messages"].as_array().unwrap().len()), (&json!("Hello"), 2));
    assert_eq!(status(server.request(Method::DELETE, THREAD)).await, 204);
    assert_eq!(reply(server.get(THREAD)).await.1["error"]["code"], "thread_not_found");
}

#[tokio::test]
async fn bad_input_gets_a_coded_error_that_names_the_field_and_changes_nothing() {
    let server = Server::local().await;
    let cases = [
        (server.send("{"), 400, "EOF"),
        (server.send(json!({})), 400, "text"),
        (server.send(json!({ "text": 5 })), 400, "text"),
        (server.send(json!({ "text": " " })), 400, "text"),
        (server.send(json!({ "text": "a", "whenBusy": "never" })), 400, "whenBusy"),
        (server.send(json!({ "text": "a", "identity": "root" })), 400, "identity"),
        (server.send(json!({ "text": "a", "messageId": "" })), 400, "messageId"),
        (server.send(json!({ "text": "a", "messageId": format!("msg_{}", "0".repeat(24)) })), 400, "messageId"),
        (server.send(format!("{{\"text\":\"a\",\"metadata\":{}", "[".repeat(5000))), 400, "metadata"),
        (server.send(json!({ "text": "a".repeat(8 << 20) })), 413, "8 MiB"),
        (server.get("/v1/agents/support/threads?limit=x"), 400, "limit"),
        (server.get("/v1/agents/support/threads?limit=999"), 400, "limit"),
        (server.get("/v1/agents/support/threads?cursor=x"), 400, "cursor"),
        (server.get("/v1/agents/support/threads/a%00b"), 400, "threadId"),
        (server.get("/v1/agents/nobody/threads"), 404, "agent"),
        (server.get("/v1/nothing"), 404, "route"),
        (server.get("/v1/watch"), 400, "WebSocket"),
        (server.request(Method::PUT, THREAD), 405, "method"),
        (server.request(Method::POST, &format!("{THREAD}/stop")), 404, "thread"),
    ];
    for (request, expected, word) in cases {
        let (status, body) = reply(request).await;
        let named = body["error"]["message"].as_str().is_some_and(|message| message.contains(word));
        assert!(status == expected && named && body["error"]["code"].is_string(), "{word}: {status} {body}");
    }
    assert_eq!(reply(server.get("/v1/agents/support/threads")).await.1, json!({ "items": [] }));
}

#[tokio::test]
async fn without_an_authenticator_only_this_machine_is_served() {
    let server = Server::local().await;
    let with = |name, value| status(server.get("/health").header(name, value));
    assert_eq!([with("origin", "http://localhost:5173").await, with("host", "[::1]:80").await], [200; 2]);
    let refused = [
        ("host", "site.example"),
        ("origin", "https://site.example"),
        ("origin", "null"),
        ("origin", "http://localhost.site.example"),
    ];
    for (name, value) in refused {
        assert_eq!(with(name, value).await, 403, "{value}");
    }
    assert!(Auth::local().listen("0.0.0.0:0").await.unwrap_err().message.contains("authentication"));
}

#[tokio::test]
async fn tokens_and_origins_are_checked() {
    let server = Server::with_tokens().await;
    let hello = json!({ "text": "Hello" });
    assert_eq!([status(server.send(&hello)).await, status(server.send(&hello).bearer_auth("bad")).await], [401; 2]);
    let from = |origin: &str| server.send(&hello).bearer_auth("acme").header("origin", origin);
    assert_eq!(status(from("http://localhost:5173")).await, 403);
    assert_eq!(status(from("https://api.example").header("host", "api.example")).await, 202);
    let allowed = from("https://app.example").send().await.unwrap();
    assert_eq!(allowed.headers()["access-control-allow-origin"], "https://app.example");
    assert_eq!(status(server.get(THREAD).bearer_auth("other")).await, 404);
}

#[tokio::test]
async fn a_socket_sees_only_its_scope_and_ends_with_its_token() {
    let server = Server::with_tokens().await;
    let hello = |token| json!({ "type": "hello", "token": token });
    assert_eq!(status(server.send(json!({ "text": "Hello" })).bearer_auth("acme")).await, 202);
    let snapshot =
        async |token| server.socket([hello(token), watch("main")]).await.next("snapshot").await["state"].take();
    assert_eq!(snapshot("acme").await["messages"][0]["parts"][0]["text"], "Hello");
    assert_eq!(
        snapshot("other").await,
        json!({ "messages": [], "runs": [], "pendingActions": [], "childActions": [] })
    );

    for (first, code) in
        [(hello("bad"), "unauthorized"), (hello("brief"), "unauthorized"), (watch("main"), "invalid_request")]
    {
        assert_eq!(server.socket([first]).await.next("error").await["error"]["code"], code);
    }
}

#[tokio::test]
async fn a_socket_watches_at_most_a_thousand_threads() {
    let server = Server::local().await;
    let mut socket = server.socket([json!({ "type": "hello" })].into_iter().chain((0..=1000).map(watch))).await;
    let refusal = socket.next("error").await;
    assert_eq!((&refusal["threadId"], &refusal["error"]["code"]), (&json!("1000"), &json!("limit_reached")));
}
