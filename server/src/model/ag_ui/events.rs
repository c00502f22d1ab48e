//! The events of a remote run that a transcript shows.

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::Value;

use crate::model::{ModelError, chat::framing::Payloads};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "SCREAMING_SNAKE_CASE", rename_all_fields = "camelCase")]
pub(super) enum Event {
    #[serde(alias = "TEXT_MESSAGE_CHUNK")]
    TextMessageContent {
        message_id: Option<String>,
        delta: Option<String>,
    },
    #[serde(alias = "REASONING_MESSAGE_CHUNK", alias = "THINKING_TEXT_MESSAGE_CONTENT")]
    ReasoningMessageContent {
        delta: Option<String>,
    },
    #[serde(alias = "TOOL_CALL_START", alias = "TOOL_CALL_ARGS")]
    ToolCallChunk {
        tool_call_id: Option<String>,
        tool_call_name: Option<String>,
        delta: Option<String>,
    },
    ToolCallEnd {
        tool_call_id: String,
    },
    ToolCallResult {
        tool_call_id: String,
        content: Value,
    },
    MessagesSnapshot {
        messages: Vec<Value>,
    },
    RunFinished {
        outcome: Option<Value>,
        result: Option<Value>,
        usage: Option<Vec<TokenUsage>>,
    },
    Custom {
        name: String,
    },
    RunError {
        message: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct TokenUsage {
    pub(super) input_tokens: Option<u64>,
    pub(super) output_tokens: Option<u64>,
    pub(super) cached_input_tokens: Option<u64>,
}

impl Event {
    pub(super) fn ends_run(&self) -> bool {
        matches!(self, Self::RunFinished { .. } | Self::RunError { .. })
    }
}

impl Payloads for VecDeque<Event> {
    fn take(&mut self, payload: &[u8]) -> Result<bool, ModelError> {
        let malformed = |error: serde_json::Error| ModelError::fatal(format!("it sent something not AG-UI: {error}"));
        let event = match serde_json::from_slice::<Value>(payload) {
            Err(error) if error.is_eof() => return Ok(false),
            event => event.map_err(malformed)?,
        };
        // What the agent's own children say is not its answer.
        if event["subagentRunId"].is_null() {
            let event = Event::deserialize(event).map_err(malformed)?;
            self.extend(Some(event).filter(|event| !matches!(event, Event::Other)));
        }
        Ok(true)
    }
}
