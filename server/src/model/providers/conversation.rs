//! A request in rig's terms.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rig_core::completion::{CompletionRequest, ToolDefinition};
use rig_core::message::{
    AssistantContent, AssistantMessage, Document, DocumentMediaType, DocumentSourceKind, Image, ImageMediaType,
    Message, MimeType, ToolName, ToolResult, ToolResultContent, UserContent,
};

use crate::model::content::{Media, call_name, user_content};
use crate::model::media::PDF;
use crate::model::replay::Source;
use crate::model::{Attachment, Call, Request, Turn};
use crate::protocol::JsonObject;

pub(super) fn completion(request: &Request, source: Source<'_>, mut extra: JsonObject) -> CompletionRequest {
    let mut history = Vec::new();
    if !request.instructions.is_empty() {
        history.push(Message::system(&request.instructions));
    }
    for turn in &request.turns {
        match turn {
            Turn::User { text, files } => history.push(user(text, files)),
            Turn::Assistant { text, calls, replay, .. } => {
                let original = source.open(replay.as_ref()).filter(|original| is_unchanged(original, text, calls));
                let message = original.unwrap_or_else(|| unsigned(text, calls));
                let results = results(&message, calls);
                history.push(Message::Assistant(message));
                history.extend((!results.is_empty()).then(|| Message::tool_results(results)));
            }
        }
    }
    let tools = request.tools.iter().filter_map(|tool| {
        Some(ToolDefinition::new(ToolName::new(&tool.name).ok()?, &tool.description, tool.input_schema.clone()))
    });
    extra.retain(|_, value| !value.is_null());

    let mut completion = CompletionRequest::new("")
        .tools(tools.collect())
        .temperature(request.settings.temperature)
        .max_tokens(request.settings.max_output_tokens);
    completion.chat_history = history;
    completion.additional_params = Some(extra.into());
    match request.settings.top_p {
        Some(top_p) => completion.top_p(top_p),
        None => completion,
    }
}

fn user(text: &str, files: &[Attachment]) -> Message {
    let (text, media) = user_content(text, files);
    let mut content = Vec::from_iter(media.iter().map(media_content));
    if !text.trim().is_empty() {
        content.push(UserContent::text(text));
    } else if content.is_empty() {
        // These providers refuse a blank message, and would go on refusing its thread.
        content.push(UserContent::text("(empty message)"));
    }
    Message::User { content }
}

fn media_content(media: &Media<'_>) -> UserContent {
    let data = DocumentSourceKind::Base64(STANDARD.encode(&media.file.bytes));
    if media.media_type == PDF {
        return UserContent::Document(Document {
            data,
            media_type: Some(DocumentMediaType::PDF),
            additional_params: None,
        });
    }
    UserContent::Image(Image { data, media_type: ImageMediaType::from_mime_type(media.media_type), ..Image::default() })
}

/// Whether the provider's own version of a turn still says what the transcript does.
fn is_unchanged(original: &AssistantMessage, text: &str, calls: &[Call]) -> bool {
    let texts = original.content.iter().filter_map(|block| match block {
        AssistantContent::Text(block) => Some(block.text.as_str()),
        _ => None,
    });
    let names = original.tool_calls().map(|call| call.function.name.as_str());
    texts.collect::<String>().trim() == text.trim() && names.eq(calls.iter().map(call_name))
}

/// A turn without thinking, which no model accepts from another.
fn unsigned(text: &str, calls: &[Call]) -> AssistantMessage {
    let calls = calls.iter().filter_map(|call| {
        Some(AssistantContent::tool_call(&call.id, ToolName::new(call_name(call)).ok()?, call.input.clone()))
    });
    let text = (!text.is_empty()).then(|| AssistantContent::text(text));
    AssistantMessage::new(text.into_iter().chain(calls).collect())
}

fn results(message: &AssistantMessage, calls: &[Call]) -> Vec<ToolResult> {
    let results = message.tool_calls().zip(calls).map(|(sent, call)| ToolResult {
        is_error: call.result.is_error,
        ..sent.result(vec![ToolResultContent::text(&call.result.content)])
    });
    results.collect()
}
