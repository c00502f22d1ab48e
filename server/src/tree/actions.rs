//! Calls that wait for a person or a browser.

use super::{ActionRecord, Resolution, Stage, Tree};
use crate::protocol::{Action, ActionId, ActionKind, Approval, AuditKind, Error, ErrorCode, Result, RunId, ToolState};

impl Tree {
    pub(super) fn ask(&mut self, call_id: &str, kind: ActionKind, client: bool) {
        let action_id: ActionId = self.mint("act");
        let record = &mut self.edit_call(call_id).record;
        let action = action_id.clone();
        (record.stage, record.part.state) = match kind {
            ActionKind::Client => (Stage::Client { action }, ToolState::InputAvailable),
            ActionKind::Approval => {
                let approval = Approval { id: action.clone(), approved: None, reason: None };
                (Stage::Approval { action, client }, ToolState::ApprovalRequested { approval })
            }
        };

        let call = &self.calls[call_id];
        let thread = &self.threads[&call.thread_id].record;
        let action = Action {
            action_id: action_id.clone(),
            kind,
            thread_id: call.thread_id.clone(),
            agent: thread.summary.agent.clone(),
            run_id: call.record.run_id.clone(),
            tool_call_id: call_id.to_owned(),
            tool_name: call.record.part.name().to_owned(),
            input: call.record.part.input.clone(),
            claimed: false,
            created_at: self.now,
        };
        self.unsettled.insert(action.run_id.clone());
        let record = ActionRecord { action, ancestors: thread.ancestors.clone(), claimant: None, open: true };
        self.pending.actions.insert(action_id.clone(), record.clone());
        self.actions.insert(action_id, record);
    }

    pub(super) fn close_action(&mut self, id: &ActionId) {
        if let Some(record) = self.actions.swap_remove(id) {
            self.pending.actions.insert(id.clone(), ActionRecord { open: false, ..record });
        }
    }

    pub(super) fn claim(&mut self, id: &ActionId, claimant: String) -> Result<()> {
        let record = self.actions.get_mut(id).ok_or_else(Error::action_closed)?;
        if *record.claimant.get_or_insert_with(|| claimant.clone()) != claimant {
            return Err(Error::new(ErrorCode::ActionClosed, "Another client has claimed this action."));
        }
        record.action.claimed = true;
        self.pending.actions.insert(id.clone(), record.clone());
        Ok(())
    }

    /// The first answer wins. The caller has checked that it suits the action's kind.
    pub(super) fn answer(&mut self, id: &ActionId, answer: Resolution) -> Result<()> {
        let action = self.actions.get(id).ok_or_else(Error::action_closed)?.action.clone();
        let Action { action_id, tool_name, input, tool_call_id: call, run_id, .. } = action;
        self.close_action(id);
        match answer {
            Resolution::Approve { edited_input } => {
                let record = &mut self.edit_call(&call).record;
                if let Some(edited) = &edited_input {
                    record.part.input = edited.clone();
                }
                if matches!(record.stage, Stage::Approval { client: true, .. }) {
                    self.ask(&call, ActionKind::Client, true);
                } else {
                    self.run_call(&call, Stage::Running);
                }
                self.audit_run(&run_id, AuditKind::Approved { action_id, tool_name, input, edited_input });
            }
            Resolution::Deny { reason } => {
                let approval = Approval { id: action_id.clone(), approved: Some(false), reason: reason.clone() };
                self.close_call(&call, ToolState::OutputDenied { approval });
                self.audit_run(&run_id, AuditKind::Denied { action_id, tool_name, input, reason });
            }
            Resolution::Output(result) => {
                self.run_call(&call, Stage::Answered(result));
                self.audit_run(&run_id, AuditKind::Answered { action_id, tool_name });
            }
        }
        Ok(())
    }

    /// Denies the actions that block a waiting run, because the user has moved on.
    pub(super) fn supersede(&mut self, run: &RunId) {
        let mut blocking = Vec::new();
        self.find_blocking(run, &mut blocking);
        for action in blocking {
            let reason = Some("Superseded: the user sent a new message instead of answering.".to_owned());
            // Two children queued on one thread share a blocker, which is denied only once.
            let _ = self.answer(&action, Resolution::Deny { reason });
        }
    }

    fn find_blocking(&self, id: &RunId, found: &mut Vec<ActionId>) {
        let Some(active) = self.threads[&self.runs[id].record.thread_id].queue.front() else { return };
        let run = &self.runs[active];
        if run.open_calls.is_empty() {
            run.unreported.iter().for_each(|child| self.find_blocking(child, found));
        }
        for (_, call) in &run.open_calls {
            match &self.calls[call].record.stage {
                Stage::Approval { action, .. } | Stage::Client { action } => found.push(action.clone()),
                _ => {
                    let call = &self.calls[call];
                    call.blockers.iter().chain(&call.record.awaited).for_each(|child| self.find_blocking(child, found));
                }
            }
        }
    }
}
