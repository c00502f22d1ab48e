use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{content::user_content, media::PDF};
use crate::protocol::{JsonObject, RunId, ThreadId};

/// Everything that a model is shown for one step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The one system message. Empty when the agent has none.
    pub instructions: String,
    /// The conversation. It is never empty, and ends with a user's turn or with calls and their results.
    pub turns: Vec<Turn>,
    /// The tools that the model may call.
    pub tools: Vec<Arc<ToolSpec>>,
    /// How to sample.
    pub settings: Settings,
    /// Whose step this is. Providers are not told.
    pub origin: Origin,
}

impl Request {
    /// The text of the latest user turn: a message, a task or a labelled trigger.
    pub fn last_user_text(&self) -> &str {
        let latest = self.turns.iter().rev().find_map(|turn| match turn {
            Turn::User { text, .. } => Some(text.as_str()),
            Turn::Assistant { .. } => None,
        });
        latest.unwrap_or_default()
    }

    /// The calls of the last turn, with their results. Empty when the last turn is a user's.
    pub fn last_results(&self) -> &[Call] {
        match self.turns.last() {
            Some(Turn::Assistant { calls, .. }) => calls,
            _ => &[],
        }
    }

    /// What a budget reserves for input: a token for every three bytes that the model is shown, and some for each turn.
    pub(crate) fn estimated_tokens(&self) -> u64 {
        let tools =
            self.tools.iter().map(|it| it.name.len() + it.description.len() + it.input_schema.to_string().len());
        let turns: u64 = self.turns.iter().map(Turn::estimated_tokens).sum();
        (self.instructions.len() + tools.sum::<usize>()).div_ceil(3) as u64 + turns
    }

    /// The size of the conversation's text at four bytes a token. Typical, and not an upper bound.
    pub(crate) fn rough_tokens(&self) -> u64 {
        let turns = self.turns.iter().map(|turn| match turn {
            Turn::User { text, .. } => text.len(),
            Turn::Assistant { text, calls, .. } => {
                text.len() + calls.iter().map(|call| call.name.len() + call.result.content.len()).sum::<usize>()
            }
        });
        (self.instructions.len() + turns.sum::<usize>()).div_ceil(4) as u64
    }
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Turn {
    /// A user's message, a task or a labelled trigger.
    User {
        /// Its text.
        text: String,
        /// Its images and documents.
        files: Vec<Attachment>,
    },
    /// An earlier step. It has text, calls or both.
    Assistant {
        /// What it said.
        text: String,
        /// What it thought.
        reasoning: String,
        /// What it called, each with its result.
        calls: Vec<Call>,
        /// What [`Finish::replay`](super::Finish::replay) held, possibly from another provider.
        replay: Option<Value>,
    },
}

impl Turn {
    /// Providers scale an image down to a bounded size. A PDF costs by the page, which only its size hints at.
    pub(crate) fn estimated_tokens(&self) -> u64 {
        const PER_TURN: usize = 24;
        const PER_IMAGE: usize = 3 * 1600;
        let call = |call: &Call| PER_TURN + call.name.len() + call.input.to_string().len() + call.result.content.len();
        let bytes = match self {
            Self::User { text, files } => {
                let (text, media) = user_content(text, files);
                let pages = media.iter().filter(|it| it.media_type == PDF).map(|it| it.file.bytes.len() / 16);
                text.len() + media.len() * PER_IMAGE + pages.sum::<usize>()
            }
            Self::Assistant { text, reasoning, calls, .. } => {
                text.len() + reasoning.len() + calls.iter().map(call).sum::<usize>()
            }
        };
        (PER_TURN + bytes).div_ceil(3) as u64
    }
}

/// An image or a document.
#[derive(Clone, Debug, PartialEq)]
pub struct Attachment {
    /// Such as `image/png`.
    pub media_type: String,
    /// The name that the sender gave.
    pub filename: Option<String>,
    /// Its content.
    pub bytes: Bytes,
}

/// An earlier tool call. It cannot lack a result, which keeps every request valid.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// Minted by the runtime, and unique in the thread.
    pub id: String,
    /// The tool's name.
    pub name: String,
    /// The arguments: always an object.
    pub input: Value,
    /// What came of it.
    pub result: CallResult,
}

/// What came of a tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct CallResult {
    /// A string output as it is, and anything else as JSON.
    pub content: String,
    /// Whether the call failed or was refused.
    pub is_error: bool,
}

/// A tool as a model sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolSpec {
    /// What the model calls it by.
    pub name: String,
    /// When to use it.
    pub description: String,
    /// A JSON Schema for its arguments.
    pub input_schema: Value,
}

/// How a model samples. Whatever is unset is left to the provider.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// Randomness.
    pub temperature: Option<f64>,
    /// Nucleus sampling.
    pub top_p: Option<f64>,
    /// The most tokens that one reply may have. A budget may lower it.
    pub max_output_tokens: Option<u64>,
    /// Fields added to the provider's request body as they are, such as `reasoning_effort`.
    pub extra: JsonObject,
}

/// Whose step a request is.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Origin {
    /// The agent's name.
    pub agent: String,
    /// The thread.
    pub thread_id: ThreadId,
    /// The run.
    pub run_id: RunId,
}
