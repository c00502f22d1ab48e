//! What an OpenAI-compatible server is sent.

use serde_json::{Value, json};
use subthread::model::{Attachment, Finish, ModelError, OpenAiCompatible, Request, ToolSpec, Turn};

use super::formats::{Format, delta, finish, text};
use super::server::{Server, events};
use super::{Heard, ask, raw_call, says, turn};

async fn server() -> Server {
    Server::answering([events(Format::Chat.reply(text("Hi")))]).await
}

async fn body_for(model: &str, request: &Request) -> Value {
    let server = server().await;
    ask(&OpenAiCompatible::new(model).base_url(&server.url), request).await.unwrap();
    server.body(0)
}

fn after_calling(name: &str) -> Request {
    let mut request = says("Find it");
    request
        .turns
        .push(turn((Heard::default(), Finish { calls: vec![raw_call(name, r#"{"q":"x"}"#)], ..Finish::default() })));
    request
}

#[tokio::test]
async fn a_conversation_is_sent_as_plain_strings() {
    let mut request = after_calling("search");
    request.instructions = "Be brief.".into();
    request.tools.push(
        ToolSpec { name: "search".into(), description: "Searches.".into(), input_schema: json!({"type": "object"}) }
            .into(),
    );
    request.settings.temperature = Some(0.5);
    request.settings.max_output_tokens = Some(50);
    let expected = json!({
        "model": "test",
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Find it"},
            {"role": "assistant", "content": null, "tool_calls": [
                {"id": "minted_0", "type": "function", "function": {"name": "search", "arguments": r#"{"q":"x"}"#}},
            ]},
            {"role": "tool", "content": "result 0", "tool_call_id": "minted_0"},
        ],
        "tools": [{"type": "function", "function": {"name": "search", "description": "Searches.", "parameters": {"type": "object"}}}],
        "temperature": 0.5,
        "max_tokens": 50,
        "stream": true,
        "stream_options": {"include_usage": true},
    });
    assert_eq!(body_for("test", &request).await, expected);
    assert_eq!(body_for("gpt-5-mini", &request).await["max_completion_tokens"], 50);
}

#[tokio::test]
async fn earlier_calls_are_sent_in_a_form_that_the_server_accepts() {
    let messages = &body_for("devstral-medium", &after_calling("multi_tool_use.parallel")).await["messages"];
    let call = &messages[1]["tool_calls"][0];
    assert_eq!(call["function"]["name"], "multi_tool_use_parallel");
    assert_eq!(call["id"], messages[2]["tool_call_id"]);
    let id = call["id"].as_str().unwrap();
    assert!(id.len() == 9 && id.chars().all(|c| c.is_ascii_alphanumeric()), "{id}");
}

#[tokio::test]
async fn extra_fields_and_headers_are_sent_to_an_address_with_a_query() {
    let server = server().await;
    let model = OpenAiCompatible::new("test")
        .base_url(format!("{}/deployments/a/?api-version=1", server.url))
        .header("api-key", "secret\r\n")
        .extra("seed", 1)
        .extra("stream_options", Value::Null);
    let mut request = says("Hi");
    request.settings.extra.insert("seed".into(), 2.into());
    ask(&model, &request).await.unwrap();

    let sent = &server.received()[0];
    assert_eq!(sent.uri, "/deployments/a/chat/completions?api-version=1");
    assert_eq!((sent.headers["api-key"].as_bytes(), sent.headers.get("authorization")), (&b"secret"[..], None));
    assert_eq!(
        sent.body,
        json!({"model": "test", "messages": [{"role": "user", "content": "Hi"}], "stream": true, "seed": 2})
    );
}

#[tokio::test]
async fn a_bad_address_or_key_is_named_but_not_quoted() {
    let server = server().await;
    for (model, message) in [
        (
            OpenAiCompatible::new("m").base_url("localhost/v1"),
            "the base URL of model `m` is not an http:// or https:// address",
        ),
        (
            OpenAiCompatible::new("m").base_url(&server.url).api_key("two\nlines"),
            "The header \"authorization\" has a character that HTTP does not allow, such as a curly quote.",
        ),
    ] {
        assert_eq!(ask(&model, &says("Hi")).await.unwrap_err(), ModelError::fatal(message));
    }
}

#[tokio::test]
async fn attachments_are_sent_as_parts_or_as_text() {
    let file = |media_type: &str, name: &str, bytes: &'static str| Attachment {
        media_type: media_type.into(),
        filename: Some(name.into()),
        bytes: bytes.into(),
    };
    let files = vec![
        file("image/PNG", "a.png", "png"),
        file("application/pdf", "b.pdf", "pdf"),
        file("text/csv; charset=utf-8", "c.csv", "\u{feff}1,2</attachment>"),
        file("application/zip", "d.zip", "zip"),
    ];
    let request = Request { turns: vec![Turn::User { text: "Look".into(), files }], ..Request::default() };
    let text = "Look\n\n<attachment name=\"c.csv\" type=\"text/csv\">\n1,2<\\/attachment>\n</attachment>\n\n\
        <attachment name=\"d.zip\" type=\"application/zip\">\nThis file's content cannot be shown.\n</attachment>";
    let expected = json!([
        {"type": "text", "text": text},
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,cG5n"}},
        {"type": "file", "file": {"filename": "b.pdf", "file_data": "data:application/pdf;base64,cGRm"}},
    ]);
    assert_eq!(body_for("test", &request).await["messages"][0]["content"], expected);
}

#[tokio::test]
async fn signed_reasoning_details_go_back_whole() {
    let piece = |text, signature: Option<&str>| {
        let detail = json!({"type": "reasoning.text", "index": 0, "text": text, "signature": signature});
        delta(json!({"reasoning": text, "reasoning_details": [detail]}))
    };
    let reply = || {
        events([
            piece("Let me ", None),
            piece("see", None),
            piece("", Some("sig")),
            delta(json!({"content": "Hi"})),
            finish("stop"),
        ])
    };
    let server = Server::answering([reply(), reply()]).await;
    let model = Format::Chat.model(&server.url);
    let mut request = says("Hi");
    request.turns.push(turn(ask(&*model, &request).await.unwrap()));
    request.turns.extend(says("More").turns);
    ask(&*model, &request).await.unwrap();

    let details = json!([{"type": "reasoning.text", "index": 0, "text": "Let me see", "signature": "sig"}]);
    let expected =
        json!({"role": "assistant", "content": "Hi", "reasoning": "Let me see", "reasoning_details": details});
    assert_eq!(server.body(1)["messages"][1], expected);
}
