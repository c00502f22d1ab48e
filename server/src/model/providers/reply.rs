//! A reply from rig in our terms.

use std::future::poll_fn;

use futures_util::StreamExt;
use rig_core::completion::{self, CompletionRequest, CompletionResponse};
use rig_core::message::{AssistantContent, ToolCall};
use rig_core::operation::Completion;
use rig_core::streaming::{Item, StreamEvent};
use rig_core::{DynModel, ProviderError};

use super::transport::Transport;
use crate::model::failure::{self, MAX_REPLY_BYTES};
use crate::model::replay::Source;
use crate::model::{Finish, FinishReason, ModelError, RawCall, Sink};
use crate::protocol::Usage;

/// Sends `request` to `model`, which was built on `transport`.
pub(super) async fn stream(
    model: DynModel<Completion>,
    request: CompletionRequest,
    transport: Transport,
    source: Source<'_>,
    sink: &mut dyn Sink,
) -> Result<Finish, ModelError> {
    let response = read(model, request, &transport, sink).await;
    if response.is_ok() {
        transport.drain().await;
    }
    response.and_then(|response| finish(response, source)).map_err(|error| transport.endpoint().scrub(error))
}

async fn read(
    model: DynModel<Completion>,
    request: CompletionRequest,
    transport: &Transport,
    sink: &mut dyn Sink,
) -> Result<CompletionResponse, ModelError> {
    let failed = |error| transport.failure().unwrap_or_else(|| model_error(&error));
    let mut events = model.stream(request).map_err(failed)?;
    let mut bytes = 0;
    loop {
        // Keep-alives never come out of rig, but each one wakes this task.
        let next = poll_fn(|context| {
            let next = events.poll_next_unpin(context);
            if transport.take_heard() {
                sink.heartbeat();
            }
            next
        });
        let Some(item) = next.await else { return events.finish().await.map_err(failed) };
        let Item::Event(event) = item.map_err(failed)? else { continue };
        match &event {
            StreamEvent::Text { text, .. } => sink.text(text),
            StreamEvent::Reasoning { text, .. } => sink.reasoning(text),
            _ => sink.progress(),
        }
        if let StreamEvent::Text { text, .. }
        | StreamEvent::Reasoning { text, .. }
        | StreamEvent::Arguments { json: text, .. } = event
        {
            bytes += text.len();
        }
        if bytes > MAX_REPLY_BYTES {
            return Err(failure::too_large(MAX_REPLY_BYTES));
        }
    }
}

fn finish(response: CompletionResponse, source: Source<'_>) -> Result<Finish, ModelError> {
    let reason = match (response.finish_reason(), &response.error) {
        // Gemini's endings for a call that it wrote badly. Another sample usually mends it.
        (Some(completion::FinishReason::Other(reason)), _)
            if reason.contains("MALFORMED") || reason.contains("TOOL_CALL") =>
        {
            return Err(ModelError::transient(format!("the reply ended with {reason}")));
        }
        (_, Some(error)) => return Err(ModelError::fatal(format!("the provider refused to reply: {error}"))),
        (Some(completion::FinishReason::ContentFilter), _) => return Err(failure::filtered()),
        (Some(completion::FinishReason::Other(reason)), _) => {
            return Err(ModelError::fatal(format!("the reply ended with {reason}")));
        }
        (Some(completion::FinishReason::Length), _) => FinishReason::Length,
        _ => FinishReason::Stop,
    };
    let usage = Usage {
        input_tokens: response.usage.input_tokens.unwrap_or_default(),
        output_tokens: response.usage.output_tokens.unwrap_or_default(),
        cached_input_tokens: response.usage.cached_input_tokens.unwrap_or_default(),
        cache_write_tokens: response.usage.cache_creation_input_tokens.unwrap_or_default(),
        cost: None,
    };
    let calls = response.tool_calls().map(raw_call).collect();
    let is_needed = response.choice.iter().any(needs_replay);
    let replay = is_needed.then(|| source.seal(response.head().with_content(response.choice))).flatten();
    Ok(Finish { calls, reason, usage: (usage.tokens() > 0).then_some(usage), replay })
}

/// rig guesses at arguments that were cut off. A guess must never run.
fn raw_call(call: &ToolCall) -> RawCall {
    let function = &call.function;
    let arguments = function.invalid_arguments.clone().unwrap_or_else(|| function.arguments_value().to_string());
    RawCall { name: function.name.as_str().to_owned(), arguments }
}

/// Whether a block holds more than the transcript keeps. Most do not, and are not stored twice.
fn needs_replay(block: &AssistantContent) -> bool {
    let is_marked = |item: &serde_json::Value| !item["thoughtSignature"].is_null() || !item["phase"].is_null();
    !matches!(block, AssistantContent::Text(_) | AssistantContent::ToolCall(_))
        || block.native_item().is_some_and(is_marked)
}

fn model_error(error: &ProviderError) -> ModelError {
    if let Some(response) = error.provider_response() {
        return if response.refusal { failure::filtered() } else { failure::from_event(&response.body) };
    }
    match error {
        ProviderError::Truncated => failure::cut_short(),
        ProviderError::Http(_) | ProviderError::Json(_) | ProviderError::Response(_) => {
            ModelError::transient(error.to_string())
        }
        _ => ModelError::fatal(error.to_string()),
    }
}
