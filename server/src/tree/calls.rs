//! A tool call's life. Each ends with exactly one result.

use serde_json::Value;

use super::{Call, CallJob, CallRecord, Effect, InFlight, PlannedCall, Stage, TaskId, Tree};
use crate::protocol::{ActionKind, Error, Result, RunId, ToolPart, ToolState};

impl Tree {
    pub(super) fn is_running(&self, id: &str) -> bool {
        self.calls.get(id).is_some_and(|call| matches!(call.record.stage, Stage::Running | Stage::Answered(_)))
    }

    /// Whether a call is running code of its own, as opposed to waiting for its children.
    pub(crate) fn is_busy(&self, id: &str) -> bool {
        self.is_running(id) && self.calls[id].blockers.is_empty() && self.calls[id].record.awaited.is_empty()
    }

    pub(super) fn hold_call(&mut self, call: Call) {
        let id = call.record.part.tool_call_id.clone();
        if call.record.stage != Stage::Done {
            self.runs[&call.record.run_id].open_calls.insert((call.slot, id.clone()));
        }
        self.calls.insert(id, call);
    }

    pub(super) fn open_call(&mut self, run: &RunId, step: &InFlight, index: usize, planned: PlannedCall) {
        let PlannedCall { id, name, input, plan } = planned;
        let part = ToolPart {
            kind: format!("tool-{name}"),
            tool_call_id: id.clone(),
            input,
            data: None,
            state: ToolState::InputAvailable,
        };
        let record = CallRecord {
            run_id: run.clone(),
            message_id: step.message_id.clone(),
            index,
            part,
            stage: Stage::Running,
            replay_safe: plan.as_ref().is_ok_and(|plan| plan.replay_safe),
            mirroring: false,
            awaited: Vec::new(),
            detail: None,
        };
        self.hold_call(Call::new(self.runs[run].record.thread_id.clone(), step.position, index as i64 + 1, record));
        match plan {
            Err(error) => self.finish_call(&id, Err(error)),
            Ok(plan) if plan.approval => self.ask(&id, ActionKind::Approval, plan.client),
            Ok(plan) if plan.client => self.ask(&id, ActionKind::Client, true),
            Ok(_) => self.run_call(&id, Stage::Running),
        }
    }

    pub(super) fn run_call(&mut self, id: &str, stage: Stage) {
        let record = &mut self.edit_call(id).record;
        (record.stage, record.part.state) = (stage, ToolState::InputAvailable);
        let run = record.run_id.clone();
        self.unsettled.insert(run);
        self.pending.tasks.push(TaskId::Call(id.to_owned()));
    }

    pub(super) fn call_job(&self, call_id: String) -> Option<CallJob> {
        let call = self.calls.get(&call_id).filter(|_| self.is_running(&call_id))?;
        Some(CallJob {
            run: (&self.runs[&call.record.run_id].record).into(),
            tool: call.record.part.name().to_owned(),
            input: call.record.part.input.clone(),
            answer: if let Stage::Answered(answer) = &call.record.stage { Some(answer.clone()) } else { None },
            children: call.children.values().filter_map(|child| self.runs[child].record.as_child()).collect(),
            call_id,
        })
    }

    pub(super) fn finish_call(&mut self, id: &str, result: Result<Value>) {
        let state = match result {
            Ok(output) => ToolState::OutputAvailable { output },
            Err(error) => {
                self.edit_call(id).record.detail = error.detail;
                ToolState::OutputError { error_text: error.message, error_code: error.code }
            }
        };
        self.close_call(id, state);
    }

    /// Ends a call that its tool has not ended.
    pub(super) fn abort_call(&mut self, id: &str, error: Error) {
        if self.is_running(id) {
            self.pending.effects.push(Effect::Cancel(TaskId::Call(id.to_owned())));
        }
        self.finish_call(id, Err(error));
    }

    /// Gives a call its result. Its action and its foreground children end in the same commit.
    pub(super) fn close_call(&mut self, id: &str, state: ToolState) {
        let call = self.edit_call(id);
        call.record.part.state = state;
        call.record.awaited.clear();
        let stage = std::mem::replace(&mut call.record.stage, Stage::Done);
        let (run_id, slot, blockers) = (call.record.run_id.clone(), call.slot, call.blockers.clone());
        if let Stage::Approval { action, .. } | Stage::Client { action } = stage {
            self.close_action(&action);
        }
        blockers.iter().for_each(|child| self.abandon(child));

        let run = &mut self.runs[&run_id];
        run.open_calls.remove(&(slot, id.to_owned()));
        if run.record.resumes > 0 {
            self.edit_run(&run_id).resumes = 0;
        }
        self.show_card(&run_id);
        self.unsettled.insert(run_id);
    }
}
