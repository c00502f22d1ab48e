use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{Action, JsonObject, Message, Millis, Run, ThreadId, Usage, is_default};

/// What a list shows of a thread.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ThreadSummary {
    /// Its id.
    pub thread_id: ThreadId,
    /// The agent that owns it for life.
    pub agent: String,
    /// How it stands.
    pub status: ThreadStatus,
    /// Grows whenever this summary changes or a message joins the transcript.
    pub version: i64,
    /// From its first message, its roster entry or a rename.
    pub title: Option<String>,
    /// The thread that delegated to it.
    pub parent_thread_id: Option<ThreadId>,
    /// The app's own tag.
    pub category: Option<String>,
    /// Whether ordinary lists show it.
    pub list_visibility: Visibility,
    /// On a child: the app's metadata, and `parentRunId`, `parentToolCallId`, `childRunId` and `agent`.
    pub metadata: Option<JsonObject>,
    /// The user who created it or its root.
    pub created_by: Option<String>,
    /// What its runs and their settled descendants used. On a root, that is the whole tree.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<Usage>")]
    pub usage: Usage,
    /// When it was created.
    pub created_at: Millis,
    /// When its version last grew.
    pub updated_at: Millis,
}

/// How a thread stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ThreadStatus {
    /// It has no unsettled run. Background children may still be working.
    #[default]
    Idle,
    /// A run is working.
    Running,
    /// Only an action blocks it: its own, or a foreground descendant's.
    Waiting,
}

/// Whether ordinary lists show a thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Visibility {
    /// They do.
    #[default]
    Visible,
    /// Only admins' lists do.
    Hidden,
}

/// A thread with a page of its transcript.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ThreadState {
    /// Absent only to a watcher of a thread that does not exist yet.
    pub thread: Option<ThreadSummary>,
    /// Oldest first.
    pub messages: Vec<Message>,
    /// The latest runs, oldest first.
    pub runs: Vec<Run>,
    /// The thread's own calls that wait.
    pub pending_actions: Vec<Action>,
    /// Its descendants' calls that wait.
    pub child_actions: Vec<Action>,
    /// Present when there are older messages: pass it as `before` to read them.
    pub before: Option<i64>,
}

/// One page of a list.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Page<T> {
    /// The items.
    pub items: Vec<T>,
    /// Present when there may be more: pass it as `cursor`.
    #[ts(optional)]
    pub next_cursor: Option<String>,
}
