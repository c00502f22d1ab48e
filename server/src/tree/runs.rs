//! A run's life: queued, stepping and calling, then settled.

use std::{mem::take, sync::Arc};

use serde_json::Value;

use super::{Caller, Effect, MessageKind, Phase, Run, RunRecord, Stage, Terms, Tree, Verdict};
use crate::protocol::{AuditKind, Error, ErrorCode, RunId, RunStatus, ThreadId, ThreadStatus};

impl Tree {
    pub(super) fn queue_run(&mut self, thread_id: &ThreadId, caller: Arc<Caller>, terms: Arc<Terms>) -> RunId {
        let id: RunId = self.mint("run");
        let created_at = self.now;
        let thread = self.edit_thread(thread_id);
        thread.runs += 1;
        let record = RunRecord {
            id: id.clone(),
            thread_id: thread_id.clone(),
            agent: thread.summary.agent.clone(),
            number: thread.runs,
            caller,
            terms,
            created_at,
            ..RunRecord::default()
        };
        let thread = &mut self.threads[thread_id];
        thread.queue.push_back(id.clone());
        thread.held += 1;
        self.runs.insert(id.clone(), Box::new(Run { record, ..Run::default() }));
        self.edit_run(&id);
        id
    }

    /// Queues a run in the place of the active one, which has just settled.
    pub(super) fn jump_queue(&mut self, thread: &ThreadId, caller: Arc<Caller>, terms: Arc<Terms>) -> RunId {
        let id = self.queue_run(thread, caller, terms);
        self.threads[thread].queue.rotate_right(1);
        id
    }

    /// Makes every move that the last input allows.
    pub(super) fn advance(&mut self) {
        while !self.unsettled.is_empty() {
            for id in take(&mut self.unsettled) {
                self.make_move(&id);
                self.refresh_status(&id);
                self.run_clock(&id);
            }
        }
    }

    fn make_move(&mut self, id: &RunId) {
        let run = &self.runs[id];
        match &run.record.phase {
            Phase::Queued if self.threads[&run.record.thread_id].queue.front() == Some(id) => {
                self.admit(id);
                self.need_step(id);
            }
            Phase::Calling if run.open_calls.is_empty() => self.need_step(id),
            Phase::Finishing(_) if run.record.inbox.iter().any(|it| it.wakes()) => self.need_step(id),
            Phase::Finishing(_) if run.record.link.is_some() && !run.unreported.is_empty() => {}
            Phase::Finishing(verdict) => match verdict.clone() {
                Verdict::Complete { output } => self.settle(id, RunStatus::Completed, None, output),
                Verdict::Fail(error) => self.fail(id, error),
                Verdict::Remind { reason, text } => {
                    *self.edit_run(id).reminders.entry(reason).or_default() += 1;
                    let mut reminder = self.user_message(None, text, MessageKind::Reminder);
                    reminder.hidden = true;
                    self.post(id, reminder);
                }
            },
            _ => {}
        }
    }

    fn need_step(&mut self, id: &RunId) {
        self.edit_run(id).phase = Phase::Stepping;
        self.line_up(id);
    }

    fn refresh_status(&mut self, id: &RunId) {
        let run = &self.runs[id];
        let thread_id = run.record.thread_id.clone();
        let status = match run.record.phase {
            Phase::Queued | Phase::Settled => run.record.status,
            _ if self.is_blocked(run) => RunStatus::Waiting,
            _ => RunStatus::Running,
        };
        if status != run.record.status {
            self.edit_run(id).status = status;
            // The runs behind it are blocked exactly when it is.
            for queued in self.threads[&thread_id].queue.clone() {
                self.tell_parent(&queued);
            }
        }

        let thread = &self.threads[&thread_id];
        let status = match thread.queue.front().map(|active| self.runs[active].record.status) {
            None => ThreadStatus::Idle,
            Some(RunStatus::Waiting) => ThreadStatus::Waiting,
            Some(_) => ThreadStatus::Running,
        };
        if status != thread.record.summary.status {
            self.edit_thread(&thread_id).summary.status = status;
        }
    }

    /// Whether nothing but an action keeps the run from going on.
    fn is_blocked(&self, run: &Run) -> bool {
        let call_is_blocked = |id: &String| match self.calls[id].record.stage {
            Stage::Approval { .. } | Stage::Client { .. } => true,
            _ => self.is_held_up(&self.calls[id]),
        };
        match run.record.phase {
            Phase::Calling => !run.open_calls.is_empty() && run.open_calls.iter().all(|(_, id)| call_is_blocked(id)),
            Phase::Finishing(_) => self.all_wait(&run.unreported),
            _ => false,
        }
    }

    fn all_wait(&self, children: &std::collections::BTreeSet<RunId>) -> bool {
        !children.is_empty() && children.iter().all(|child| self.waits(child))
    }

    /// Whether a run waits for an action, or is queued behind one that does.
    pub(super) fn waits(&self, id: &RunId) -> bool {
        let run = &self.runs[id].record;
        let active = self.threads[&run.thread_id].queue.front();
        run.phase != Phase::Settled && active.is_some_and(|it| self.runs[it].record.status == RunStatus::Waiting)
    }

    pub(super) fn fail(&mut self, id: &RunId, error: Error) {
        self.settle(id, RunStatus::Failed, Some(error), None);
    }

    pub(super) fn cancel(&mut self, id: &RunId) {
        self.settle(id, RunStatus::Cancelled, Some(Error::new(ErrorCode::Cancelled, "The run was stopped.")), None);
    }

    /// Ends a run and whatever cannot outlive it.
    fn settle(&mut self, id: &RunId, status: RunStatus, error: Option<Error>, output: Option<Value>) {
        if self.runs[id].record.phase == Phase::Settled {
            return;
        }
        self.cut_step(id);
        for (_, call) in self.runs[id].open_calls.clone() {
            self.abort_call(&call, Error::new(ErrorCode::Cancelled, "The call was cancelled before it finished."));
        }
        if self.runs[id].record.link.is_some() {
            self.runs[id].unreported.clone().iter().for_each(|child| self.cancel_quietly(child));
        }

        let now = self.now;
        let record = self.edit_run(id);
        let started = record.phase != Phase::Queued;
        let kind = AuditKind::Settled {
            status,
            error: error.as_ref().map(Error::info),
            detail: error.as_ref().and_then(|error| error.detail.clone()),
        };
        (record.phase, record.status, record.ended_at) = (Phase::Settled, status, Some(now));
        (record.error, record.output) = (error, output);
        let thread = record.thread_id.clone();
        let queue = &mut self.threads[&thread].queue;
        queue.retain(|run| run != id);
        self.unsettled.extend(queue.front().cloned());
        self.pending.orphans.extend(self.runs[id].children.iter().cloned());
        self.audit_run(id, kind);

        self.empty_inbox(id, &thread, started);
        self.pending.effects.push(Effect::Settled(Box::new(self.runs[id].record.clone())));
        self.begin_report(id);
    }

    /// Nothing that was acknowledged is dropped. A failure passes unread messages to a new run; a stop only keeps them.
    fn empty_inbox(&mut self, id: &RunId, thread: &ThreadId, started: bool) {
        // The only reminder of a run that never started is a briefing, which the thread is not handed again.
        let unread = if started { self.take_unread(id) } else { take(&mut self.edit_run(id).inbox) };
        let record = &self.runs[id].record;
        if started && record.status == RunStatus::Failed && record.link.is_none() && unread.iter().any(|it| it.wakes())
        {
            let (caller, terms) = (record.caller.clone(), record.terms.clone());
            let next = self.jump_queue(thread, caller, terms);
            unread.into_iter().for_each(|message| self.post(&next, message));
            return;
        }
        for mut message in unread {
            message.withheld = message.kind == MessageKind::Prompt;
            self.append(thread, message);
        }
    }
}
