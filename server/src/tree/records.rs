//! What is stored of a tree, its threads and its runs. These shapes are the storage format.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_with::skip_serializing_none;

use super::{Ceiling, Limits, MessageRecord};
use crate::protocol::{
    DelegationStatus, Error, ErrorInfo, Message, MessageId, Millis, Run, RunId, RunStatus, Scope, Target, ThreadId,
    ThreadSummary, Usage, is_default,
};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct TreeKey {
    pub(crate) scope: Scope,
    pub(crate) root: ThreadId,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct TreeRecord {
    pub(crate) activity: Activity,
    /// Since the last send or app trigger, as is `spent`.
    pub(crate) child_starts: u32,
    pub(crate) spent: Usage,
    /// How many children have reported, which orders their reports.
    pub(crate) reports: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Activity {
    /// Settled, or only waiting for a person. Nothing happens until the next request.
    #[default]
    Idle,
    /// Found so on loading, its last owner crashed.
    Working,
    /// It has work, and its last owner shut down cleanly.
    Suspended,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct ThreadRecord {
    pub(crate) summary: ThreadSummary,
    /// From the root down to the parent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) ancestors: Vec<ThreadId>,
    pub(crate) positions: i64,
    pub(crate) runs: i64,
    /// The position of the last user's message that the model was shown.
    pub(crate) last_prompt: Option<i64>,
    /// The last position that a summary covers. No step loads those.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) summarised: i64,
    /// The last position of its parent's conversation that it was handed.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) briefed: i64,
    pub(crate) lineage: Option<Lineage>,
}

impl ThreadRecord {
    pub(crate) fn id(&self) -> &ThreadId {
        &self.summary.thread_id
    }

    pub(crate) fn root(&self) -> &ThreadId {
        self.ancestors.first().unwrap_or(self.id())
    }

    /// Whether this is that thread or a descendant of it.
    pub(crate) fn is_within(&self, thread: &ThreadId) -> bool {
        self.id() == thread || self.ancestors.contains(thread)
    }
}

/// What a child thread keeps of its delegations, so that a direct send gains no authority.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Lineage {
    /// The roster key.
    pub(crate) label: String,
    /// A mapper made its identity or clientData, or an ancestor's, so it does not represent any caller.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) mapped: bool,
    pub(crate) terms: Arc<Terms>,
}

/// On whose behalf a run works.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Caller {
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(crate) identity: Value,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(crate) client_data: Value,
    /// The name of whoever asked.
    pub(crate) user: Option<String>,
    /// The chat that the user wrote from.
    pub(crate) origin: Option<Target>,
}

/// The bounds and choices under which a run works.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Terms {
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) limits: Limits,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) ceiling: Ceiling,
    /// The agents above it, whose approval policies apply.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) ancestor_agents: Vec<String>,
    /// One of the agent's named models.
    pub(crate) model: Option<String>,
    /// The only tools that it may use.
    pub(crate) tools: Option<Vec<String>>,
    pub(crate) output_schema: Option<Value>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RunRecord {
    pub(crate) id: RunId,
    pub(crate) thread_id: ThreadId,
    pub(crate) agent: String,
    pub(crate) number: i64,
    pub(crate) status: RunStatus,
    pub(crate) phase: Phase,
    /// The tree no longer needs it, so it is not loaded.
    pub(crate) retired: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) caller: Arc<Caller>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) terms: Arc<Terms>,
    pub(crate) link: Option<Link>,
    /// Messages and triggers that join the transcript at the next step.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) inbox: Vec<MessageRecord>,
    pub(crate) steps: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tool_calls: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) children_started: i64,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) resumes: u32,
    /// How often it was sent back, by reason.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) reminders: BTreeMap<String, u32>,
    /// Time that counts against a child's deadline.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) worked: Millis,
    pub(crate) usage: Usage,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) descendant_usage: Usage,
    /// A remote agent may be working on it, so it must not be sent again.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) remote_begun: bool,
    /// Budget held by the request in flight.
    pub(crate) reserved: Option<Usage>,
    /// A child's last non-empty answer, until it has reported.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) answer: String,
    pub(crate) answer_position: Option<i64>,
    pub(crate) output: Option<Value>,
    pub(crate) error: Option<Error>,
    pub(crate) created_at: Millis,
    pub(crate) ended_at: Option<Millis>,
}

impl RunRecord {
    pub(crate) fn total_usage(&self) -> Usage {
        let mut total = self.usage;
        total += self.descendant_usage;
        total
    }

    /// The messages in its inbox that browsers see.
    pub(crate) fn queued_messages(&self) -> impl Iterator<Item = &Message> {
        self.inbox.iter().filter(|record| record.shows_while_queued()).map(|record| &record.message)
    }

    pub(crate) fn to_wire(&self) -> Run {
        Run {
            run_id: self.id.clone(),
            number: self.number,
            status: self.status,
            error: self.error.as_ref().map(Error::info),
            output: self.output.clone(),
            usage: self.usage,
            total_usage: self.total_usage(),
            created_at: self.created_at,
            ended_at: self.ended_at,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Phase {
    /// Another run has the thread.
    #[default]
    Queued,
    /// It needs a step, or has one in flight.
    Stepping,
    /// Some calls of its last step are unfinished.
    Calling,
    /// Its last step called nothing. It ends once no message waits and, if it is a child, its own children reported.
    Finishing(Verdict),
    Settled,
}

/// What becomes of a run that would finish.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Complete {
        output: Option<Value>,
    },
    /// Take another step, after a hidden message.
    Remind {
        reason: String,
        text: String,
    },
    Fail(Error),
}

/// Ties a child run to the call that started it.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Link {
    pub(crate) parent_thread: ThreadId,
    pub(crate) parent_run: RunId,
    pub(crate) call_id: String,
    /// The position of the call's step.
    pub(crate) position: i64,
    pub(crate) tool: String,
    pub(crate) tool_id: Option<String>,
    /// With the call, it makes the start idempotent.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub(crate) key: String,
    /// The roster key.
    pub(crate) label: String,
    pub(crate) registered: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) background: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) cancel_with_parent: bool,
    /// The parent has a hook that must see the outcome first.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) screened: bool,
    pub(crate) card: Option<CardPlace>,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub(crate) saved: Value,
    /// How many of the tree's children had reported when it started.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) started_after: u64,
    /// A stop reached it, so its notice is recorded but starts no work.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) quiet: bool,
    /// The parent's model has been given its outcome.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) collected: bool,
    pub(crate) report: Option<Report>,
}

/// Where a parent's transcript shows a child.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CardPlace {
    /// As the call's `data`.
    Data,
    /// Among the step's `children`, in a row of its own so that a large fan-out costs no more for each.
    Listed { message_id: MessageId, slot: i64 },
}

/// A child's outcome as its parent may know it.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Report {
    pub(crate) status: DelegationStatus,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) text: String,
    pub(crate) output: Option<Value>,
    pub(crate) error: Option<ErrorInfo>,
    pub(crate) order: u64,
}

impl Link {
    /// Whether its report is the child's own answer, with no code of the parent's in between.
    pub(crate) fn is_plain(&self) -> bool {
        !self.background && !self.screened
    }
}
