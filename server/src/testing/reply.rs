use std::time::Duration;

use serde_json::Value;

use super::Gate;
use crate::model::{Finish, FinishReason, ModelError, RawCall, Request, Sink};
use crate::protocol::Usage;

/// What a [`ScriptedModel`](super::ScriptedModel) does for one request. Its pieces play in the order given.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Reply {
    pieces: Vec<Piece>,
    pace: Option<Duration>,
    usage: Reported,
    reason: FinishReason,
    replay: Option<Value>,
}

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Reasoning(String),
    Call(RawCall),
    Wait(Gate),
    Hang,
    Fail(ModelError),
}

#[derive(Clone, Copy, Debug, Default)]
enum Reported {
    #[default]
    Counted,
    Fixed(Usage),
    Nothing,
}

impl Reply {
    /// A reply with nothing in it.
    pub fn empty() -> Self {
        Self::default()
    }

    /// A reply that streams `text` word by word.
    pub fn text(text: impl Into<String>) -> Self {
        Self::empty().and_text(text)
    }

    /// A reply that calls a tool.
    pub fn call(tool: impl Into<String>, input: Value) -> Self {
        Self::empty().and_call(tool, input)
    }

    /// A reply that fails at once.
    pub fn fail(error: ModelError) -> Self {
        Self::empty().and_fail(error)
    }

    /// Then streams `text` word by word.
    pub fn and_text(self, text: impl Into<String>) -> Self {
        self.and(Piece::Text(text.into()))
    }

    /// Then streams thinking word by word.
    pub fn and_reasoning(self, text: impl Into<String>) -> Self {
        self.and(Piece::Reasoning(text.into()))
    }

    /// Then calls a tool.
    pub fn and_call(self, tool: impl Into<String>, input: Value) -> Self {
        self.and_raw_call(tool, input.to_string())
    }

    /// Then calls a tool with arguments that need not be JSON.
    pub fn and_raw_call(self, tool: impl Into<String>, arguments: impl Into<String>) -> Self {
        self.and(Piece::Call(RawCall { name: tool.into(), arguments: arguments.into() }))
    }

    /// Then pauses until `gate` opens. The pause counts as progress, so no stall deadline ends it.
    pub fn and_wait(self, gate: &Gate) -> Self {
        self.and(Piece::Wait(gate.clone()))
    }

    /// Then goes silent for ever.
    pub fn and_hang(self) -> Self {
        self.and(Piece::Hang)
    }

    /// Then fails.
    pub fn and_fail(self, error: ModelError) -> Self {
        self.and(Piece::Fail(error))
    }

    /// Waits this long before each word and each call.
    pub fn paced(self, pace: Duration) -> Self {
        Self { pace: Some(pace), ..self }
    }

    /// Reports exactly this usage. Otherwise a word is one token, and the reply stops at `max_output_tokens`.
    pub fn usage(self, input_tokens: u64, output_tokens: u64) -> Self {
        Self { usage: Reported::Fixed(Usage { input_tokens, output_tokens, ..Usage::default() }), ..self }
    }

    /// Reports no usage, as some servers do.
    pub fn without_usage(self) -> Self {
        Self { usage: Reported::Nothing, ..self }
    }

    /// Ends as if it had reached the cap on output tokens.
    pub fn cut_off(self) -> Self {
        Self { reason: FinishReason::Length, ..self }
    }

    /// Carries replay data, which later requests hand back.
    pub fn replay(self, replay: Value) -> Self {
        Self { replay: Some(replay), ..self }
    }

    fn and(mut self, piece: Piece) -> Self {
        self.pieces.push(piece);
        self
    }

    pub(super) async fn play(self, request: &Request, sink: &mut dyn Sink) -> Result<Finish, ModelError> {
        let cap = request.settings.max_output_tokens.unwrap_or(u64::MAX);
        let word_cap = if matches!(self.usage, Reported::Fixed(_)) { u64::MAX } else { cap };
        let mut finish = Finish { reason: self.reason, replay: self.replay, ..Finish::default() };
        let mut written = 0;
        'reply: for piece in self.pieces {
            match piece {
                Piece::Text(ref text) | Piece::Reasoning(ref text) => {
                    for word in text.split_inclusive(' ') {
                        if written >= word_cap {
                            finish.reason = FinishReason::Length;
                            break 'reply;
                        }
                        pause(self.pace).await;
                        written += 1;
                        if matches!(piece, Piece::Text(_)) { sink.text(word) } else { sink.reasoning(word) }
                    }
                }
                Piece::Call(call) => {
                    pause(self.pace).await;
                    written += (call.name.len() + call.arguments.len()).div_ceil(4) as u64;
                    sink.progress();
                    finish.calls.push(call);
                }
                Piece::Wait(gate) => wait_at(&gate, sink).await,
                Piece::Hang => std::future::pending().await,
                Piece::Fail(error) => return Err(error),
            }
        }
        finish.usage = match self.usage {
            Reported::Counted => Some(Usage {
                input_tokens: request.rough_tokens(),
                output_tokens: written.min(cap),
                ..Usage::default()
            }),
            Reported::Fixed(usage) => Some(usage),
            Reported::Nothing => None,
        };
        Ok(finish)
    }
}

async fn pause(pace: Option<Duration>) {
    if let Some(pace) = pace {
        tokio::time::sleep(pace).await;
    }
}

async fn wait_at(gate: &Gate, sink: &mut dyn Sink) {
    let mut passed = std::pin::pin!(gate.pass());
    while tokio::time::timeout(Duration::from_secs(10), &mut passed).await.is_err() {
        sink.progress();
    }
}
