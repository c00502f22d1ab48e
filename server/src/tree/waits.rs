//! What a running call waits for, which decides whether only a person keeps it from going on.

use super::{Call, ChildOutcome, Tree};
use crate::protocol::RunId;

impl Tree {
    /// Notes that a call does nothing until one of these children of its thread reports.
    pub(crate) fn await_children(&mut self, call_id: &str, children: &[RunId]) {
        let Some(call) = self.calls.get(call_id).filter(|_| self.is_running(call_id)) else { return };
        let is_open = |id| self.unreported_child_of(call, id);
        let is_known = |id: &&RunId| call.blockers.contains(*id) || call.record.awaited.contains(*id);
        let new: Vec<RunId> = children.iter().filter(|id| !is_known(id)).cloned().collect();
        if !new.is_empty() && children.iter().all(is_open) {
            self.edit_awaited(call_id, |awaited| awaited.extend(new));
        }
    }

    /// The call has given up that wait, or has its answer.
    pub(crate) fn stop_awaiting(&mut self, call_id: &str, children: &[RunId]) {
        let awaits_any = |call: &Call| children.iter().any(|id| call.record.awaited.contains(id));
        if self.calls.get(call_id).is_some_and(awaits_any) && self.is_running(call_id) {
            self.edit_awaited(call_id, |awaited| awaited.retain(|id| !children.contains(id)));
        }
    }

    /// Notes that a call has acted on this many outcomes of its foreground children. Until it has acted on all that
    /// there are, it counts as working.
    pub(crate) fn acted_on(&mut self, call_id: &str, outcomes: usize) {
        if self.is_running(call_id) {
            let call = &mut self.calls[call_id];
            call.acted_on = Some(outcomes);
            self.unsettled.insert(call.record.run_id.clone());
            self.advance();
        }
    }

    /// The outcomes of a call's foreground children after the first `seen`. None if it must wait for one.
    pub(crate) fn outcomes_after(&self, call_id: &str, seen: usize) -> Option<Vec<ChildOutcome>> {
        let call = self.calls.get(call_id).filter(|call| call.reported.len() > seen || call.blockers.is_empty())?;
        Some(call.reported.iter().skip(seen).filter_map(|(_, id)| self.run(id)?.as_child()?.outcome).collect())
    }

    /// Whether a running call waits only for children that wait for a person.
    pub(super) fn is_held_up(&self, call: &Call) -> bool {
        let mut children = call.blockers.iter().chain(&call.record.awaited).peekable();
        call.acted_on.is_none_or(|outcomes| outcomes >= call.reported.len())
            && children.peek().is_some()
            && children.all(|child| self.runs.contains_key(child) && self.waits(child))
    }

    fn unreported_child_of(&self, call: &Call, id: &RunId) -> bool {
        let link = self.run(id).and_then(|run| run.link.as_ref());
        link.is_some_and(|link| link.parent_thread == call.thread_id && link.report.is_none())
    }

    fn edit_awaited(&mut self, call_id: &str, edit: impl FnOnce(&mut Vec<RunId>)) {
        let record = &mut self.edit_call(call_id).record;
        edit(&mut record.awaited);
        let run = record.run_id.clone();
        self.unsettled.insert(run);
        self.advance();
    }
}
