use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{ActionId, ErrorCode, MessageId, Millis, RunId, SubagentToolData, is_default};

/// One message, in the shape of the AI SDK's `UIMessage`. Each step of a run is one assistant message.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Message {
    /// Unique in the thread. A send may choose it.
    pub id: MessageId,
    /// Who wrote it.
    pub role: Role,
    /// Orders the thread's messages, and is what `before` takes. Queued messages sort last.
    pub position: i64,
    /// The run that it belongs to.
    pub run_id: RunId,
    /// When it was sent or begun.
    pub created_at: Millis,
    /// Its content. Tool parts come last.
    pub parts: Vec<Part>,
    /// What the sender attached.
    pub metadata: Option<Value>,
    /// Present when this is a visible trigger and not a user's message.
    pub trigger: Option<TriggerInfo>,
    /// Stored, but not yet shown to the model.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>")]
    pub queued: bool,
    /// The model is still writing it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>")]
    pub streaming: bool,
    /// The children of its calls that may start many, such as workflows, in the order that they started.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<Vec<SubagentToolData>>")]
    pub children: Vec<SubagentToolData>,
}

impl Message {
    /// Its text parts, joined.
    pub fn text(&self) -> String {
        self.parts.iter().filter_map(Part::as_text).collect()
    }

    /// Its images and documents.
    pub fn files(&self) -> impl Iterator<Item = &FilePart> {
        self.parts.iter().filter_map(|part| if let Part::File(file) = part { Some(file) } else { None })
    }

    /// Its tool parts, in call order.
    pub fn tool_parts(&self) -> impl Iterator<Item = &ToolPart> {
        self.parts.iter().filter_map(|part| if let Part::Tool(tool) = part { Some(&**tool) } else { None })
    }
}

/// Who wrote a message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// A person, a delegating parent or a trigger.
    #[default]
    User,
    /// The thread's agent.
    Assistant,
}

/// Marks a message as a trigger.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[ts(optional_fields)]
pub struct TriggerInfo {
    /// What the app attached for its own interface. The model does not see it.
    pub data: Option<Value>,
}

/// A piece of a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Part {
    /// Prose.
    Text {
        /// The text so far.
        text: String,
    },
    /// The model's thinking.
    Reasoning {
        /// The text so far.
        text: String,
    },
    /// An image or a document.
    File(FilePart),
    /// A tool call and what came of it.
    #[serde(untagged)]
    Tool(Box<ToolPart>),
}

impl Part {
    /// The text of a text part.
    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text { text } = self { Some(text) } else { None }
    }
}

/// An image or a document on a message.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct FilePart {
    /// Such as `image/png`.
    pub media_type: String,
    /// In a send, a base64 `data:` URL. Once stored, the path under the server's URL that serves it.
    pub url: String,
    /// The name that the sender gave.
    pub filename: Option<String>,
}

/// A tool call and what came of it.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ToolPart {
    /// `tool-`, then the tool's name.
    #[serde(rename = "type")]
    #[ts(type = "`tool-${string}`")]
    pub kind: String,
    /// Minted by the server, so unique whatever the provider sent.
    pub tool_call_id: String,
    /// The arguments.
    pub input: Value,
    /// The tool's latest progress.
    pub data: Option<Value>,
    /// How far the call has come.
    #[serde(flatten)]
    pub state: ToolState,
}

impl ToolPart {
    /// The tool's name.
    pub fn name(&self) -> &str {
        self.kind.strip_prefix("tool-").unwrap_or(&self.kind)
    }

    /// The tool's output, once it has one.
    pub fn output(&self) -> Option<&Value> {
        if let ToolState::OutputAvailable { output } = &self.state { Some(output) } else { None }
    }
}

/// How far a tool call has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "state", rename_all = "kebab-case", rename_all_fields = "camelCase")]
pub enum ToolState {
    /// It is running, on the server or in a browser.
    InputAvailable,
    /// It waits for a person.
    ApprovalRequested {
        /// The action to answer.
        approval: Approval,
    },
    /// It returned.
    OutputAvailable {
        /// What it returned.
        output: Value,
    },
    /// It failed or was cancelled.
    OutputError {
        /// A sentence that is safe to show.
        error_text: String,
        /// The cause.
        error_code: ErrorCode,
    },
    /// A person refused it.
    OutputDenied {
        /// The refusal.
        approval: Approval,
    },
}

/// A request for a person's consent.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[ts(optional_fields)]
pub struct Approval {
    /// The action's id.
    pub id: ActionId,
    /// The answer, once given.
    pub approved: Option<bool>,
    /// Why it was denied.
    pub reason: Option<String>,
}
