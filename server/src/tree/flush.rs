//! Turns what the inputs did into rows and effects, and lets go of what has settled.

use std::{mem::take, sync::Arc};

use indexmap::{IndexMap, IndexSet};

use super::{
    ActionRecord, Activity, Changes, Effect, Entry, EntryBody, FileRecord, Parcel, Phase, Stage, TaskId, Tree,
    TreeRecord,
};
use crate::protocol::{ActionId, AuditEvent, RunId, RunStatus, ThreadId};

/// What has changed since the last [`Tree::take`].
#[derive(Default)]
pub(super) struct Pending {
    /// The tree's own row as last stored.
    stored: TreeRecord,
    pub(super) new_threads: IndexSet<ThreadId>,
    pub(super) threads: IndexSet<ThreadId>,
    /// Threads that may have no run left.
    pub(super) release: IndexSet<ThreadId>,
    pub(super) runs: IndexSet<RunId>,
    /// The children of runs that have settled.
    pub(super) orphans: Vec<RunId>,
    pub(super) calls: IndexSet<String>,
    pub(super) entries: IndexMap<(ThreadId, i64, i64), EntryBody>,
    pub(super) actions: IndexMap<ActionId, ActionRecord>,
    pub(super) files: IndexMap<String, FileRecord>,
    pub(super) audit: Vec<AuditEvent>,
    pub(super) deliveries: Vec<Parcel>,
    /// Work to start, if it is still wanted by then.
    pub(super) tasks: Vec<TaskId>,
    pub(super) effects: Vec<Effect>,
    pub(super) deleted: bool,
    suspended: bool,
}

impl Pending {
    pub(super) fn after(stored: TreeRecord) -> Self {
        Self { stored, ..Self::default() }
    }
}

impl Tree {
    /// Starts the steps that are due, and hands over everything since the last call.
    pub(crate) fn take(&mut self) -> (Changes, Vec<Effect>) {
        // A refused step fails its run, which can make a parent ready and a slot or some budget free.
        while !self.pending.suspended && (self.dispatch() | self.grant()) {
            self.advance();
        }
        self.advance();

        let mut effects = take(&mut self.pending.effects);
        // Jobs are made only now, so that none starts which a later input of the same batch cancelled.
        effects.extend(take(&mut self.pending.tasks).into_iter().filter_map(|task| match task {
            TaskId::Step(step) => self.step_job(step).map(Box::new).map(Effect::Step),
            TaskId::Call(id) => self.call_job(id).map(Box::new).map(Effect::Call),
            TaskId::Report(id) => self.report_job(&id).map(Box::new).map(Effect::Report),
        }));

        self.retire();
        self.record.activity = match (self.has_work(), self.pending.suspended) {
            (false, _) => Activity::Idle,
            (true, false) => Activity::Working,
            (true, true) => Activity::Suspended,
        };
        (self.changes(), effects)
    }

    /// The owner is shutting down: no step starts from now on, and the next load is not counted as a resume.
    pub(crate) fn suspend(&mut self) {
        self.pending.suspended = true;
    }

    /// Whether a read of the thread's transcript would miss something.
    pub(crate) fn has_unstored_entries(&self, thread: &ThreadId) -> bool {
        self.pending.entries.keys().any(|(id, ..)| id == thread)
    }

    /// A blocked tool that is not replay-safe counts as work, because leaving memory would lose its outcome.
    fn has_work(&self) -> bool {
        self.runs.iter().any(|(id, run)| run.record.status == RunStatus::Running || self.awaits_report(id))
            || self.calls.values().any(|call| call.record.stage == Stage::Running && !call.record.replay_safe)
    }

    /// A settled run is kept while its parent may ask about it, and while it has children that may wake its thread.
    fn retire(&mut self) {
        let mut candidates = take(&mut self.pending.orphans);
        candidates.extend(self.pending.runs.iter().cloned());
        while let Some(id) = candidates.pop() {
            let run = &self.runs[&id];
            let parent = run.record.link.as_ref().map(|link| link.parent_run.clone());
            let needed = run.record.phase != Phase::Settled
                || !run.children.is_empty()
                || self.awaits_report(&id)
                || parent.as_ref().is_some_and(|parent| self.runs[parent].record.phase != Phase::Settled);
            if needed || run.record.retired {
                continue;
            }
            let record = &mut self.runs[&id].record;
            record.retired = true;
            // Text that no hook saw can be read again from the child's transcript.
            if let Some(link) = record.link.as_mut().filter(|link| link.is_plain())
                && let Some(report) = &mut link.report
            {
                (report.text, report.output) = Default::default();
            }
            if let Some(parent) = parent {
                self.runs[&parent].children.swap_remove(&id);
                candidates.push(parent);
            }
            self.pending.runs.insert(id);
        }
    }

    fn changes(&mut self) -> Changes {
        let mut runs = Vec::with_capacity(self.pending.runs.len());
        for id in take(&mut self.pending.runs) {
            if !self.runs[&id].record.retired {
                self.bank_time(&id);
                runs.push(self.runs[&id].record.clone());
            } else if let Some(run) = self.runs.swap_remove(&id) {
                self.threads[&run.record.thread_id].held -= 1;
                self.pending.release.insert(run.record.thread_id.clone());
                runs.push(run.record);
            }
        }

        for id in take(&mut self.pending.calls) {
            let call = &self.calls[&id];
            let key = (call.thread_id.clone(), call.position, call.slot);
            self.pending.entries.insert(key, EntryBody::Call(call.record.clone()));
            if !call.record.is_live() {
                self.calls.swap_remove(&id);
            }
        }
        let mut entries = take(&mut self.pending.entries);
        entries.sort_unstable_keys();

        let created = take(&mut self.pending.new_threads);
        let changed = take(&mut self.pending.threads).into_iter().map(|id| self.threads[&id].record.clone());
        let (new_threads, threads) = changed.partition(|thread| created.contains(thread.id()));
        for id in take(&mut self.pending.release) {
            if self.threads[&id].held == 0 && id != self.root {
                self.threads.swap_remove(&id);
            }
        }

        let mut changes = Changes {
            tree: (self.record != self.pending.stored).then(|| self.record.clone()),
            new_threads,
            threads,
            runs,
            entries: entries
                .into_iter()
                .map(|((thread_id, position, slot), body)| Arc::new(Entry { thread_id, position, slot, body }))
                .collect(),
            actions: take(&mut self.pending.actions).into_values().collect(),
            files: take(&mut self.pending.files).into_values().collect(),
            audit: take(&mut self.pending.audit),
            deliveries: take(&mut self.pending.deliveries),
            deleted: false,
        };
        if take(&mut self.pending.deleted) {
            changes = Changes { audit: changes.audit, deleted: true, ..Changes::default() };
            self.threads.clear();
            self.record = TreeRecord::default();
        }
        self.pending.stored = self.record.clone();
        changes
    }
}
