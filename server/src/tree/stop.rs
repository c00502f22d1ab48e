//! Stop, and how far it reaches.

use super::{Link, Phase, RunRecord, Tree};
use crate::protocol::{AuditKind, Error, ErrorCode, Millis, Result, RunId, Stop, ThreadId};

impl Tree {
    /// Returns the runs that it cancelled.
    pub(super) fn stop(&mut self, thread: &ThreadId, stop: &Stop) -> Vec<RunId> {
        let unsettled = self.runs_where(|run| run.phase != Phase::Settled);
        let is_within = |tree: &Self, id: &ThreadId| tree.threads[id].record.is_within(thread);
        let whole_tree = stop.tree == Some(true);

        if let Some(id) = &stop.run_id {
            if self.run(id).is_some_and(|run| is_within(self, &run.thread_id)) {
                if whole_tree {
                    self.runs[id].unreported.clone().iter().for_each(|child| self.cancel_quietly(child));
                }
                self.stop_run(id);
            }
        } else {
            let doomed = self.children_where(|link| match whole_tree {
                true => is_within(self, &link.parent_thread),
                false => link.parent_thread == *thread && link.cancel_with_parent,
            });
            // The thread's own runs go first, so that their calls read as cancelled and not as failed children.
            let own = self.runs_where(|run| run.thread_id == *thread);
            let below = self.runs_where(|run| whole_tree && is_within(self, &run.thread_id));
            own.iter().for_each(|run| self.cancel(run));
            doomed.iter().for_each(|child| self.cancel_quietly(child));
            below.iter().for_each(|run| self.cancel(run));
        }

        let cancelled: Vec<_> =
            unsettled.into_iter().filter(|id| self.runs[id].record.phase == Phase::Settled).collect();
        self.audit(thread, None, AuditKind::Stopped { cancelled: cancelled.clone() });
        cancelled
    }

    /// Cancels one run, with the background children that were started to end with it.
    pub(super) fn stop_run(&mut self, id: &RunId) {
        self.cancel(id);
        for child in self.runs[id].unreported.clone() {
            if self.runs[&child].record.link.as_ref().is_some_and(|link| link.cancel_with_parent) {
                self.cancel_quietly(&child);
            }
        }
    }

    /// Cancels a child so that its notice is recorded but wakes nobody, even if it has already settled.
    pub(super) fn cancel_quietly(&mut self, id: &RunId) {
        if let Some(link) = &mut self.edit_run(id).link {
            link.quiet = true;
        }
        self.cancel(id);
    }

    /// Ends, without a notice, the children that a thread started after a position.
    pub(super) fn abandon_children(&mut self, thread: &ThreadId, after: i64) {
        for child in self.children_where(|link| link.parent_thread == *thread && link.position > after) {
            self.abandon(&child);
        }
    }

    pub(super) fn delete(&mut self, thread: &ThreadId) -> Result<()> {
        if *thread != self.root {
            return Err(Error::invalid("A child thread is part of its parent's record. Delete its root instead."));
        }
        self.stop(thread, &Stop { tree: Some(true), run_id: None });
        self.children_where(|_| true).iter().for_each(|child| self.abandon(child));
        self.audit(thread, None, AuditKind::Deleted);
        self.pending.deleted = true;
        Ok(())
    }

    /// The tree itself decides, since a send may have come after the store said that it was old.
    pub(super) fn delete_if_unused(&mut self, thread: &ThreadId, before: Millis) -> Result<()> {
        if !self.runs.is_empty() || self.threads[thread].record.summary.updated_at >= before {
            return Err(Error::new(ErrorCode::ThreadBusy, "The tree is in use."));
        }
        self.delete(thread)
    }

    /// Oldest first, which keeps the queued messages of cancelled runs in order.
    fn runs_where(&self, keep: impl Fn(&RunRecord) -> bool) -> Vec<RunId> {
        let mut runs: Vec<_> = self.runs.values().map(|run| &run.record).filter(|run| keep(run)).collect();
        runs.sort_by_key(|run| (run.phase == Phase::Queued, &run.id));
        runs.into_iter().map(|run| run.id.clone()).collect()
    }

    /// Of the children that have not reported.
    fn children_where(&self, keep: impl Fn(&Link) -> bool) -> Vec<RunId> {
        self.runs_where(|run| run.link.as_ref().is_some_and(|link| link.report.is_none() && keep(link)))
    }
}
