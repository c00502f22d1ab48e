//! Turns the bytes of a reply into deltas and a finish, with no I/O.

use serde_json::Value;

use super::calls::Calls;
use super::event::{Content, Counts, Delta, Event, present};
use super::framing::{Framing, Payloads};
use super::mould::Mould;
use super::{ReasoningField, Replay};
use crate::model::failure::{self, MAX_REPLY_BYTES};
use crate::model::replay::Source;
use crate::model::{Finish, FinishReason, ModelError, Sink};
use crate::protocol::Usage;

#[derive(Default)]
pub(super) struct Decoder {
    framing: Framing,
    reply: Reply,
}

#[derive(Default)]
struct Reply {
    mould: Mould,
    calls: Calls,
    replay: Replay,
    usage: Option<Usage>,
    reason: Option<FinishReason>,
    bytes: usize,
    /// Whether `[DONE]` has come.
    done: bool,
}

struct Reader<'a> {
    reply: &'a mut Reply,
    sink: &'a mut dyn Sink,
}

impl Decoder {
    pub(super) fn push(&mut self, chunk: &[u8], sink: &mut dyn Sink) -> Result<(), ModelError> {
        let result = self.framing.push(chunk, &mut Reader { reply: &mut self.reply, sink });
        if self.reply.done { Ok(()) } else { result }
    }

    pub(super) fn is_done(&self) -> bool {
        self.reply.done
    }

    pub(super) fn has_finish_reason(&self) -> bool {
        self.reply.reason.is_some()
    }

    pub(super) fn finish(self, source: Source<'_>, sink: &mut dyn Sink) -> Result<Finish, ModelError> {
        let Self { framing, mut reply } = self;
        if !reply.done {
            framing.finish(&mut Reader { reply: &mut reply, sink })?;
        }
        let Reply { calls, mut replay, usage, reason, bytes, done, .. } = reply;
        // `[DONE]` alone vouches for a reply, but not for the lack of one.
        let reason = reason.or((done && bytes > 0).then_some(FinishReason::Stop)).ok_or_else(failure::cut_short)?;
        let (calls, extras) = calls.finish();
        if extras.iter().any(Option::is_some) {
            replay.call_extras = extras;
        }
        let replay = if replay == Replay::default() { None } else { source.seal(replay) };
        Ok(Finish { calls, reason, usage, replay })
    }
}

impl Payloads for Reader<'_> {
    fn take(&mut self, payload: &[u8]) -> Result<bool, ModelError> {
        let payload = payload.trim_ascii();
        self.reply.done |= payload == b"[DONE]";
        if self.reply.done || matches!(payload, b"" | b"ping" | b"keep-alive") {
            return Ok(true);
        }
        if let Some(text) = self.reply.mould.text_of(payload) {
            self.text(&text);
            return self.check_size().map(|()| true);
        }
        let unreadable = |error: &dyn std::fmt::Display| {
            let event = String::from_utf8_lossy(payload);
            ModelError::transient(format!("the provider sent an unreadable event ({error}): {event}"))
        };
        // Checking the whole event at once is quicker than checking each of its strings.
        let payload = match str::from_utf8(payload) {
            Ok(payload) => payload,
            Err(error) if error.error_len().is_none() => return Ok(false),
            Err(error) => return Err(unreadable(&error)),
        };
        match serde_json::from_str(payload) {
            Ok(event) => self.event(event, payload).map(|()| true),
            Err(error) if error.is_eof() => Ok(false),
            Err(error) => Err(unreadable(&error)),
        }
    }
}

impl Reader<'_> {
    fn event(&mut self, event: Event<'_>, payload: &str) -> Result<(), ModelError> {
        if event.error.is_some() || (event.choices.is_none() && is_bare_error(payload)) {
            return Err(failure::from_event(payload));
        }
        self.reply.mould.learn(&event, payload.as_bytes());
        if let Some(counts) = event.usage {
            self.reply.usage = usage(&counts).or(self.reply.usage);
        }
        let Some(choice) = event.choices.and_then(|choices| choices.0) else { return Ok(()) };
        if choice.index.is_some_and(|index| index > 0) {
            return Ok(());
        }
        match (choice.delta, choice.message) {
            (Some(delta), _) => self.delta(delta)?,
            (None, Some(message)) if self.reply.bytes == 0 => {
                self.delta(*message)?;
                self.reply.reason = Some(FinishReason::Stop);
            }
            _ => {}
        }
        self.check_size()?;
        match present(&choice.finish_reason) {
            None => {}
            Some("length" | "max_tokens" | "model_length") => self.reply.reason = Some(FinishReason::Length),
            Some("content_filter") => return Err(failure::filtered()),
            Some("error" | "abort" | "network_error" | "insufficient_system_resource") => {
                return Err(failure::from_event(payload));
            }
            Some(_) => self.reply.reason = self.reply.reason.or(Some(FinishReason::Stop)),
        }
        Ok(())
    }

    fn check_size(&self) -> Result<(), ModelError> {
        if self.reply.bytes > MAX_REPLY_BYTES { Err(failure::too_large(MAX_REPLY_BYTES)) } else { Ok(()) }
    }

    fn delta(&mut self, delta: Delta<'_>) -> Result<(), ModelError> {
        // Some servers send the same thinking in both fields.
        let thinking = present(&delta.reasoning_content).map(|text| (ReasoningField::ReasoningContent, text));
        if let Some((field, text)) =
            thinking.or(present(&delta.reasoning).map(|text| (ReasoningField::Reasoning, text)))
        {
            self.reply.replay.reasoning_field = Some(field);
            self.reasoning(text);
        }
        match &delta.content {
            Some(Content::Text(text)) => self.text(text),
            Some(Content::Parts(parts)) => parts.iter().for_each(|part| self.part(part)),
            None => {}
        }
        self.text(present(&delta.refusal).unwrap_or_default());
        for detail in delta.reasoning_details.into_iter().flatten() {
            self.advance(detail.to_string().len());
            merge_detail(&mut self.reply.replay.reasoning_details, detail);
        }
        for call in delta.tool_calls.into_iter().flatten() {
            let kept = self.reply.calls.push(call)?;
            self.advance(kept);
        }
        Ok(())
    }

    fn part(&mut self, part: &Value) {
        for thought in part["thinking"].as_array().into_iter().flatten() {
            self.reasoning(thought["text"].as_str().unwrap_or_default());
        }
        self.text(part["text"].as_str().unwrap_or_default());
    }

    fn text(&mut self, text: &str) {
        if !text.is_empty() {
            self.reply.bytes += text.len();
            self.sink.text(text);
        }
    }

    fn reasoning(&mut self, text: &str) {
        if !text.is_empty() {
            self.reply.bytes += text.len();
            self.sink.reasoning(text);
        }
    }

    fn advance(&mut self, bytes: usize) {
        if bytes > 0 {
            self.reply.bytes += bytes;
            self.sink.progress();
        }
    }
}

/// Whether an event is an error object that lacks the usual `error` wrapper.
fn is_bare_error(payload: &str) -> bool {
    serde_json::from_str::<Value>(payload).is_ok_and(|event| {
        event["object"] == "error"
            || event["type"] == "error"
            || (event["message"].is_string() && event.get("code").is_some())
    })
}

fn usage(counts: &Counts) -> Option<Usage> {
    let input_tokens = counts.prompt_tokens.unwrap_or_default();
    // Gemini and xAI leave thinking out of the completion's count, but not out of the total.
    let beyond_input = counts.total_tokens.unwrap_or_default().saturating_sub(input_tokens);
    let cached = counts.prompt_tokens_details.as_ref().and_then(|details| details.cached_tokens);
    let usage = Usage {
        input_tokens,
        output_tokens: counts.completion_tokens.unwrap_or_default().max(beyond_input),
        cached_input_tokens: cached.or(counts.prompt_cache_hit_tokens).unwrap_or_default(),
        ..Usage::default()
    };
    (usage.tokens() > 0).then_some(usage)
}

/// A signature holds for a whole block of thinking, so the block's pieces are joined.
fn merge_detail(details: &mut Vec<Value>, detail: Value) {
    let is_piece = detail["type"] == "reasoning.text" || detail["type"] == "reasoning.summary";
    let continues = |last: &Value| {
        let is_signed = last["signature"].as_str().is_some_and(|signature| !signature.is_empty());
        is_piece && !is_signed && last["type"] == detail["type"] && last["index"] == detail["index"]
    };
    match (details.last_mut().filter(|last| continues(last)), detail) {
        (Some(last), Value::Object(fields)) => {
            for (name, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
                match (name.as_str(), &mut last[&name], value) {
                    ("text" | "summary", Value::String(so_far), Value::String(more)) => so_far.push_str(&more),
                    (_, slot, value) => *slot = value,
                }
            }
        }
        (_, detail) => details.push(detail),
    }
}
