//! The rules of one tree, as a state machine: inputs go in, and changes and effects come out.
//!
//! There is no I/O, clock or user code here. The owner applies any number of inputs, calls [`Tree::take`], commits the
//! changes, and only then starts the effects and acknowledges the inputs.

mod actions;
mod budget;
mod calls;
mod children;
mod deadlines;
mod entries;
mod files;
mod flush;
mod inbox;
mod input;
mod limits;
mod load;
mod output;
mod records;
mod reports;
mod requests;
mod runs;
#[cfg(test)]
mod simulation;
mod steps;
mod stop;
mod summaries;
mod text;
mod waits;

use std::collections::{BTreeSet, VecDeque};

use indexmap::{IndexMap, IndexSet};

pub(crate) use entries::{ActionRecord, CallRecord, Entry, EntryBody, MessageKind, MessageRecord, Stage};
pub(crate) use files::FileRecord;
pub use input::Mirror;
pub(crate) use input::{
    Attempt, ChildStart, Event, Loaded, Named, Next, Order, Plan, PlannedCall, Reply, Request, Resolution, Start,
    StepId, StepReply, ThreadChoice, Want,
};
pub(crate) use limits::Ceiling;
pub use limits::{Limits, PermissionMode};
pub(crate) use output::{CallJob, Changes, Effect, Parcel, ReportJob, RunFacts, StepJob, TaskId};
pub use output::{Child, ChildOutcome};
pub(crate) use records::{
    Activity, Caller, CardPlace, Lineage, Link, Phase, Report, RunRecord, Terms, ThreadRecord, TreeKey, TreeRecord,
    Verdict,
};
pub(crate) use summaries::Summary;
pub(crate) use text::cut_and_mark;

use crate::protocol::{ActionId, AuditEvent, AuditKind, MessageId, Millis, Part, RunId, ThreadId};

/// Ends a step's stream and returns what it had written.
pub(crate) type Seal = Box<dyn Fn(&ThreadId, &MessageId) -> Vec<Part> + Send + Sync>;

/// The unsettled work of a root thread and its descendants.
pub(crate) struct Tree {
    root: ThreadId,
    record: TreeRecord,
    threads: IndexMap<ThreadId, Thread>,
    runs: IndexMap<RunId, Box<Run>>,
    calls: IndexMap<String, Call>,
    actions: IndexMap<ActionId, ActionRecord>,
    /// Runs that need a step, in the order that they came to.
    ready: VecDeque<RunId>,
    /// Runs with a step in flight.
    in_flight: IndexSet<RunId>,
    /// Steps that wait for budget.
    wants: VecDeque<(StepId, Want)>,
    deadlines: BTreeSet<(Millis, RunId)>,
    /// Runs whose next move may have changed.
    unsettled: IndexSet<RunId>,
    pending: flush::Pending,
    /// Whose request is being applied.
    user: Option<String>,
    now: Millis,
    next_id: u64,
    seal: Seal,
}

struct Thread {
    record: ThreadRecord,
    /// Its unsettled runs. The first is the active one.
    queue: VecDeque<RunId>,
    /// How many of its runs the tree holds.
    held: usize,
}

#[derive(Default)]
struct Run {
    record: RunRecord,
    step: Option<InFlight>,
    /// Others' reservations keep its step from starting.
    awaits_budget: bool,
    open_calls: BTreeSet<(i64, String)>,
    /// The children that the tree holds.
    children: IndexSet<RunId>,
    unreported: BTreeSet<RunId>,
    /// Since when its deadline's clock has been running, and when it runs out.
    clock: Option<(Millis, Millis)>,
}

struct InFlight {
    message_id: MessageId,
    position: i64,
    started_at: Millis,
}

struct Call {
    thread_id: ThreadId,
    position: i64,
    slot: i64,
    record: CallRecord,
    /// By key.
    children: IndexMap<String, RunId>,
    /// Its foreground children that have not reported.
    blockers: BTreeSet<RunId>,
    /// Those that have, in the order of their reports.
    reported: BTreeSet<(u64, RunId)>,
    /// How many of those it has acted on, if it says.
    acted_on: Option<usize>,
}

impl Call {
    fn new(thread_id: ThreadId, position: i64, slot: i64, record: CallRecord) -> Self {
        let (children, blockers, reported) = Default::default();
        Self { thread_id, position, slot, record, children, blockers, reported, acted_on: None }
    }
}

impl Tree {
    /// Sets the time for the inputs that follow. It never runs backwards.
    pub(crate) fn at(&mut self, now: Millis) -> &mut Self {
        self.now = self.now.max(now);
        self
    }

    /// Applies what an effect reported.
    pub(crate) fn event(&mut self, event: Event) {
        match event {
            Event::Reserve { step, want } => self.wants.push_back((step, want)),
            Event::AttemptFailed { step, attempt } | Event::SummaryAttempted { step, attempt }
                if self.is_in_flight(&step) =>
            {
                self.charge(&step.run_id, attempt)
            }
            Event::Summarised { step, text, summary } if self.is_in_flight(&step) => {
                self.store_summary(&step.run_id, text, summary)
            }
            Event::StepFinished { step, attempt, reply } if self.is_in_flight(&step) => {
                self.charge(&step.run_id, attempt);
                self.finish_step(&step.run_id, *reply);
            }
            Event::StepFailed { step, error } if self.is_in_flight(&step) => self.fail(&step.run_id, error),
            Event::Progress { call_id, data } if self.is_running(&call_id) => {
                self.edit_call(&call_id).record.part.data = Some(data);
            }
            Event::CallFinished { call_id, result, collected } if self.is_running(&call_id) => {
                self.collect(&call_id, &collected);
                self.finish_call(&call_id, result);
            }
            Event::Reported { run_id, report, trigger, deliveries } if self.awaits_report(&run_id) => {
                self.post_deliveries(&run_id, deliveries);
                self.report(&run_id, report, trigger.map(|trigger| *trigger));
            }
            Event::Tick => self.expire(),
            _ => {}
        }
        self.advance();
    }

    /// Whether anything can happen without a request. If not, the tree may leave memory.
    pub(crate) fn is_working(&self) -> bool {
        self.record.activity != Activity::Idle
    }

    pub(crate) fn now(&self) -> Millis {
        self.now
    }

    pub(crate) fn thread(&self, id: &ThreadId) -> Option<&ThreadRecord> {
        self.threads.get(id).map(|thread| &thread.record)
    }

    pub(crate) fn run(&self, id: &RunId) -> Option<&RunRecord> {
        self.runs.get(id).map(|run| &run.record)
    }

    pub(crate) fn open_actions(&self) -> impl Iterator<Item = &ActionRecord> {
        self.actions.values()
    }

    /// An id that sorts by time, which keeps the store's indexes compact.
    fn mint<T: From<String>>(&mut self, prefix: &str) -> T {
        self.next_id += 1;
        format!("{prefix}_{:011x}{:013x}", self.now, self.next_id % (1 << 52)).into()
    }

    fn edit_thread(&mut self, id: &ThreadId) -> &mut ThreadRecord {
        self.pending.threads.insert(id.clone());
        let record = &mut self.threads[id].record;
        record.summary.version += 1;
        record.summary.updated_at = self.now;
        record
    }

    fn edit_run(&mut self, id: &RunId) -> &mut RunRecord {
        self.pending.runs.insert(id.clone());
        self.unsettled.insert(id.clone());
        &mut self.runs[id].record
    }

    fn edit_call(&mut self, id: &str) -> &mut Call {
        self.pending.calls.insert(id.to_owned());
        &mut self.calls[id]
    }

    fn audit(&mut self, thread_id: &ThreadId, run_id: Option<&RunId>, kind: AuditKind) {
        let (thread_id, run_id) = (thread_id.clone(), run_id.cloned());
        self.pending.audit.push(AuditEvent { at: self.now, thread_id, run_id, user: self.user.clone(), kind });
    }

    fn audit_run(&mut self, run_id: &RunId, kind: AuditKind) {
        let thread_id = self.runs[run_id].record.thread_id.clone();
        self.audit(&thread_id, Some(run_id), kind);
    }
}
