//! What is particular to Anthropic, Gemini or OpenAI Responses.

use serde_json::{Value, json};
use subthread::model::{Anthropic, Gemini, ModelErrorKind, OpenAiResponses};

use super::formats::{Format, text};
use super::server::{Server, events, framed, refusal, streamed};
use super::{ask, says};

#[tokio::test]
async fn a_model_that_cannot_reason_is_asked_for_its_reasoning_only_once() {
    let refused =
        json!({"error": {"message": "Encrypted content is not supported with this model.", "param": "include"}});
    let reply = || events(Format::Responses.reply(text("Hi")));
    let server = Server::answering([refusal(400, refused), reply(), reply()]).await;
    let model = OpenAiResponses::new("gpt-4.1").base_url(&server.url);
    for _ in 0..2 {
        assert_eq!(ask(&model, &says("Hi")).await.unwrap().0.text, "Hi");
    }
    let asked = Vec::from_iter(server.received().iter().map(|sent| sent.body.get("include").is_some()));
    assert_eq!(asked, [true, false, false]);
}

#[tokio::test]
async fn a_refusal_or_a_botched_call_is_not_an_answer() {
    for (format, ordinary, ending, kind) in [
        (Format::Anthropic, "end_turn", "refusal", ModelErrorKind::Fatal),
        (Format::Gemini, "STOP", "SAFETY", ModelErrorKind::Fatal),
        (Format::Gemini, "STOP", "MALFORMED_FUNCTION_CALL", ModelErrorKind::Transient),
    ] {
        let server = Server::answering([streamed(framed(format.reply(text("Hi"))).replace(ordinary, ending))]).await;
        let error = ask(&*format.model(&server.url), &says("Hi")).await.unwrap_err();
        assert_eq!(error.kind, kind, "{ending}: {error}");
    }
    let server = Server::answering([events([json!({"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}})])]).await;
    let error = ask(&*Format::Gemini.model(&server.url), &says("Hi")).await.unwrap_err();
    assert_eq!(error.kind, ModelErrorKind::Fatal, "{error}");
}

#[tokio::test]
async fn an_unknown_claude_model_gets_an_output_cap_and_may_go_uncached() {
    let server = Server::answering([events(Format::Anthropic.reply(text("Hi")))]).await;
    let model = Anthropic::new("claude-next").base_url(format!("{}/v1/", server.url)).without_prompt_caching();
    let mut request = says(" ");
    request.settings.top_p = Some(0.5);
    ask(&model, &request).await.unwrap();

    let sent = &server.received()[0];
    assert_eq!((sent.uri.as_str(), sent.headers.get("x-api-key")), ("/v1/messages", None));
    let messages = json!([{"role": "user", "content": [{"type": "text", "text": "(empty message)"}]}]);
    assert_eq!(
        sent.body,
        json!({"model": "claude-next", "messages": messages, "max_tokens": 8192, "top_p": 0.5, "stream": true})
    );
}

#[tokio::test]
async fn extra_generation_settings_join_geminis_own() {
    let server = Server::answering([events(Format::Gemini.reply(text("Hi")))]).await;
    let thinking: Value = json!({"includeThoughts": true});
    let model = Gemini::new("gemini-2.5-flash")
        .base_url(&server.url)
        .extra("generationConfig", json!({"thinkingConfig": thinking}));
    let mut request = says("Hi");
    (request.settings.temperature, request.settings.top_p) = (Some(0.25), Some(0.5));
    ask(&model, &request).await.unwrap();
    assert_eq!(
        server.body(0)["generationConfig"],
        json!({"temperature": 0.25, "topP": 0.5, "thinkingConfig": thinking})
    );
}
