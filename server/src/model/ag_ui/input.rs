//! The body that starts a remote run.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::model::{Attachment, Call, Origin, Request, Turn, content::user_content, media::PDF};

/// Each run is a new thread to the remote agent, with the whole conversation. So what is stored here is the truth, an
/// agent with a memory of its own sees no turn twice, and two tenants' threads of one name never meet.
pub(super) fn run_input(id: &str, request: &Request) -> Value {
    let mut messages = Vec::new();
    for turn in &request.turns {
        match turn {
            Turn::User { text, files } => messages.push(json!({ "role": "user", "content": content(text, files) })),
            Turn::Assistant { text, calls, .. } => {
                let mut message = json!({ "role": "assistant", "content": text });
                if !calls.is_empty() {
                    message["toolCalls"] = calls.iter().map(tool_call).collect();
                }
                let result =
                    |call: &Call| json!({ "role": "tool", "toolCallId": call.id, "content": call.result.content });
                messages.extend([message].into_iter().chain(calls.iter().map(result)));
            }
        }
    }
    if !request.instructions.is_empty() {
        // Frameworks drop a client's system message.
        messages.push(json!({ "role": "user", "content": request.instructions }));
    }
    for (nth, message) in messages.iter_mut().enumerate() {
        message["id"] = format!("{id}_{nth}").into();
    }
    let Origin { agent, thread_id, run_id } = &request.origin;
    json!({
        "threadId": id,
        "runId": id,
        "messages": messages,
        "state": {},
        "tools": [],
        "context": [],
        "forwardedProps": { "subthread": { "agent": agent, "threadId": thread_id, "runId": run_id } },
    })
}

fn tool_call(call: &Call) -> Value {
    json!({ "id": call.id, "type": "function", "function": { "name": call.name, "arguments": call.input.to_string() } })
}

fn content(text: &str, files: &[Attachment]) -> Value {
    let (text, media) = user_content(text, files);
    if media.is_empty() {
        return text.into();
    }
    let parts = media.into_iter().map(|it| {
        let source =
            json!({ "type": "data", "mimeType": it.media_type, "value": BASE64_STANDARD.encode(&it.file.bytes) });
        json!({ "type": if it.media_type == PDF { "document" } else { "image" }, "source": source })
    });
    (!text.is_empty()).then(|| json!({ "type": "text", "text": text })).into_iter().chain(parts).collect()
}
