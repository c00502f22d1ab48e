//! Sends the request that rig writes, and gives its reply in our terms.

use bytes::Bytes;
use rig_core::DynModel;
use rig_core::completion::{self, CompletionRequest, CompletionResponse};
use rig_core::message::{AssistantContent, ToolCall};
use rig_core::operation::Completion;

use super::decoder::{Decoder, model_error};
use super::deltas::ReadDelta;
use super::transport::Transport;
use crate::model::chat::framing::Framing;
use crate::model::endpoint::Endpoint;
use crate::model::replay::Source;
use crate::model::{Finish, FinishReason, ModelError, RawCall, Sink, failure};
use crate::protocol::{JsonObject, Usage};

/// One request and its reply.
pub(super) struct Exchange<'a> {
    endpoint: &'a Endpoint,
    source: Source<'a>,
    read_delta: ReadDelta,
    /// What rig's model must be built on.
    pub(super) transport: Transport,
    /// A field of rig's request that is not sent.
    pub(super) omitted: Option<&'static str>,
}

impl<'a> Exchange<'a> {
    pub(super) fn new(endpoint: &'a Endpoint, source: Source<'a>, read_delta: ReadDelta) -> Self {
        Self { endpoint, source, read_delta, transport: Transport::default(), omitted: None }
    }

    pub(super) async fn stream(
        self,
        model: DynModel<Completion>,
        request: CompletionRequest,
        sink: &mut dyn Sink,
    ) -> Result<Finish, ModelError> {
        let response = self.read(model, request, sink).await;
        response.and_then(|response| finish(response, self.source)).map_err(|error| self.endpoint.scrub(error))
    }

    async fn read(
        &self,
        model: DynModel<Completion>,
        request: CompletionRequest,
        sink: &mut dyn Sink,
    ) -> Result<CompletionResponse, ModelError> {
        let events = model.stream(request).map_err(model_error)?;
        let mut decoder = Decoder::new(events, self.transport.clone(), self.read_delta, sink)?;
        let (headers, json) = self.transport.take_request().ok_or_else(|| ModelError::fatal("no request was made"))?;
        let json = self.trim(json).map_err(|error| ModelError::fatal(error.to_string()))?;
        let (mut body, mut framing) = (self.endpoint.post(headers, json).await?, Framing::default());
        decoder.heartbeat();
        while !decoder.is_done() {
            let Some(chunk) = body.chunk().await? else {
                framing.finish(&mut decoder)?;
                return decoder.finish().await;
            };
            decoder.heartbeat();
            framing.push(&chunk, &mut decoder)?;
        }
        body.drain().await;
        decoder.finish().await
    }

    fn trim(&self, json: Bytes) -> serde_json::Result<Bytes> {
        let Some(field) = self.omitted else { return Ok(json) };
        let mut fields: JsonObject = serde_json::from_slice(&json)?;
        fields.shift_remove(field);
        Ok(serde_json::to_vec(&fields)?.into())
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
