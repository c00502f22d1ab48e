use std::time::Duration;

use serde_json::Value;

use crate::protocol::{Error, ErrorCode, Usage};

/// Receives a reply as it streams.
pub trait Sink: Send {
    /// More of the answer.
    fn text(&mut self, delta: &str);

    /// More of the model's thinking.
    fn reasoning(&mut self, delta: &str);

    /// The reply advanced in a way that watchers do not see, such as by more of a call's arguments.
    fn progress(&mut self) {}

    /// The connection is alive, though the reply has not advanced.
    fn heartbeat(&mut self) {}
}

/// Collects the answer, and drops the thinking.
impl Sink for String {
    fn text(&mut self, delta: &str) {
        self.push_str(delta);
    }

    fn reasoning(&mut self, _: &str) {}
}

/// The part of a reply that does not stream.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Finish {
    /// The tools that the model called, in order.
    pub calls: Vec<RawCall>,
    /// Why it ended.
    pub reason: FinishReason,
    /// What it used, if the provider said. The runtime adds the cost.
    pub usage: Option<Usage>,
    /// Whatever the provider needs back on later requests, such as signatures. Stored, and never shown to clients.
    pub replay: Option<Value>,
}

/// A tool call as the model wrote it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RawCall {
    /// The tool's name, which may be unknown.
    pub name: String,
    /// The arguments, which may not be JSON. Empty means `{}`.
    pub arguments: String,
}

/// Why a reply ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FinishReason {
    /// The model was done.
    #[default]
    Stop,
    /// It reached the cap on output tokens.
    Length,
}

/// Why an attempt failed. Only logs and admins see its text.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct ModelError {
    /// Whether another attempt could succeed.
    pub kind: ModelErrorKind,
    /// What the provider said.
    pub message: String,
    /// How long the provider asked us to wait.
    pub retry_after: Option<Duration>,
}

/// Whether another attempt could succeed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ModelErrorKind {
    /// It could: a rate limit, an overload, a cut stream or a stall.
    Transient,
    /// Not with this model: a wrong key or a refused request.
    Fatal,
    /// Not until the request is shorter.
    ContextOverflow,
}

impl ModelError {
    /// A failure that another attempt could mend.
    pub fn transient(message: impl Into<String>) -> Self {
        Self { kind: ModelErrorKind::Transient, message: message.into(), retry_after: None }
    }

    /// A failure that another attempt would repeat.
    pub fn fatal(message: impl Into<String>) -> Self {
        Self { kind: ModelErrorKind::Fatal, ..Self::transient(message) }
    }

    /// What the run fails with. Browsers are told only its kind.
    pub(crate) fn into_run_error(self) -> Error {
        let message = match self.kind {
            ModelErrorKind::Transient => "The model's provider is unavailable.",
            ModelErrorKind::Fatal => "The model's provider refused the request.",
            ModelErrorKind::ContextOverflow => "The conversation is too long for the model.",
        };
        Error::new(ErrorCode::ModelError, message).with_detail(self)
    }
}
