//! The webhook, Slack and Telegram channels, against a local server that answers as each service does.

use std::{sync::Arc, time::Duration};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
};
use parking_lot::Mutex;
use subthread::{Channel, Deliver, Slack, Telegram, Webhook, protocol::DeliveryStatus};

use super::{
    delivery::{delivered, delivering, delivery},
    *,
};

const SECRET: &str = "whsec_c2VjcmV0IGZvciB0aGUgdGVzdHMgYWxvbmU=";

type Received = Arc<Mutex<Vec<(Uri, HeaderMap, String)>>>;

/// Gives these answers in order, and then `{"ok": true}`. A 429 asks for 30 seconds.
async fn serve(answers: Vec<(u16, Value)>) -> (String, Received) {
    let received = Received::default();
    let record = received.clone();
    let router = Router::new().fallback(move |uri: Uri, headers: HeaderMap, body: String| {
        let mut record = record.lock();
        let (status, answer) = answers.get(record.len()).cloned().unwrap_or((200, json!({ "ok": true })));
        record.push((uri, headers, body));
        let wait = (status == 429 && answer.get("parameters").is_none()).then_some([("retry-after", "30")]);
        std::future::ready((StatusCode::from_u16(status).unwrap(), wait, axum::Json(answer)))
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    (url, received)
}

async fn send(channel: impl Channel, token: &str, text: &str) -> TestRuntime {
    let child = define_agent("child").model(once(Reply::text(text)));
    go(App::new().agent(delivering(&child, "Go", token, Deliver::to(["out", "out:*"]))).channel("out", channel)).await
}

fn bodies(received: &Received) -> Vec<Value> {
    received.lock().iter().map(|(.., body)| serde_json::from_str(body).unwrap()).collect()
}

/// How a delivery stands after its first attempt failed.
async fn first_failure(channel: impl Channel) -> (DeliveryStatus, String) {
    let runtime = send(channel, "out:1", "Hello").await;
    let failed = delivery(&runtime, |it| it.failures == 1).await;
    (failed.status, failed.last_error.unwrap())
}

#[tokio::test]
async fn a_webhook_is_signed_and_retried_with_one_id_and_body() {
    let (url, received) = serve(vec![(500, Value::Null)]).await;
    let runtime = send(Webhook::new(&url, &format!("{SECRET}\n")).unwrap(), "out", "Hello").await;
    delivery(&runtime, |it| it.failures == 1).await;
    runtime.advance(Duration::from_secs(1));
    let done = delivered(&runtime).await;

    for (_, headers, body) in received.lock().iter() {
        standardwebhooks::Webhook::new(SECRET).unwrap().verify(body.as_bytes(), headers).unwrap();
        assert_eq!(headers["webhook-id"], done.delivery_id);
    }
    let [first, second] = &bodies(&received)[..] else { panic!("there were not two attempts") };
    let data = json!({
        "agent": "child", "threadId": done.message.thread_id, "runId": done.message.run_id, "status": "completed",
        "text": "Hello", "scope": "local", "parentThreadId": "main", "target": { "channel": "out" },
    });
    assert_eq!((first, &first["type"], &first["data"]), (second, &json!("subagent.completed"), &data));
}

#[tokio::test]
async fn slack_gets_no_markup_or_mentions() {
    let (url, received) = serve(vec![]).await;
    let runtime = send(Slack::at(&url, "xoxb-1").unwrap(), "out:C1:17.5", "<!channel> *a* & <@U1>").await;
    delivered(&runtime).await;
    let body = json!({
        "channel": "C1", "thread_ts": "17.5", "text": "&lt;!channel&gt; *a* &amp; &lt;@U1&gt;",
        "mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false,
    });
    assert_eq!(bodies(&received), [body]);
    let (uri, headers, _) = received.lock().remove(0);
    assert_eq!((uri.path(), headers["authorization"].to_str().unwrap()), ("/chat.postMessage", "Bearer xoxb-1"));
}

#[tokio::test]
async fn telegram_gets_mentions_as_code_and_follows_a_group_that_moved() {
    let moved = json!({ "ok": false, "description": "Bad Request", "parameters": { "migrate_to_chat_id": -1009 } });
    let (url, received) = serve(vec![(400, moved)]).await;
    let runtime = send(Telegram::at(&url, "1:key").unwrap(), "out:-9:4", "🦀 @ada *a*").await;
    delivered(&runtime).await;
    let body = json!({
        "chat_id": -1009, "message_thread_id": 4, "text": "🦀 @ada *a*",
        "entities": [{ "type": "code", "offset": 3, "length": 4 }], "link_preview_options": { "is_disabled": true },
    });
    assert_eq!((&bodies(&received)[1], received.lock()[0].0.path()), (&body, "/bot1:key/sendMessage"));
}

#[tokio::test]
async fn a_long_text_arrives_whole_in_paced_pieces_and_a_retry_repeats_only_the_piece_that_failed() {
    let (url, received) = serve(vec![(200, json!({ "ok": true })), (502, Value::Null)]).await;
    let text = format!("{}\n{}", "a".repeat(3000), "🦀".repeat(3000));
    let runtime = send(Telegram::at(&url, "1:key").unwrap().default_chat("7"), "out", &text).await;
    for (requests, progress) in [(1, (1, 0)), (2, (1, 1)), (3, (2, 1))] {
        delivery(&runtime, |it| (it.pieces_sent, it.failures) == progress).await;
        runtime.at_rest().await;
        assert_eq!(received.lock().len(), requests);
        runtime.advance(Duration::from_secs(1));
    }
    delivered(&runtime).await;
    let pieces: Vec<_> = bodies(&received).iter().map(|body| body["text"].as_str().unwrap().to_owned()).collect();
    assert_eq!(pieces, [&text[..3001], &"🦀".repeat(2048), &"🦀".repeat(2048), &"🦀".repeat(952)]);

    let ampersands = "&".repeat(1000);
    assert_eq!(Slack::at(&url, "xoxb-1").unwrap().split(&ampersands), [&ampersands[..800], &ampersands[800..]]);
}

#[tokio::test]
async fn each_services_errors_park_or_retry_as_it_documents() {
    use DeliveryStatus::{Parked, Pending};
    let slack = |error| json!({ "ok": false, "error": error });
    for (service, answer, status, reason) in [
        ("webhook", (410, Value::Null), Parked, "410 Gone"),
        ("webhook", (404, Value::Null), Pending, "404"),
        ("webhook", (429, Value::Null), Pending, "pause of 30s"),
        ("slack", (200, slack("channel_not_found")), Parked, "channel_not_found"),
        ("slack", (200, slack("internal_error")), Pending, "internal_error"),
        ("slack", (429, slack("ratelimited")), Pending, "pause of 30s"),
        ("telegram", (403, json!({ "ok": false, "description": "Forbidden: blocked" })), Parked, "blocked"),
        ("telegram", (429, json!({ "ok": false, "parameters": { "retry_after": 7 } })), Pending, "pause of 7s"),
    ] {
        let (url, _) = serve(vec![answer]).await;
        let failure = match service {
            "webhook" => first_failure(Webhook::new(&url, SECRET).unwrap()).await,
            "slack" => first_failure(Slack::at(&url, "xoxb-1").unwrap()).await,
            _ => first_failure(Telegram::at(&url, "1:key").unwrap()).await,
        };
        assert!(failure.0 == status && failure.1.contains(reason), "{service}: {failure:?}");
    }
}

#[tokio::test]
async fn a_broken_connection_is_retried_and_its_error_has_no_token() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { drop(listener.accept().await) });
    let (status, reason) = first_failure(Telegram::at(&url, "1:hush").unwrap()).await;
    assert!(status == DeliveryStatus::Pending && !reason.contains("hush"), "{reason}");
}

#[test]
fn a_bad_address_or_secret_is_refused_at_once() {
    for (url, secret) in [("127.0.0.1/hook", SECRET), ("http://127.0.0.1", "not base64"), ("http://127.0.0.1", "")] {
        assert_eq!(Webhook::new(url, secret).err().map(|error| error.code), Some(ErrorCode::InvalidRequest));
    }
}
