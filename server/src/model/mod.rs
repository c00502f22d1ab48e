//! Language models: the [`Model`] trait, the providers that implement it, and the retries around them.

mod ag_ui;
mod attempts;
mod chat;
mod content;
mod endpoint;
mod failure;
mod handle;
pub(crate) mod media;
#[cfg(feature = "providers")]
mod providers;
mod replay;
mod reply;
mod request;
mod schema;
pub(crate) mod summary;
pub(crate) mod transcript;
mod watchdog;

use futures_util::future::BoxFuture;

pub use ag_ui::AgUi;
pub(crate) use ag_ui::{RemoteRun, RemoteStep};
pub(crate) use attempts::Attempts;
pub use chat::OpenAiCompatible;
pub use handle::{ModelHandle, Price};
#[cfg(feature = "providers")]
pub use providers::{Anthropic, Gemini, OpenAiResponses};
pub use reply::{Finish, FinishReason, ModelError, ModelErrorKind, RawCall, Sink};
pub use request::{Attachment, Call, CallResult, Origin, Request, Settings, ToolSpec, Turn};

/// One attempt at one model request. Retries, deadlines and fallbacks are added by [`ModelHandle`].
pub trait Model: Send + Sync + 'static {
    /// The model's name, for logs and the audit record.
    fn name(&self) -> &str;

    /// Whose API it speaks, for traces and the audit record, by OpenTelemetry's name where there is one.
    fn provider(&self) -> Option<&'static str> {
        None
    }

    /// Streams the reply's text into `sink`, and resolves with the rest. Dropping the future cancels the request.
    fn stream<'a>(&'a self, request: &'a Request, sink: &'a mut dyn Sink) -> BoxFuture<'a, Result<Finish, ModelError>>;
}
