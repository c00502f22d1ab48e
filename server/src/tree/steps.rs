//! Starts model requests as slots allow, and stores what they return.

use serde_json::Value;

use super::{Effect, EntryBody, InFlight, MessageRecord, Next, Phase, StepId, StepJob, StepReply, TaskId, Tree};
use crate::protocol::{Error, ErrorCode, Message, Part, Role, RunId};

impl Tree {
    pub(super) fn is_in_flight(&self, step: &StepId) -> bool {
        let in_flight = self.runs.get(&step.run_id).and_then(|run| run.step.as_ref());
        in_flight.is_some_and(|it| it.message_id == step.message_id)
    }

    /// The root needs no slot, so it goes ahead of the children that wait for one.
    pub(super) fn line_up(&mut self, id: &RunId) {
        match self.runs[id].record.thread_id == self.root {
            true => self.ready.push_front(id.clone()),
            false => self.ready.push_back(id.clone()),
        }
    }

    /// Starts the steps that have a slot. Returns whether that failed a run.
    pub(super) fn dispatch(&mut self) -> bool {
        let mut failed = false;
        let mut taken = self.in_flight.iter().filter(|id| self.runs[*id].record.thread_id != self.root).count();
        while let Some(id) = self.ready.pop_front() {
            let Some(run) = self.runs.get(&id).map(|run| &run.record).filter(|run| run.phase == Phase::Stepping) else {
                continue;
            };
            let limits = &run.terms.limits;
            let needs_slot = run.thread_id != self.root;
            if run.steps >= limits.max_steps() {
                let message = format!("The run reached its limit of {} steps.", limits.max_steps());
                self.fail(&id, Error::new(ErrorCode::LimitReached, message));
                failed = true;
            } else if needs_slot && taken >= limits.max_concurrent_children().max(1) as usize {
                self.ready.push_front(id);
                break;
            } else {
                taken += usize::from(needs_slot);
                self.start_step(id);
            }
        }
        failed
    }

    fn start_step(&mut self, id: RunId) {
        // A remote agent reads nothing once it has begun, so its messages wait until it has finished.
        if !self.runs[&id].record.remote_begun {
            self.admit(&id);
        }
        let message_id = self.mint("msg");
        // The position is stored with the step. If the step is lost, so is the claim on it.
        let thread = &mut self.threads[&self.runs[&id].record.thread_id].record;
        thread.positions += 1;
        let step = InFlight { message_id, position: thread.positions, started_at: self.now };
        self.pending.tasks.push(TaskId::Step(StepId { run_id: id.clone(), message_id: step.message_id.clone() }));
        self.runs[&id].step = Some(step);
        self.in_flight.insert(id.clone());
        self.unsettled.insert(id);
    }

    pub(super) fn step_job(&self, step: StepId) -> Option<StepJob> {
        let run = self.runs.get(&step.run_id).filter(|_| self.is_in_flight(&step))?;
        let draft = Message { streaming: true, ..run.step.as_ref()?.message(&step.run_id, Vec::new()) };
        let reads_from = self.threads[&run.record.thread_id].record.summarised + 1;
        Some(StepJob { step, reads_from, run: (&run.record).into(), draft, reminders: run.record.reminders.clone() })
    }

    /// Records that a run is about to be sent to a remote agent. Returns false if it may have been already.
    pub(crate) fn begin_remote(&mut self, step: &StepId) -> bool {
        self.is_in_flight(step) && !std::mem::replace(&mut self.edit_run(&step.run_id).remote_begun, true)
    }

    pub(super) fn finish_step(&mut self, id: &RunId, reply: StepReply) {
        let Some(step) = self.land(id) else { return };
        let record = self.edit_run(id);
        (record.steps, record.resumes) = (record.steps + 1, 0);
        let first_call = reply.parts.len();
        match reply.next {
            Next::Finish(verdict) => {
                (record.phase, record.remote_begun) = (Phase::Finishing(verdict), false);
                if first_call > 0 {
                    self.store_step(id, &step, reply.parts, reply.replay);
                }
            }
            Next::Calls(mut calls) => {
                record.phase = Phase::Calling;
                record.tool_calls = record.tool_calls.saturating_add(calls.len() as u32);
                let limit = record.terms.limits.max_tool_calls();
                let refusal = (record.tool_calls > limit).then(|| {
                    Error::new(ErrorCode::LimitReached, format!("The run reached its limit of {limit} tool calls."))
                });
                if let Some(error) = &refusal {
                    calls.iter_mut().for_each(|call| call.plan = Err(error.clone()));
                }
                self.store_step(id, &step, reply.parts, reply.replay);
                for (nth, call) in calls.into_iter().enumerate() {
                    self.open_call(id, &step, first_call + nth, call);
                }
                self.show_card(id);
                refusal.into_iter().for_each(|error| self.fail(id, error));
            }
        }
    }

    /// Cancels the step in flight, and keeps what it had written.
    pub(super) fn cut_step(&mut self, id: &RunId) {
        let Some(step) = self.land(id) else { return };
        self.forfeit_reservation(id);
        let step_id = StepId { run_id: id.clone(), message_id: step.message_id.clone() };
        self.pending.effects.push(Effect::Cancel(TaskId::Step(step_id)));
        let parts = (self.seal)(&self.runs[id].record.thread_id, &step.message_id);
        if !parts.is_empty() {
            self.store_step(id, &step, parts, None);
        }
    }

    fn land(&mut self, id: &RunId) -> Option<InFlight> {
        self.in_flight.swap_remove(id);
        self.runs[id].step.take()
    }

    fn store_step(&mut self, id: &RunId, step: &InFlight, parts: Vec<Part>, replay: Option<Value>) {
        let message = step.message(id, parts);
        let text = message.text();
        let run = self.edit_run(id);
        if !text.trim().is_empty() {
            run.answer_position = Some(step.position);
            if run.link.is_some() {
                run.answer = text;
            }
        }
        let thread = run.thread_id.clone();
        self.edit_thread(&thread);
        let record = MessageRecord { message, replay, ..MessageRecord::default() };
        self.pending.entries.insert((thread, step.position, 0), EntryBody::Message(record));
    }
}

impl InFlight {
    fn message(&self, run: &RunId, parts: Vec<Part>) -> Message {
        Message {
            id: self.message_id.clone(),
            role: Role::Assistant,
            position: self.position,
            run_id: run.clone(),
            created_at: self.started_at,
            parts,
            ..Message::default()
        }
    }
}
