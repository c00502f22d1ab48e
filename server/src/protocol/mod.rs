//! The types that cross the wire. JSON is camelCase, absent values are left out, and times are Unix milliseconds.

mod admin;
mod audit;
mod delegation;
mod delivery;
mod error;
mod file;
mod id;
pub(crate) mod json_size;
mod message;
mod reducer;
mod request;
mod run;
mod thread;
mod typescript;
mod watch;

pub use admin::{
    AdminMessage, AdminRun, AdminRunQuery, AdminSession, AdminThreadQuery, AdminTree, Erased, ExportLine, PageQuery,
    UsageGroup, UsageGrouping, UsageQuery, UsageReport,
};
pub use audit::{AuditEvent, AuditKind};
pub use delegation::{DelegationStatus, SubagentResult, SubagentStatus, SubagentToolData};
pub use delivery::{Delivery, DeliveryMessage, DeliveryQuery, DeliveryStatus, Target};
pub use error::{Error, ErrorBody, ErrorCode, ErrorInfo, Result};
pub(crate) use file::is_file_id;
pub(crate) use id::check_key;
pub use id::{ActionId, MessageId, RunId, Scope, ThreadId};
pub use message::{Approval, FilePart, Message, Part, Role, ToolPart, ToolState, TriggerInfo};
pub use request::{
    Accepted, Answer, Claim, CommandCall, CommandOutput, Decision, ListQuery, Regenerate, Rename, SendInput,
    StateQuery, Stop, Stopped, TriggerInput, WhenBusy,
};
pub use run::{Action, ActionKind, Run, RunState, RunStatus, Usage};
pub use thread::{Page, ThreadState, ThreadStatus, ThreadSummary, Visibility};
pub(crate) use typescript::Declarations;
pub use watch::{ClientFrame, Op, ServerFrame};

/// A JSON object.
pub type JsonObject = serde_json::Map<String, serde_json::Value>;

/// A moment, in milliseconds since the Unix epoch.
pub type Millis = i64;

pub(crate) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Reads JSON that a server wrote. A value in it was within the parser's depth limit, but is now wrapped in more levels.
pub(crate) fn parse_own<T: serde::de::DeserializeOwned>(json: &str) -> serde_json::Result<T> {
    let mut parser = serde_json::Deserializer::from_str(json);
    parser.disable_recursion_limit();
    T::deserialize(&mut parser)
}
