//! Rebuilds a tree from its rows. Recovery is nothing more than this.

use std::collections::VecDeque;

use super::{
    Activity, Call, EntryBody, Loaded, Phase, Run, Seal, Stage, TaskId, Thread, ThreadRecord, Tree, flush::Pending,
};
use crate::protocol::{AuditKind, Error, ErrorCode, Millis, RunId, ThreadId};

impl Tree {
    /// `entropy` keeps the ids that this owner mints apart from any other's.
    pub(crate) fn load(root: ThreadId, mut rows: Loaded, now: Millis, entropy: u64, seal: Seal) -> Self {
        let crashed = rows.tree.activity == Activity::Working;
        let mut tree = Self {
            root,
            pending: Pending::after(rows.tree.clone()),
            record: rows.tree,
            threads: Default::default(),
            runs: Default::default(),
            calls: Default::default(),
            actions: rows.actions.into_iter().map(|it| (it.action.action_id.clone(), it)).collect(),
            ready: Default::default(),
            in_flight: Default::default(),
            wants: Default::default(),
            deadlines: Default::default(),
            unsettled: Default::default(),
            user: None,
            now,
            // Half the range is left, so that ids minted in one millisecond never wrap and always sort in order.
            next_id: entropy % (1 << 51),
            seal,
        };
        rows.threads.into_iter().for_each(|thread| tree.hold_thread(thread));

        // The active run need not be the oldest: an interrupt jumps the queue.
        rows.runs.sort_by(|a, b| {
            (a.phase == Phase::Queued, a.number, &a.id).cmp(&(b.phase == Phase::Queued, b.number, &b.id))
        });
        for record in rows.runs {
            let thread = &mut tree.threads[&record.thread_id];
            thread.held += 1;
            if record.phase != Phase::Settled {
                thread.queue.push_back(record.id.clone());
            }
            tree.runs.insert(record.id.clone(), Box::new(Run { record, ..Run::default() }));
        }
        tree.runs.sort_keys();

        for entry in rows.calls {
            let EntryBody::Call(record) = entry.body else { continue };
            tree.hold_call(Call::new(entry.thread_id, entry.position, entry.slot, record));
        }
        let runs: Vec<RunId> = tree.runs.keys().cloned().collect();
        runs.iter().for_each(|run| tree.tie_to_parent(run));
        tree.resume(&runs, crashed);
        tree
    }

    /// Holds a thread that an input names, unless the tree has a fresher copy.
    pub(super) fn hold_thread(&mut self, record: ThreadRecord) {
        self.pending.release.insert(record.id().clone());
        self.threads.entry(record.id().clone()).or_insert(Thread { record, queue: VecDeque::new(), held: 0 });
    }

    fn resume(&mut self, runs: &[RunId], crashed: bool) {
        for id in runs {
            self.unsettled.insert(id.clone());
            self.forfeit_reservation(id);
            if self.runs[id].record.phase == Phase::Stepping {
                self.line_up(id);
            }
            if self.awaits_report(id) {
                self.pending.tasks.push(TaskId::Report(id.clone()));
            }
        }

        let calls: Vec<String> = self.calls.keys().cloned().collect();
        for id in &calls {
            let call = &self.calls[id].record;
            match call.stage {
                Stage::Running if !call.replay_safe => {
                    let message = "The server restarted while this tool was running, so its outcome is unknown. \
                                   It may or may not have taken effect: check before calling it again.";
                    self.finish_call(id, Err(Error::new(ErrorCode::OutcomeUnknown, message)));
                }
                Stage::Running | Stage::Answered(_) => self.pending.tasks.push(TaskId::Call(id.clone())),
                _ => {}
            }
        }
        self.advance();

        if crashed {
            self.dispatch();
            runs.iter().for_each(|run| self.count_resume(run));
            self.advance();
        }
    }

    /// A run that crashes its server each time must not do so for ever. One that only waited is not to blame.
    fn count_resume(&mut self, id: &RunId) {
        let run = &self.runs[id];
        if run.step.is_none() && !run.open_calls.iter().any(|(_, call)| self.is_busy(call)) {
            return;
        }
        let record = self.edit_run(id);
        record.resumes += 1;
        let (resumes, limit) = (record.resumes, record.terms.limits.max_resumes());
        self.audit_run(id, AuditKind::Recovered { resumes });
        if resumes > limit {
            let message = format!("The run was resumed {limit} times without making progress.");
            self.fail(id, Error::new(ErrorCode::LimitReached, message));
        }
    }
}
