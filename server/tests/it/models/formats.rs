//! The same replies in each provider's own format.

use serde_json::{Value, json};
use subthread::model::{Model, ModelHandle, OpenAiCompatible};

pub(super) const KEY: &str = "sk-test-0123456789";
pub(super) const SIGNATURE: &str = "c2lnbmVkLXRoaW5raW5n";

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(not(feature = "providers"), expect(dead_code))]
pub(super) enum Format {
    Chat,
    Anthropic,
    Gemini,
    Responses,
}

#[cfg(feature = "providers")]
pub(super) const FORMATS: &[Format] = &[Format::Chat, Format::Anthropic, Format::Gemini, Format::Responses];
#[cfg(not(feature = "providers"))]
pub(super) const FORMATS: &[Format] = &[Format::Chat];

/// A reply that read 100 tokens, 60 of them from the cache, and wrote 20.
#[derive(Clone, Copy, Default)]
pub(super) struct Said<'a> {
    /// Signed with [`SIGNATURE`].
    pub(super) thinking: &'a str,
    pub(super) text: &'a str,
    /// A tool's name and its arguments. The call's id is always the same.
    pub(super) call: Option<(&'a str, &'a str)>,
    pub(super) cut_off: bool,
}

pub(super) fn text(text: &str) -> Said<'_> {
    Said { text, ..Said::default() }
}

pub(super) fn call<'a>(name: &'a str, arguments: &'a str) -> Said<'a> {
    Said { call: Some((name, arguments)), ..Said::default() }
}

impl Format {
    pub(super) fn model(self, url: &str) -> Box<dyn Model> {
        self.build(url).0
    }

    pub(super) fn handle(self, url: &str) -> ModelHandle {
        self.build(url).1
    }

    fn build(self, url: &str) -> (Box<dyn Model>, ModelHandle) {
        fn both(model: impl Model + Clone + std::fmt::Debug) -> (Box<dyn Model>, ModelHandle) {
            assert!(!format!("{model:?}").contains(KEY));
            (Box::new(model.clone()), model.into())
        }
        #[cfg(feature = "providers")]
        use subthread::model::{Anthropic, Gemini, OpenAiResponses};
        match self {
            #[cfg(feature = "providers")]
            Self::Anthropic => both(Anthropic::new("claude-sonnet-4-5").base_url(url).api_key(KEY)),
            #[cfg(feature = "providers")]
            Self::Gemini => both(Gemini::new("gemini-3-pro-preview").base_url(url).api_key(KEY)),
            #[cfg(feature = "providers")]
            Self::Responses => both(OpenAiResponses::new("gpt-5").base_url(format!("{url}/v1")).api_key(KEY)),
            _ => both(OpenAiCompatible::new("test").base_url(format!("{url}/v1")).api_key(KEY)),
        }
    }

    pub(super) fn reply(self, said: Said<'_>) -> Vec<Value> {
        match self {
            Self::Chat => chat(said),
            Self::Anthropic => anthropic(said),
            Self::Gemini => gemini(said),
            Self::Responses => responses(said),
        }
    }

    /// A reply up to its text, without the events that end it.
    pub(super) fn unfinished(self, words: &str) -> Vec<Value> {
        let mut events = self.reply(text(words));
        events.truncate(events.iter().position(|event| event.to_string().contains(words)).unwrap() + 1);
        events
    }

    /// The event of a server that became overloaded while replying.
    pub(super) fn overloaded(self) -> Value {
        match self {
            Self::Chat => json!({"error": {"message": "Overloaded", "type": "server_error", "code": null}}),
            Self::Anthropic => json!({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}),
            Self::Gemini => json!({"error": {"code": 503, "message": "Overloaded", "status": "UNAVAILABLE"}}),
            Self::Responses => json!({"type": "response.failed", "response": {
                "id": "resp_1", "status": "failed", "instructions": "Say when the prompt is too long.",
                "error": {"code": "server_error", "message": "Overloaded"},
            }}),
        }
    }

    pub(super) fn ping(self) -> &'static str {
        if self == Self::Anthropic { "event: ping\ndata: {\"type\": \"ping\"}\n\n" } else { ": ping\n\n" }
    }
}

pub(super) fn delta(delta: Value) -> Value {
    json!({"id": "chatcmpl-1", "object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": null}]})
}

pub(super) fn finish(reason: &str) -> Value {
    json!({"choices": [{"index": 0, "delta": {}, "finish_reason": reason}]})
}

fn chat(said: Said<'_>) -> Vec<Value> {
    let mut events =
        vec![json!({"choices": [], "prompt_filter_results": []}), delta(json!({"role": "assistant", "content": ""}))];
    events.push(delta(json!({"reasoning_content": said.thinking, "content": null})));
    events.push(delta(json!({"content": said.text})));
    if let Some((name, arguments)) = said.call {
        let mut call =
            json!({"index": 0, "id": "call_1", "type": "function", "function": {"name": name, "arguments": ""}});
        if !said.thinking.is_empty() {
            call["extra_content"] = json!({"google": {"thought_signature": SIGNATURE}});
        }
        events.push(delta(json!({"tool_calls": [call]})));
        events.push(delta(json!({"tool_calls": [{"index": 0, "function": {"arguments": arguments}}]})));
    }
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 20, "prompt_tokens_details": {"cached_tokens": 60}});
    events.extend([
        finish(if said.cut_off { "length" } else { "stop" }),
        json!({"choices": [], "usage": usage}),
        json!("[DONE]"),
    ]);
    events
}

fn anthropic(said: Said<'_>) -> Vec<Value> {
    let mut blocks = Vec::new();
    if !said.thinking.is_empty() {
        let deltas = vec![
            json!({"type": "thinking_delta", "thinking": said.thinking}),
            json!({"type": "signature_delta", "signature": SIGNATURE}),
        ];
        blocks.push((json!({"type": "thinking", "thinking": "", "signature": ""}), deltas));
    }
    if !said.text.is_empty() {
        blocks.push((json!({"type": "text", "text": ""}), vec![json!({"type": "text_delta", "text": said.text})]));
    }
    if let Some((name, arguments)) = said.call {
        let block = json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": {}});
        blocks.push((block, vec![json!({"type": "input_json_delta", "partial_json": arguments})]));
    }
    let mut events = vec![json!({"type": "message_start", "message": {
        "id": "msg_1", "type": "message", "role": "assistant", "model": "claude-sonnet-4-5", "content": [], "stop_reason": null,
        "usage": {"input_tokens": 30, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 60, "output_tokens": 1},
    }})];
    for (index, (block, deltas)) in blocks.into_iter().enumerate() {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": block}));
        events
            .extend(deltas.iter().map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta})));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let reason = if said.cut_off { "max_tokens" } else { said.call.map_or("end_turn", |_| "tool_use") };
    events.push(json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 20}}));
    events.push(json!({"type": "message_stop"}));
    events
}

fn gemini(said: Said<'_>) -> Vec<Value> {
    let mut parts = Vec::new();
    if !said.thinking.is_empty() {
        parts.push(json!({"text": said.thinking, "thought": true}));
    }
    if !said.text.is_empty() {
        parts.push(json!({"text": said.text}));
    }
    if let Some((name, arguments)) = said.call {
        let mut part =
            json!({"functionCall": {"name": name, "args": serde_json::from_str::<Value>(arguments).unwrap()}});
        if !said.thinking.is_empty() {
            part["thoughtSignature"] = SIGNATURE.into();
        }
        parts.push(part);
    }
    let chunk =
        |part| json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "index": 0}], "responseId": "r1"});
    let mut last = chunk(json!({"text": ""}));
    last["candidates"][0]["finishReason"] = if said.cut_off { "MAX_TOKENS" } else { "STOP" }.into();
    last["usageMetadata"] = json!({
        "promptTokenCount": 100, "cachedContentTokenCount": 60, "candidatesTokenCount": 15, "thoughtsTokenCount": 5, "totalTokenCount": 120,
    });
    parts.into_iter().map(chunk).chain([last]).collect()
}

fn responses(said: Said<'_>) -> Vec<Value> {
    let status = if said.cut_off { "incomplete" } else { "completed" };
    // Each item as it starts, its one delta, and the item as it ends.
    let mut items = Vec::new();
    if !said.thinking.is_empty() {
        let summary = json!([{"type": "summary_text", "text": said.thinking}]);
        items.push((
            json!({"type": "reasoning", "id": "rs_1", "summary": []}),
            json!({"type": "response.reasoning_summary_text.delta", "summary_index": 0, "delta": said.thinking}),
            json!({"type": "reasoning", "id": "rs_1", "summary": summary, "encrypted_content": SIGNATURE}),
        ));
    }
    if !said.text.is_empty() {
        let content = json!([{"type": "output_text", "text": said.text, "annotations": []}]);
        items.push((
            json!({"type": "message", "id": "msg_1", "role": "assistant", "status": "in_progress", "content": []}),
            json!({"type": "response.output_text.delta", "content_index": 0, "delta": said.text}),
            json!({"type": "message", "id": "msg_1", "role": "assistant", "status": status, "content": content}),
        ));
    }
    if let Some((name, arguments)) = said.call {
        let call = |arguments, status| json!({"type": "function_call", "id": "fc_1", "call_id": "call_1", "name": name, "arguments": arguments, "status": status});
        let delta = json!({"type": "response.function_call_arguments.delta", "delta": arguments});
        items.push((call("", "in_progress"), delta, call(arguments, status)));
    }
    let mut response =
        json!({"id": "resp_1", "object": "response", "model": "gpt-5", "status": "in_progress", "output": []});
    let mut events = vec![json!({"type": "response.created", "response": response})];
    for (index, (start, mut delta, end)) in items.iter().cloned().enumerate() {
        (delta["item_id"], delta["output_index"]) = (start["id"].clone(), index.into());
        events.push(json!({"type": "response.output_item.added", "output_index": index, "item": start}));
        events.extend([delta, json!({"type": "response.output_item.done", "output_index": index, "item": end})]);
    }
    response["status"] = status.into();
    response["incomplete_details"] = json!(said.cut_off.then(|| json!({"reason": "max_output_tokens"})));
    response["output"] = items.into_iter().map(|(.., end)| end).collect();
    response["usage"] = json!({"input_tokens": 100, "input_tokens_details": {"cached_tokens": 60}, "output_tokens": 20, "total_tokens": 120});
    events.push(json!({"type": format!("response.{status}"), "response": response}));
    events
}
