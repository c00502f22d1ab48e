//! What holds for every provider.

use std::time::{Duration, SystemTime};

use axum::response::Response;
use serde_json::{Value, json};
use subthread::model::{Attachment, FinishReason, ModelError, ModelErrorKind, Request, ToolSpec, Turn};
use subthread::protocol::Usage;

use super::formats::{FORMATS, Format, KEY, SIGNATURE, Said, call, text};
use super::server::{Server, endless, events, framed, refusal, with_header};
use super::{ask, raw_call, says, turn};

const THOUGHTFUL: Said = Said {
    thinking: "Let me see",
    text: "Looking",
    call: Some(("search", r#"{"n":9007199254740993}"#)),
    cut_off: false,
};

fn with_search() -> Request {
    let input_schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}});
    let search = ToolSpec { name: "search".into(), description: "Searches.".into(), input_schema };
    Request { instructions: "Be brief.".into(), tools: vec![search.into()], ..says("Find it") }
}

async fn failure(format: Format, answer: Response) -> ModelError {
    let server = Server::answering([answer]).await;
    ask(&*format.model(&server.url), &says("Hi")).await.unwrap_err()
}

#[tokio::test]
async fn a_reply_has_thinking_text_calls_and_usage() {
    for format in FORMATS {
        let server = Server::answering([events(format.reply(THOUGHTFUL))]).await;
        let (heard, finish) = ask(&*format.model(&server.url), &with_search()).await.unwrap();
        assert_eq!((&*heard.reasoning, &*heard.text), ("Let me see", "Looking"), "{format:?}");
        assert_eq!(finish.calls, [raw_call("search", r#"{"n":9007199254740993}"#)], "{format:?}");
        let cache_write_tokens = if matches!(format, Format::Anthropic) { 10 } else { 0 };
        let usage =
            Usage { input_tokens: 100, output_tokens: 20, cached_input_tokens: 60, cache_write_tokens, cost: None };
        assert_eq!((finish.usage, finish.reason), (Some(usage), FinishReason::Stop), "{format:?}");
    }
}

#[test]
fn each_has_the_name_that_traces_know_it_by() {
    let names: Vec<_> = FORMATS.iter().filter_map(|format| format.model("http://127.0.0.1").provider()).collect();
    assert_eq!(names, ["openai", "anthropic", "gcp.gemini", "openai"][..FORMATS.len()]);
}

#[tokio::test]
async fn a_request_has_its_key_in_a_header_and_its_settings_in_the_body() {
    for format in FORMATS {
        let server = Server::answering([events(format.reply(text("Hi")))]).await;
        let mut request = with_search();
        request.settings.max_output_tokens = Some(77);
        request.settings.extra.insert("custom".into(), true.into());
        let (_, finish) = ask(&*format.model(&server.url), &request).await.unwrap();
        assert_eq!(finish.replay, None, "{format:?} stores a plain reply twice");

        let (uri, header, fields) = match format {
            Format::Chat => ("/v1/chat/completions", "authorization", json!({"/max_tokens": 77})),
            Format::Anthropic => (
                "/v1/messages",
                "x-api-key",
                json!({
                    "/max_tokens": 77,
                    "/system/0/cache_control/type": "ephemeral",
                    "/messages/0/content/0/cache_control/type": "ephemeral",
                }),
            ),
            Format::Gemini => (
                "/v1beta/models/gemini-3-pro-preview:streamGenerateContent?alt=sse",
                "x-goog-api-key",
                json!({"/generationConfig/maxOutputTokens": 77, "/systemInstruction/parts/0/text": "Be brief."}),
            ),
            Format::Responses => (
                "/v1/responses",
                "authorization",
                json!({"/max_output_tokens": 77, "/store": false, "/include/0": "reasoning.encrypted_content", "/tools/0/strict": false}),
            ),
        };
        let sent = &server.received()[0];
        assert_eq!(sent.uri, uri);
        assert_eq!(sent.headers[header].to_str().unwrap().trim_start_matches("Bearer "), KEY);
        assert_eq!(sent.headers.contains_key("anthropic-version"), *format == Format::Anthropic);
        assert_eq!(sent.body["custom"], true);
        for (pointer, value) in fields.as_object().unwrap() {
            assert_eq!(sent.body.pointer(pointer), Some(value), "{pointer} in {}", sent.body);
        }
    }
}

#[tokio::test]
async fn signed_thinking_goes_back_to_its_maker_and_to_no_other() {
    for maker in FORMATS {
        let server = Server::answering([events(maker.reply(THOUGHTFUL))]).await;
        let mut request = with_search();
        request.turns.push(turn(ask(&*maker.model(&server.url), &request).await.unwrap()));

        for reader in FORMATS {
            let server = Server::answering([events(reader.reply(text("Done")))]).await;
            ask(&*reader.model(&server.url), &request).await.unwrap();
            let body = server.body(0);
            let json = body.to_string();
            assert!(["Looking", "9007199254740993", "result 0"].iter().all(|part| json.contains(part)), "{json}");
            if reader != maker {
                assert!(!json.contains(SIGNATURE) && !json.contains("Let me see"), "{maker:?} leaked into {json}");
                assert_eq!(json.contains("skip_thought_signature_validator"), *reader == Format::Gemini);
                continue;
            }
            let (thinking, signature) = match reader {
                Format::Chat => {
                    ("/messages/2/reasoning_content", "/messages/2/tool_calls/0/extra_content/google/thought_signature")
                }
                Format::Anthropic => ("/messages/1/content/0/thinking", "/messages/1/content/0/signature"),
                Format::Gemini => ("/contents/1/parts/0/text", "/contents/1/parts/2/thoughtSignature"),
                Format::Responses => ("/input/1/summary/0/text", "/input/1/encrypted_content"),
            };
            assert_eq!(body.pointer(thinking), Some(&json!("Let me see")), "{json}");
            assert_eq!(body.pointer(signature), Some(&json!(SIGNATURE)), "{json}");
        }
    }
}

#[tokio::test]
async fn replay_data_of_another_version_or_shape_is_ignored() {
    for format in FORMATS {
        for (field, value) in [("version", json!(2)), ("model", json!("other")), ("data", json!(7))] {
            let server =
                Server::answering([events(format.reply(THOUGHTFUL)), events(format.reply(text("Done")))]).await;
            let (model, mut request) = (format.model(&server.url), with_search());
            let (heard, mut finish) = ask(&*model, &request).await.unwrap();
            finish.replay.as_mut().unwrap()[field] = value;
            request.turns.push(turn((heard, finish)));
            ask(&*model, &request).await.unwrap();
            assert!(!server.body(1).to_string().contains(SIGNATURE), "{format:?} with another {field}");
        }
    }
}

#[tokio::test]
async fn arguments_that_were_cut_off_are_not_mended() {
    // Gemini sends each call whole.
    for format in FORMATS.iter().filter(|format| **format != Format::Gemini) {
        let said = Said { cut_off: true, ..call("search", r#"{"task":"ab"#) };
        let server = Server::answering([events(format.reply(said))]).await;
        let (_, finish) = ask(&*format.model(&server.url), &with_search()).await.unwrap();
        let expected = (vec![raw_call("search", r#"{"task":"ab"#)], FinishReason::Length);
        assert_eq!((finish.calls, finish.reason), expected, "{format:?}");
    }
}

#[tokio::test]
async fn images_pdfs_and_text_documents_are_sent() {
    let file = |media_type: &str, bytes: &'static str| Attachment {
        media_type: media_type.into(),
        filename: None,
        bytes: bytes.into(),
    };
    let files =
        vec![file("image/png", "picture"), file("application/pdf", "document"), file("text/markdown", "# Notes")];
    let request = Request { turns: vec![Turn::User { text: String::new(), files }], ..Request::default() };
    for format in FORMATS {
        let server = Server::answering([events(format.reply(text("Hi")))]).await;
        ask(&*format.model(&server.url), &request).await.unwrap();
        let json = server.body(0).to_string();
        for part in ["image/png", "cGljdHVyZQ==", "application/pdf", "ZG9jdW1lbnQ=", "# Notes"] {
            assert!(json.contains(part), "{part} is not in {json}");
        }
    }
}

#[tokio::test]
async fn requests_share_a_connection() {
    for format in FORMATS {
        let server = Server::answering((0..8).map(|_| events(format.reply(text("Hi"))))).await;
        let model = format.model(&server.url);
        for _ in 0..8 {
            ask(&*model, &says("Hi")).await.unwrap();
        }
        let peers = std::collections::HashSet::<_>::from_iter(server.received().iter().map(|sent| sent.peer));
        assert!(peers.len() <= 2, "{format:?} used {peers:?}");
    }
}

#[tokio::test]
async fn a_stream_that_breaks_off_is_a_transient_failure() {
    for format in FORMATS {
        let cut = failure(*format, events(format.unfinished("Partial"))).await;
        assert_eq!(cut, ModelError::transient("the reply ended before the model had finished"), "{format:?}");
        let overloaded =
            failure(*format, events(format.unfinished("Partial").into_iter().chain([format.overloaded()]))).await;
        assert_eq!(overloaded, ModelError::transient("the provider broke off its reply: Overloaded"), "{format:?}");
    }
}

#[tokio::test]
async fn a_reply_that_never_ends_is_refused() {
    for format in FORMATS {
        let start = format.unfinished(&"x".repeat(1 << 20));
        let answer = endless(framed(start.clone()), framed(start.last().cloned()), Duration::ZERO);
        assert_eq!(failure(*format, answer).await, ModelError::fatal("the reply is over the limit of 8 MiB"));
    }
}

#[tokio::test]
async fn refusals_are_told_apart() {
    use ModelErrorKind::{ContextOverflow, Fatal, Transient};
    let saying = |message: &str| json!({"error": {"type": "invalid_request_error", "message": message}});
    let cases: [(u16, Value, _); 10] = [
        (400, json!({"error": {"code": "context_length_exceeded", "message": "Too long"}}), ContextOverflow),
        (400, saying("prompt is too long: 210000 tokens > 200000 maximum"), ContextOverflow),
        (400, saying("The input token count (9) exceeds the maximum number of tokens allowed (8)."), ContextOverflow),
        (400, saying("request (9 tokens) exceeds the available context size (8 tokens)"), ContextOverflow),
        (400, saying("Unknown parameter"), Fatal),
        (404, saying("No such model"), Fatal),
        (429, json!({"error": {"code": "insufficient_quota", "message": "Check your plan"}}), Fatal),
        (429, saying("Rate limit reached"), Transient),
        (502, json!("<html>Bad gateway</html>"), Transient),
        (529, json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}), Transient),
    ];
    for format in FORMATS {
        for (status, body, kind) in &cases {
            assert_eq!(failure(*format, refusal(*status, body)).await.kind, *kind, "{format:?}: {body}");
        }
    }
}

#[tokio::test]
async fn a_wait_is_read_from_wherever_it_is_given() {
    let limited = |name, value: &str| with_header(refusal(429, ""), name, value);
    let delay =
        json!({"error": {"details": [{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}]}});
    for format in FORMATS {
        for (answer, millis) in [
            (limited("retry-after", "7"), Some(7000)),
            (limited("retry-after-ms", "250"), Some(250)),
            (limited("retry-after", "-1"), None),
            (refusal(429, &delay), Some(37_000)),
        ] {
            assert_eq!(failure(*format, answer).await.retry_after, millis.map(Duration::from_millis));
        }
        let tomorrow = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(86_400));
        let wait = failure(*format, limited("retry-after", &tomorrow)).await.retry_after.unwrap();
        assert!((80_000..=86_400).contains(&wait.as_secs()));
    }
}

#[tokio::test]
async fn a_key_is_in_no_error_and_follows_no_redirect() {
    for format in FORMATS {
        let echo = json!({"error": {"message": format!("Wrong key:\n{KEY}")}});
        let error = failure(*format, refusal(401, echo)).await;
        assert_eq!(error, ModelError::fatal("the provider answered 401 Unauthorized: Wrong key: [redacted]"));

        let elsewhere = Server::answering([]).await;
        let error = failure(*format, with_header(refusal(307, ""), "location", &elsewhere.url)).await;
        assert!(error.kind == ModelErrorKind::Fatal && error.message.contains("Redirects are not followed"));
        assert!(elsewhere.received().is_empty());
    }
}
