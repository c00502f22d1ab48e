//! What a tree asks for: changes to commit, then effects to start.

use std::{collections::BTreeMap, sync::Arc};

use serde_json::Value;

use super::{ActionRecord, Caller, Entry, FileRecord, Link, RunRecord, StepId, Terms, ThreadRecord, TreeRecord};
use crate::protocol::{
    AuditEvent, DelegationStatus, DeliveryMessage, ErrorInfo, Message, Millis, Result, RunId, RunStatus, Target,
    ThreadId, Usage,
};

/// Rows to commit together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Changes {
    pub(crate) tree: Option<TreeRecord>,
    /// Inserted, never updated, so that two trees cannot take one id.
    pub(crate) new_threads: Vec<ThreadRecord>,
    pub(crate) threads: Vec<ThreadRecord>,
    pub(crate) runs: Vec<RunRecord>,
    pub(crate) entries: Vec<Arc<Entry>>,
    pub(crate) actions: Vec<ActionRecord>,
    pub(crate) files: Vec<FileRecord>,
    pub(crate) audit: Vec<AuditEvent>,
    pub(crate) deliveries: Vec<Parcel>,
    /// Every row of the tree but its audit record goes.
    pub(crate) deleted: bool,
}

impl Changes {
    pub(crate) fn is_empty(&self) -> bool {
        self.tree.is_none()
            && self.new_threads.is_empty()
            && self.threads.is_empty()
            && self.runs.is_empty()
            && self.entries.is_empty()
            && self.actions.is_empty()
            && self.audit.is_empty()
            && self.deliveries.is_empty()
    }
}

/// A new row for the outbox.
#[derive(Clone, Debug)]
pub(crate) struct Parcel {
    pub(crate) id: String,
    pub(crate) parent_thread: ThreadId,
    pub(crate) target: Target,
    pub(crate) message: DeliveryMessage,
    pub(crate) at: Millis,
}

/// Work to do once the changes are stored.
#[derive(Clone, Debug)]
pub(crate) enum Effect {
    Step(Box<StepJob>),
    Call(Box<CallJob>),
    Report(Box<ReportJob>),
    Cancel(TaskId),
    /// The step may make its attempt, with at most this much output.
    Granted {
        step: StepId,
        output_tokens: u64,
    },
    /// Whoever awaits this child may go on.
    Reported(Box<ChildOutcome>),
    Settled(Box<RunRecord>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum TaskId {
    Step(StepId),
    Call(String),
    Report(RunId),
}

/// What user code may know of a run.
#[derive(Clone, Debug)]
pub(crate) struct RunFacts {
    pub(crate) run_id: RunId,
    pub(crate) thread_id: ThreadId,
    pub(crate) agent: String,
    pub(crate) caller: Arc<Caller>,
    pub(crate) terms: Arc<Terms>,
    pub(crate) delegated: bool,
}

impl From<&RunRecord> for RunFacts {
    fn from(run: &RunRecord) -> Self {
        Self {
            run_id: run.id.clone(),
            thread_id: run.thread_id.clone(),
            agent: run.agent.clone(),
            caller: run.caller.clone(),
            terms: run.terms.clone(),
            delegated: run.link.is_some(),
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct StepJob {
    pub(crate) step: StepId,
    pub(crate) run: RunFacts,
    /// The empty message that the step will fill.
    pub(crate) draft: Message,
    pub(crate) reminders: BTreeMap<String, u32>,
    /// The first position that no summary covers.
    pub(crate) reads_from: i64,
}

impl StepJob {
    /// How often the run has been sent back for this reason.
    pub(crate) fn reminded(&self, reason: &str) -> u32 {
        self.reminders.get(reason).copied().unwrap_or(0)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct CallJob {
    pub(crate) call_id: String,
    pub(crate) run: RunFacts,
    pub(crate) tool: String,
    pub(crate) input: Value,
    /// A client tool's answer, which only needs to pass the hook.
    pub(crate) answer: Option<Result<Value>>,
    /// What an earlier try of this call started.
    pub(crate) children: Vec<Child>,
}

#[derive(Clone, Debug)]
pub(crate) struct ReportJob {
    pub(crate) parent: RunFacts,
    pub(crate) link: Link,
    /// The arguments of the call that started it, if the tree still holds that call.
    pub(crate) input: Value,
    /// Before the parent's hook has seen it.
    pub(crate) outcome: ChildOutcome,
    pub(crate) max_text: usize,
}

/// One delegation: a run of a child thread.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Child {
    /// The key under which its call started it.
    pub key: String,
    /// The roster key, or else the agent's name.
    pub agent: String,
    /// The id under which clients can read it, when the app registers its agent.
    pub agent_id: Option<String>,
    /// Its thread.
    pub thread_id: ThreadId,
    /// Its run.
    pub run_id: RunId,
    /// The run that started it.
    pub parent_run_id: RunId,
    /// The outcomes whose [`order`](ChildOutcome::order) is at most this were in when it started.
    pub started_after: u64,
    /// The name of the tool that started it.
    pub tool: String,
    /// Whether its parent went on without it.
    pub background: bool,
    /// How its run stands.
    pub status: RunStatus,
    /// Whether its parent's model has been given its outcome. It is kept up to date until the run that started it ends.
    pub collected: bool,
    /// What the tool saved when it started.
    pub saved: Value,
    /// What came of it, once it has reported.
    pub outcome: Option<ChildOutcome>,
}

/// What came of a child, after its parent's `after_tool_result` hook.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ChildOutcome {
    /// The roster key, or else the agent's name.
    pub agent: String,
    /// The id under which clients can read it, when the app registers its agent.
    pub agent_id: Option<String>,
    /// Its thread.
    pub thread_id: ThreadId,
    /// Its run.
    pub run_id: RunId,
    /// Completed, failed or cancelled.
    pub status: DelegationStatus,
    /// Its last non-empty answer, which is partial unless it completed.
    pub text: String,
    /// Its typed result.
    pub output: Option<Value>,
    /// Why it did not complete.
    pub error: Option<ErrorInfo>,
    /// What it and its descendants used.
    pub usage: Usage,
    /// Lower for a child of the tree that reported earlier, also after a restart.
    pub order: u64,
}

impl RunRecord {
    /// This run as its parent sees it, if it was delegated.
    pub(crate) fn as_child(&self) -> Option<Child> {
        let link = self.link.as_ref()?;
        Some(Child {
            key: link.key.clone(),
            agent: link.label.clone(),
            agent_id: link.registered.then(|| self.agent.clone()),
            thread_id: self.thread_id.clone(),
            run_id: self.id.clone(),
            parent_run_id: link.parent_run.clone(),
            started_after: link.started_after,
            tool: link.tool.clone(),
            background: link.background,
            status: self.status,
            collected: link.collected,
            saved: link.saved.clone(),
            outcome: link.report.clone().map(|report| self.outcome(link, report)),
        })
    }

    /// A thread reaches only the runs that it delegated.
    pub(crate) fn as_child_of(&self, parent: &ThreadId) -> Option<Child> {
        self.link.as_ref().filter(|link| link.parent_thread == *parent).and_then(|_| self.as_child())
    }

    pub(super) fn outcome(&self, link: &Link, report: super::Report) -> ChildOutcome {
        ChildOutcome {
            agent: link.label.clone(),
            agent_id: link.registered.then(|| self.agent.clone()),
            thread_id: self.thread_id.clone(),
            run_id: self.id.clone(),
            status: report.status,
            text: report.text,
            output: report.output,
            error: report.error,
            usage: self.total_usage(),
            order: report.order,
        }
    }
}
