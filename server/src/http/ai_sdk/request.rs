//! What `useChat` posts. Of its history only the new message, or the answers in one, is read.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{history::is_prompt, projection::Projection};
use crate::{
    protocol::{
        ActionKind, Answer, Approval, Decision, Error, ErrorCode, FilePart, MessageId, Regenerate, Result, Role,
        SendInput, ThreadId, WhenBusy,
    },
    runtime::{ThreadClient, Watch},
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ChatRequest {
    pub(super) id: ThreadId,
    #[serde(default)]
    messages: Vec<Value>,
    /// In place of `messages`, from a client that sends only the last.
    message: Option<Value>,
    #[serde(default)]
    trigger: Trigger,
    /// The message that is edited, continued or regenerated.
    message_id: Option<MessageId>,
    client_data: Option<Value>,
    when_busy: Option<WhenBusy>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum Trigger {
    #[default]
    SubmitMessage,
    RegenerateMessage,
}

#[derive(Deserialize)]
struct UiMessage {
    id: Option<MessageId>,
    role: Role,
    parts: Vec<Value>,
    metadata: Option<Value>,
}

/// A tool part as the browser holds it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct UiCall {
    pub(super) tool_call_id: String,
    pub(super) state: String,
    #[serde(default)]
    pub(super) provider_executed: bool,
    #[serde(default)]
    pub(super) output: Value,
    error_text: Option<String>,
    approval: Option<Approval>,
}

impl UiCall {
    /// What the person or the browser has answered, and the server has yet to confirm.
    pub(super) fn answer(&self) -> Option<(ActionKind, Answer)> {
        let of_browser = |answer| (!self.provider_executed).then_some((ActionKind::Client, answer));
        match &*self.state {
            "approval-responded" => {
                let Approval { approved, reason, .. } = self.approval.clone()?;
                let decision = Some(if approved? { Decision::Approve } else { Decision::Deny });
                Some((ActionKind::Approval, Answer { decision, reason, ..Answer::default() }))
            }
            "output-available" => of_browser(Answer::output(self.output.clone())),
            "output-error" => of_browser(Answer { error: self.error_text.clone(), ..Answer::default() }),
            _ => None,
        }
    }
}

impl ChatRequest {
    /// Does what it asks, and returns a watch that is no older than that.
    pub(super) async fn apply(mut self, thread: &ThreadClient) -> Result<(Watch, Projection)> {
        let message = self.subject()?;
        if message.role == Role::Assistant {
            return answer(thread, &message).await;
        }
        if self.trigger == Trigger::SubmitMessage && self.message_id.is_some() && self.message_id == message.id {
            return Err(Error::invalid("messageId: a message that was sent cannot be edited. Send a new one."));
        }
        let (run, prompt) = if self.regenerates(thread, &message).await? {
            (thread.regenerate(Regenerate { client_data: self.client_data }).await?, None)
        } else {
            let id = message.id.clone().unwrap_or_else(|| uuid::Uuid::now_v7().to_string().into());
            let input = SendInput { client_data: self.client_data, when_busy: self.when_busy, ..message.into_send()? };
            (thread.send(SendInput { message_id: Some(id.clone()), ..input }).await?, Some(id))
        };
        Ok((thread.watch().await?, Projection::answering(run.id().clone(), prompt)))
    }

    fn subject(&mut self) -> Result<UiMessage> {
        self.messages.extend(self.message.take());
        let named = self.message_id.as_deref().and_then(|id| self.messages.iter().rposition(|it| it["id"] == id));
        let at = match self.trigger {
            Trigger::SubmitMessage => named.or(self.messages.len().checked_sub(1)),
            Trigger::RegenerateMessage => self.messages.iter().rposition(|it| it["role"] == "user"),
        };
        let at = at.ok_or_else(|| Error::invalid("messages: must have a user's message."))?;
        let message = serde_path_to_error::deserialize(self.messages.swap_remove(at));
        message.map_err(|error| Error::invalid(format!("messages[{at}].{}: is missing or malformed.", error.path())))
    }

    /// `regenerate()` is also how `useChat` retries a send that never arrived.
    async fn regenerates(&self, thread: &ThreadClient, prompt: &UiMessage) -> Result<bool> {
        if self.trigger != Trigger::RegenerateMessage {
            return Ok(false);
        }
        let watch = thread.watch().await?;
        let mut prompts = watch.state().messages.iter().filter(|it| is_prompt(it)).rev();
        match prompts.position(|stored| Some(&stored.id) == prompt.id.as_ref()) {
            Some(0) => Ok(true),
            Some(_) => Err(Error::invalid("messageId: only the answer to the last message can be regenerated.")),
            None => Ok(false),
        }
    }
}

impl UiMessage {
    fn into_send(self) -> Result<SendInput> {
        let of_type = |kind| self.parts.iter().filter(move |part| part["type"] == kind);
        let text = of_type("text").filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n\n");
        let files = of_type("file").map(FilePart::deserialize).collect::<Result<_, _>>();
        let files = files.map_err(|_| Error::invalid("parts: a file needs a mediaType and a url."))?;
        Ok(SendInput { text, files, metadata: self.metadata, ..SendInput::default() })
    }
}

/// Passes on the answers in an assistant's message. Whatever else the browser changed in it is ignored.
async fn answer(thread: &ThreadClient, message: &UiMessage) -> Result<(Watch, Projection)> {
    let calls: Vec<_> = message.parts.iter().filter_map(|part| UiCall::deserialize(part).ok()).collect();
    let before = thread.state().await?;
    let mut accepted = Vec::new();
    for action in before.pending_actions.iter().chain(&before.child_actions) {
        let call = calls.iter().find(|call| call.tool_call_id == action.tool_call_id);
        let Some((_, answer)) = call.and_then(UiCall::answer).filter(|(kind, _)| *kind == action.kind) else {
            continue;
        };
        match thread.answer(&action.action_id, answer).await {
            Ok(()) => accepted.push(action.tool_call_id.clone()),
            Err(error) if error.code == ErrorCode::ActionClosed => {}
            Err(error) => return Err(error),
        }
    }
    Ok((thread.watch().await?, Projection::continuing(&before, &calls, &accepted)))
}
