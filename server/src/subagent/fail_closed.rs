//! Keeps a run from completing as though delegated work had succeeded.

use crate::{Child, DelegationStatus, Error, ErrorCode, FinishDecision, Finishing, Result};

pub(super) fn decide(Finishing { children, reminders, .. }: &Finishing) -> Result<FinishDecision> {
    let unresolved: Vec<String> = children.iter().filter_map(|child| objection(child, children)).collect();
    match (unresolved.join(" "), reminders) {
        (list, _) if list.is_empty() => Ok(FinishDecision::Finish),
        (list, 0) => Ok(FinishDecision::Remind(format!("You cannot finish yet. {list}"))),
        _ => {
            let message = format!("The run ended with {} of its delegations unresolved.", unresolved.len());
            Err(Error::new(ErrorCode::UnresolvedDelegation, message).with_detail(unresolved.join(" ")))
        }
    }
}

fn objection(child: &Child, siblings: &[Child]) -> Option<String> {
    let Child { agent, run_id, tool, .. } = child;
    let failure = match &child.outcome {
        Some(outcome) if outcome.status == DelegationStatus::Cancelled => return None,
        Some(outcome) if child.collected => Some(outcome).filter(|it| it.status == DelegationStatus::Failed)?,
        _ => {
            return Some(format!(
                "You lack the result of {agent} (runId {run_id}): call {tool}_wait or {tool}_cancel."
            ));
        }
    };
    let makes_good = |later: &Child| {
        later.started_after >= failure.order
            && later.outcome.as_ref().is_some_and(|outcome| outcome.status == DelegationStatus::Completed)
            && (later.agent == *agent || later.saved.get("task").is_some_and(|task| *task == child.saved["task"]))
    };
    let advice = || format!("{agent} failed (runId {run_id}): delegate to it again, or give its task to another.");
    (!siblings.iter().any(makes_good)).then(advice)
}
