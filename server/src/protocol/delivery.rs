use std::{fmt, str::FromStr};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{DelegationStatus, Error, ErrorCode, Millis, Result, RunId, Scope, ThreadId, check_key};

/// A place outside the app. It is written `channel`, `channel:chat` or `channel:chat:thread`.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, TS, JsonSchema)]
#[ts(optional_fields)]
pub struct Target {
    /// The name under which the app has the channel.
    pub channel: String,
    /// A conversation in it. Absent for the channel's own default.
    pub chat: Option<String>,
    /// A thread or topic of that conversation.
    pub thread: Option<String>,
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(token: &str) -> Result<Self> {
        check_key("target", token)?;
        let mut pieces = token.splitn(3, ':').map(|piece| piece.trim().to_owned());
        if pieces.clone().any(|piece| piece.is_empty()) {
            return Err(Error::invalid("target: must be channel, channel:chat or channel:chat:thread."));
        }
        Ok(Self { channel: pieces.next().unwrap_or_default(), chat: pieces.next(), thread: pieces.next() })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.channel)?;
        self.chat.iter().chain(&self.thread).try_for_each(|piece| write!(f, ":{piece}"))
    }
}

/// What the outside is told of a child.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct DeliveryMessage {
    /// The roster key.
    pub agent: String,
    /// The child's thread.
    pub thread_id: ThreadId,
    /// The child's run.
    pub run_id: RunId,
    /// How it ended.
    pub status: DelegationStatus,
    /// Its answer, or a short notice of its failure.
    pub text: String,
    /// Its typed result.
    pub output: Option<Value>,
    /// Why it failed.
    pub error_code: Option<ErrorCode>,
}

/// One message to one target: a row of the outbox.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Delivery {
    /// The same on every attempt, so that a receiver can drop a repeat.
    pub delivery_id: String,
    /// The tenant.
    pub scope: Scope,
    /// The root of the child's tree.
    pub root_thread_id: ThreadId,
    /// The thread that delegated.
    pub parent_thread_id: ThreadId,
    /// Where it goes.
    pub target: Target,
    /// What it says.
    pub message: DeliveryMessage,
    /// How it stands.
    pub status: DeliveryStatus,
    /// How many attempts have failed since it was stored, or last retried by an admin.
    pub failures: u32,
    /// How many pieces of a long text have arrived.
    pub pieces_sent: usize,
    /// Why the last failed attempt failed.
    pub last_error: Option<String>,
    /// When the child reported.
    pub created_at: Millis,
    /// When it is next tried, while it is pending.
    pub due_at: Option<Millis>,
}

/// How a delivery stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum DeliveryStatus {
    /// It will be tried, or is being tried.
    Pending,
    /// The service accepted it.
    Delivered,
    /// It is not tried again until an admin retries it.
    Parked,
}

/// Chooses deliveries to list.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct DeliveryQuery {
    /// Only this tenant's.
    pub scope: Option<Scope>,
    /// Only this tree's.
    pub root_thread_id: Option<ThreadId>,
    /// Only those that stand so.
    pub status: Option<DeliveryStatus>,
    /// The `nextCursor` of the page before.
    pub cursor: Option<String>,
}
