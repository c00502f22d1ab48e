use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

macro_rules! error_codes {
    ($($(#[$doc:meta])* $name:ident = $status:literal,)*) => {
        /// Why a request, a run or a tool call failed.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS, JsonSchema)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum ErrorCode {
            $($(#[$doc])* $name,)*
        }

        impl ErrorCode {
            /// The HTTP status of a request that fails with this code.
            pub fn status(self) -> u16 {
                match self {
                    $(Self::$name => $status,)*
                }
            }
        }
    };
}

error_codes! {
    /// The request is malformed. The message names the field.
    InvalidRequest = 400,
    /// The token is missing, wrong or expired.
    Unauthorized = 401,
    /// The app does not allow this identity, origin or host to do this.
    Forbidden = 403,
    /// The thread belongs to another agent.
    ThreadAgentMismatch = 403,
    /// The thread runs only when its parent delegates to it.
    ThreadDirectExecution = 403,
    /// There is no such route, command or file.
    NotFound = 404,
    /// The app has no such agent.
    AgentNotFound = 404,
    /// This scope has no such thread.
    ThreadNotFound = 404,
    /// Neither the thread nor its descendants have such a run.
    RunNotFound = 404,
    /// Neither the thread nor its descendants have such an action.
    ActionNotFound = 404,
    /// The route takes another HTTP method.
    MethodNotAllowed = 405,
    /// The thread is working, and the send said `whenBusy: "reject"`.
    ThreadBusy = 409,
    /// The action was answered, claimed or cancelled first.
    ActionClosed = 409,
    /// The request is over a size limit.
    PayloadTooLarge = 413,
    /// A limit or budget is spent.
    LimitReached = 429,
    /// Something unexpected failed. The log has the cause.
    Internal = 500,
    /// The request was not acknowledged, and is safe to retry.
    Unavailable = 503,
    /// The work was stopped.
    Cancelled = 409,
    /// A child passed its deadline.
    TimedOut = 504,
    /// The model's provider failed or refused.
    ModelError = 502,
    /// A tool, mapper, hook or command failed.
    ToolError = 422,
    /// The model called an unknown tool, or with input that does not fit.
    InvalidToolCall = 422,
    /// The agent's answer did not fit its output type, even after repair.
    InvalidOutput = 422,
    /// A hook or the permission mode refused the call.
    Denied = 403,
    /// A restart cut a tool off, and it is not safe to run again.
    OutcomeUnknown = 500,
    /// The app no longer defines the agent or tool that the work needs.
    DefinitionMissing = 500,
    /// A fail-closed run finished without resolving a delegation.
    UnresolvedDelegation = 422,
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What a browser may know of a failure.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct ErrorInfo {
    /// The cause.
    pub code: ErrorCode,
    /// A sentence that is safe to show.
    pub message: String,
}

impl ErrorInfo {
    /// Whether a token or cost budget ran out, as opposed to any other limit.
    pub fn is_spent_budget(&self) -> bool {
        self.code == ErrorCode::LimitReached && self.message.starts_with(BUDGET)
    }
}

const BUDGET: &str = "The token or cost budget";

/// The body of every HTTP error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct ErrorBody {
    /// The failure.
    pub error: ErrorInfo,
}

/// Any failure: a code, a message that is safe for browsers and models, and a cause that only logs and admins see.
///
/// `?` turns any other error into a private one, so internal text never leaks by accident.
#[skip_serializing_none]
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Error {
    /// The cause.
    pub code: ErrorCode,
    /// A sentence that is safe to show.
    pub message: String,
    /// Internal text, for logs and admins.
    pub detail: Option<String>,
}

/// A result whose error is [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    /// A failure whose message browsers and models may read.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), detail: None }
    }

    /// A tool's failure, with a message that browsers and models may read.
    pub fn public(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::ToolError, message)
    }

    /// A failure whose text only logs and admins may read.
    pub fn private(detail: impl fmt::Display) -> Self {
        Self::new(ErrorCode::Internal, "An internal error occurred.").with_detail(detail)
    }

    /// Adds internal text, for logs and admins.
    #[must_use]
    pub fn with_detail(mut self, detail: impl fmt::Display) -> Self {
        self.detail = Some(detail.to_string());
        self
    }

    /// The part that a browser may see.
    pub fn info(&self) -> ErrorInfo {
        ErrorInfo { code: self.code, message: self.message.clone() }
    }

    /// Logs the internal text that a client is not shown.
    pub(crate) fn log(&self) {
        match &self.detail {
            Some(detail) if self.code.status() >= 500 => {
                tracing::error!(code = %self.code, ?detail, "a request failed")
            }
            Some(detail) => tracing::debug!(code = %self.code, ?detail, "a request was refused"),
            None => {}
        }
    }

    pub(crate) fn spent_budget(how: &str) -> Self {
        Self::new(ErrorCode::LimitReached, format!("{BUDGET} {how}."))
    }

    pub(crate) fn run_not_found() -> Self {
        Self::new(ErrorCode::RunNotFound, "There is no such run.")
    }

    /// A refusal of what was asked, with the code `invalid_request`. The message is safe to show.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidRequest, message)
    }

    pub(crate) fn bad_cursor() -> Self {
        Self::invalid("cursor: must be the nextCursor of an earlier page.")
    }

    pub(crate) fn thread_not_found() -> Self {
        Self::new(ErrorCode::ThreadNotFound, "There is no such thread.")
    }

    pub(crate) fn agent_mismatch(addressed: &str) -> Self {
        let message = format!("The thread does not belong to \"{addressed}\". Address it through its own agent.");
        Self::new(ErrorCode::ThreadAgentMismatch, message)
    }

    pub(crate) fn direct_execution() -> Self {
        let message = "The thread has a mapped identity or clientData, so only its parent can run it.";
        Self::new(ErrorCode::ThreadDirectExecution, message)
    }

    pub(crate) fn action_closed() -> Self {
        Self::new(ErrorCode::ActionClosed, "The action has already been answered or cancelled.")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)?;
        self.detail.iter().try_for_each(|detail| write!(f, " ({detail})"))
    }
}

/// An error that `main` returns is printed with this, so a list of mistakes must keep its lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)?;
        self.detail.iter().try_for_each(|detail| write!(f, " ({detail:?})"))
    }
}

// `Error` does not implement `std::error::Error`, because this conversion would then overlap with `From<T> for T`.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        Self::private(causes.map(ToString::to_string).collect::<Vec<_>>().join(": "))
    }
}

impl From<Error> for Box<dyn std::error::Error + Send + Sync> {
    fn from(error: Error) -> Self {
        error.to_string().into()
    }
}

impl From<Error> for Box<dyn std::error::Error> {
    fn from(error: Error) -> Self {
        error.to_string().into()
    }
}
