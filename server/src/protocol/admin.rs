//! What admins ask for and are shown.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{
    Action, AuditEvent, Delivery, ListQuery, Message, Millis, Run, RunId, RunStatus, Scope, ThreadId, ThreadStatus,
    ThreadSummary, Usage, is_default,
};

/// Who an admin is, what they may reach, and the app's agents.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdminSession {
    /// The name under which the audit record holds what they do.
    pub user: String,
    /// Their own scope, which a request means unless it names another.
    pub scope: Scope,
    /// The other scopes that they were granted.
    pub scopes: Vec<Scope>,
    /// They may name any scope.
    pub every_scope: bool,
    /// They may change nothing.
    pub read_only: bool,
    /// The agents that take root threads.
    pub agents: Vec<String>,
}

/// Chooses threads for an admin. The newest come first.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AdminThreadQuery {
    /// What any list may ask. In a URL its fields stand beside these.
    #[serde(skip)]
    pub list: ListQuery,
    /// Only this agent's.
    pub agent: Option<String>,
    /// Also those that ordinary lists leave out.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>")]
    pub include_hidden: bool,
    /// Only those without a parent.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>")]
    pub roots_only: bool,
    /// Only those that stand so.
    pub status: Option<ThreadStatus>,
    /// Only those whose title or id holds this text, in any case.
    pub search: Option<String>,
    /// Only those created at or after this time.
    pub since: Option<Millis>,
    /// Only those created before this time.
    pub until: Option<Millis>,
}

/// Chooses runs, of hidden threads too. The newest come first.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AdminRunQuery {
    /// Only this thread's.
    pub thread_id: Option<ThreadId>,
    /// Only those of this thread's children.
    pub parent_thread_id: Option<ThreadId>,
    /// Only those of threads in this category.
    pub category: Option<String>,
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those that stand so.
    pub status: Option<RunStatus>,
    /// Only those accepted at or after this time.
    pub since: Option<Millis>,
    /// Only those accepted before this time.
    pub until: Option<Millis>,
    /// The last page's `nextCursor`.
    pub cursor: Option<String>,
    /// From 1 to 200. The default is 50.
    pub limit: Option<u32>,
}

/// Chooses a page of a list.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[ts(optional_fields)]
pub struct PageQuery {
    /// The last page's `nextCursor`.
    pub cursor: Option<String>,
    /// From 1 to 200. The default is 50.
    pub limit: Option<u32>,
}

/// A run, with its place in its tree.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AdminRun {
    /// The run.
    #[serde(flatten)]
    pub run: Run,
    /// Its thread.
    pub thread_id: ThreadId,
    /// Its agent.
    pub agent: String,
    /// The run that delegated it.
    pub parent_run_id: Option<RunId>,
    /// Its parent went on without it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>")]
    pub background: bool,
    /// Its error's internal text.
    pub detail: Option<String>,
}

/// A root thread and all its descendants, as of one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdminTree {
    /// The root.
    pub root_id: ThreadId,
    /// The root, then its descendants, oldest first.
    pub threads: Vec<ThreadSummary>,
    /// Oldest first.
    pub runs: Vec<AdminRun>,
    /// The calls that wait for a person or a browser.
    pub actions: Vec<Action>,
    /// What all of its runs have used so far.
    pub usage: Usage,
}

/// A message as it is stored, even one that browsers never see.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AdminMessage {
    /// The message.
    #[serde(flatten)]
    pub message: Message,
    /// Browsers do not see it: a hidden trigger, or the runtime's reminder.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>", optional)]
    pub hidden: bool,
    /// A regeneration replaced it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>", optional)]
    pub replaced: bool,
    /// It was stopped before the model read it.
    #[serde(default, skip_serializing_if = "is_default")]
    #[ts(as = "Option<bool>", optional)]
    pub withheld: bool,
    /// The internal text of each failed call, by its `toolCallId`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    #[ts(as = "Option<BTreeMap<String, String>>", optional)]
    pub details: BTreeMap<String, String>,
}

/// Chooses the runs whose usage is summed, and how to split the sum.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct UsageQuery {
    /// The default is `agent`.
    pub by: Option<UsageGrouping>,
    /// Only this agent's.
    pub agent: Option<String>,
    /// Only those of threads in this category.
    pub category: Option<String>,
    /// Only those in this user's trees.
    pub created_by: Option<String>,
    /// Only those accepted at or after this time.
    pub since: Option<Millis>,
    /// Only those accepted before this time.
    pub until: Option<Millis>,
}

/// How to split a sum of usage.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UsageGrouping {
    /// By the agent that ran.
    #[default]
    Agent,
    /// By the user who created the tree.
    User,
    /// By the thread's category.
    Category,
    /// By the day, in UTC, on which the run was accepted.
    Day,
}

/// A sum of usage. Each run counts its own requests, so nothing is counted twice.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct UsageReport {
    /// How many runs.
    pub runs: u64,
    /// What they used.
    pub usage: Usage,
    /// In the order of their keys.
    pub groups: Vec<UsageGroup>,
}

/// One part of a sum of usage.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct UsageGroup {
    /// An agent, a user, a category or a date. It is empty for the runs that have none.
    pub key: String,
    /// How many runs.
    pub runs: u64,
    /// What they used.
    pub usage: Usage,
}

/// One line of an export.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum ExportLine {
    /// A thread. Its messages follow it.
    Thread {
        /// The thread.
        thread: ThreadSummary,
    },
    /// A message.
    Message {
        /// Its thread.
        thread_id: ThreadId,
        /// The message.
        message: AdminMessage,
    },
    /// A run.
    Run {
        /// The run.
        run: AdminRun,
    },
    /// A call that still waits.
    Action {
        /// The call.
        action: Action,
    },
    /// A result that was sent, or is to be sent, outside the app.
    Delivery {
        /// The delivery.
        delivery: Delivery,
    },
    /// A line of the audit record.
    Event {
        /// The line.
        event: AuditEvent,
    },
    /// The last line. An export without it was cut short.
    End {
        /// The tree's scope.
        scope: Scope,
        /// The tree's root.
        root_id: ThreadId,
    },
}

/// Acknowledges the erasure of a scope.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
pub struct Erased {
    /// How many trees it deleted.
    pub trees: u64,
}
