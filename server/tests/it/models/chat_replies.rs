//! The liberties that OpenAI-compatible servers take with a reply.

use std::time::Duration;

use axum::response::Response;
use serde_json::{Value, json};
use subthread::model::{Finish, ModelError, ModelErrorKind, RawCall};

use super::formats::{Format, delta, finish, text};
use super::server::{Server, endless, events, framed, refusal, streamed};
use super::{Heard, ask, raw_call, says};

async fn read(answer: Response) -> Result<(Heard, Finish), ModelError> {
    let server = Server::answering([answer]).await;
    ask(&*Format::Chat.model(&server.url), &says("Hi")).await
}

/// The calls made of these pieces, each an index, an id, a name and arguments.
async fn calls(pieces: Value) -> Vec<RawCall> {
    let pieces = pieces.as_array().unwrap().iter().map(|piece| {
        delta(json!({"tool_calls": [{"index": piece[0], "id": piece[1], "function": {"name": piece[2], "arguments": piece[3]}}]}))
    });
    read(events(pieces.chain([finish("tool_calls")]))).await.unwrap().1.calls
}

#[tokio::test]
async fn two_calls_stay_two_whatever_their_indexes_and_ids() {
    let (a, b) = (r#"{"n":1}"#, r#"{"n":2}"#);
    for pieces in [
        json!([[0, "a", "f", a], [0, "b", "f", b]]),
        json!([[null, "a", "f", a], [null, "b", "f", b]]),
        json!([[0, "same", "f", a], [1, "same", "f", b]]),
        json!([[0, "same", "f", a], [0, "same", "f", b]]),
        json!([[null, "", "f", a], [null, "", "f", b]]),
        json!([[0, "a", "f", "{\"n\""], [1, "b", "f", "{\"n\""], [0, null, null, ":1}"], [1, null, null, ":2}"]]),
        json!([[0, "a", "f", "{\"n\""], [0, "b", "f", "{\"n\""], [0, "a", null, ":1}"], [0, "b", null, ":2}"]]),
    ] {
        assert_eq!(calls(pieces.clone()).await, [raw_call("f", a), raw_call("f", b)], "{pieces}");
    }
}

#[tokio::test]
async fn one_call_stays_one_however_it_is_repeated() {
    let whole = r#"{"n":1}"#;
    for pieces in [
        json!([[0, null, "f", whole]]),
        json!([[0, "a", "f", {"n": 1}]]),
        json!([[0, "a", "f", null], [0, null, null, whole], [0, "", "", ""]]),
        json!([[0, "a", "f", "{\"n\""], [0, "a", "f", ":1}"], [0, "a", "f", ""]]),
        json!([[0, "a", "f", "{\"n\""], [0, "fresh", null, ":1}"]]),
        json!([[0, "a", null, ""], [0, null, "f", whole]]),
        json!([[0, "a", "f", "{}"], [0, null, null, whole]]),
        json!([[0, "a", "f", whole], [0, "a", "f", whole]]),
    ] {
        assert_eq!(calls(pieces.clone()).await, [raw_call("f", whole)], "{pieces}");
    }
}

#[tokio::test]
async fn empty_arguments_stay_empty_and_null_overwrites_nothing() {
    assert_eq!(calls(json!([[0, "a", "f", ""], [0, null, null, null]])).await, [raw_call("f", "")]);
}

#[tokio::test]
async fn any_plain_framing_is_read() {
    let (hi, stop) = (delta(json!({"content": "Hi \"é\"\n"})), finish("stop"));
    let pretty = format!("{hi:#}").replace('\n', "\ndata: ");
    for body in [
        format!("data: {hi}\n\ndata: {stop}\n\n"),
        format!("data: {hi}\n\ndata: [DONE]\n\n"),
        format!("\u{feff}data:{hi}\r\n\r\n: ping\r\n\r\ndata:{stop}"),
        format!("data: {hi}\ndata: {stop}\ndata: [DONE]\ndata: not for us\n"),
        format!("data: {pretty}\n\ndata: {stop}\n\n"),
        framed([delta(json!({"content": [{"type": "text", "text": "Hi \"é\"\n"}]})), finish("eos")]),
        json!({"choices": [{"message": {"content": "Hi \"é\"\n"}, "finish_reason": "stop"}], "error": null})
            .to_string(),
    ] {
        assert_eq!(read(streamed(body.clone())).await.unwrap().0.text, "Hi \"é\"\n", "{body}");
    }
}

#[tokio::test]
async fn a_reply_ends_at_done_though_its_body_stays_open() {
    let answer = endless(framed(Format::Chat.reply(text("Hi"))), ": ping\n\n", Duration::from_millis(20));
    assert_eq!(read(answer).await.unwrap().0.text, "Hi");
}

#[tokio::test]
async fn a_failure_inside_a_success_is_never_an_answer() {
    use ModelErrorKind::{ContextOverflow, Fatal, Transient};
    let after_text = |last| events([delta(json!({"content": "Hi"})), last, json!("[DONE]")]);
    for (answer, kind) in [
        (after_text(json!({"error": "upstream went away"})), Transient),
        (after_text(json!({"error": {"code": 502, "message": "Bad gateway"}, "choices": []})), Transient),
        (after_text(json!({"error": {"type": "invalid_request_error", "message": "No"}})), Fatal),
        (
            after_text(json!({"object": "error", "code": 400, "message": "maximum context length is 8"})),
            ContextOverflow,
        ),
        (after_text(finish("error")), Transient),
        (after_text(finish("content_filter")), Fatal),
        (after_text(json!("{\"choices\": [{\"delta\": {\"content\": \"lost")), Transient),
        (refusal(200, json!({"error": {"code": 401, "message": "No credit"}})), Fatal),
        (refusal(200, "<html>Sign in to this network</html>"), Transient),
        (events([json!("[DONE]")]), Transient),
    ] {
        let error = read(answer).await.unwrap_err();
        assert_eq!(error.kind, kind, "{error}");
    }
}

#[tokio::test]
async fn a_line_that_never_ends_is_refused() {
    let error = read(endless("data: ".into(), "x".repeat(1 << 20), Duration::ZERO)).await.unwrap_err();
    assert_eq!(error, ModelError::fatal("the reply is over the limit of 8 MiB"));
}

#[tokio::test]
async fn thinking_that_only_the_total_counts_is_output() {
    let usage = json!({"usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 115}});
    let (_, finish) = read(events([finish("stop"), usage])).await.unwrap();
    assert_eq!(finish.usage.unwrap().output_tokens, 105);
}
