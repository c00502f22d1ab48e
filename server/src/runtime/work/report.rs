//! Shows a child's outcome to its parent's hook and callback, before anything carries it.

use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::{Worker, call::screen_result};
use crate::{
    agent::{CallFacts, Callback, ChildSettled, RunEnv, Settlement, ToolDef, ToolSource},
    protocol::{DelegationStatus, Error, Result, SubagentResult, SubagentStatus},
    runtime::guard::guard,
    tree::{ChildOutcome, Event, Report, ReportJob, cut_and_mark},
};

/// The pauses before `on_child_settled` is tried again.
const RETRIES: [Duration; 3] = [Duration::from_millis(100), Duration::from_millis(500), Duration::from_secs(2)];

pub(crate) async fn report(worker: Worker, job: ReportJob) {
    let mut outcome = screen(&worker, &job).await.unwrap_or_else(|error| failed(&job.outcome, &error));
    outcome.text = cut_and_mark(&outcome.text, job.max_text);
    let settlement = if job.link.background { settle(&worker, &job, &outcome).await } else { Settlement::default() };
    let ChildOutcome { run_id, status, text, output, error, .. } = outcome;
    worker.tell(Event::Reported {
        run_id,
        report: Report { status, text, output, error, order: 0 },
        trigger: settlement.trigger.map(Box::new),
        deliveries: settlement.deliveries,
    });
}

async fn screen(worker: &Worker, job: &ReportJob) -> Result<ChildOutcome> {
    let (agent, outcome) = (worker.agent()?, job.outcome.clone());
    if agent.after_tool_result.is_empty() {
        return Ok(outcome);
    }
    let (name, id) = (job.link.tool.clone(), job.link.call_id.clone());
    let call = CallFacts { run: worker.env().await?, name, id, source: ToolSource::Subagent, input: job.input.clone() };
    let shown = outcome.clone().into_result().and_then(|result| Ok(serde_json::to_value(result)?));
    let screened = screen_result(agent, call, shown.clone()).await;
    if screened == shown {
        return Ok(outcome);
    }
    let value = screened?;
    let (text, output) = match (SubagentResult::deserialize(&value).map(|result| result.status), value) {
        (Ok(SubagentStatus::Completed { text, output }), _) => (text, output),
        (_, Value::String(text)) => (text, None),
        (_, output) => (String::new(), Some(output)),
    };
    // A hook may make good a failure, but a cancel that read as a success would be delivered.
    if outcome.status == DelegationStatus::Cancelled {
        return Ok(ChildOutcome { text, output, ..outcome });
    }
    Ok(ChildOutcome { status: DelegationStatus::Completed, text, output, error: None, ..outcome })
}

/// The outcome with the hook's error in place of anything that the child wrote.
fn failed(outcome: &ChildOutcome, error: &Error) -> ChildOutcome {
    let status = if outcome.status == DelegationStatus::Cancelled { outcome.status } else { DelegationStatus::Failed };
    ChildOutcome { status, error: Some(error.info()), ..withheld(outcome) }
}

fn withheld(outcome: &ChildOutcome) -> ChildOutcome {
    ChildOutcome { text: String::new(), output: None, ..outcome.clone() }
}

async fn settle(worker: &Worker, job: &ReportJob, outcome: &ChildOutcome) -> Settlement {
    // A callback that is missing or fails may have been there to keep the text from the parent.
    let notice = || Some(withheld(outcome).default_trigger()).into();
    let callbacks = match find_tool(worker, job) {
        Ok(tool) if tool.on_child_settled.is_empty() => return Some(outcome.default_trigger()).into(),
        Ok(tool) => &tool.on_child_settled,
        Err(error) => {
            tracing::warn!(tool = job.link.tool, run = %outcome.run_id, %error, "a child's tool is gone");
            return notice();
        }
    };
    let mut merged = Settlement::default();
    for callback in callbacks {
        let settlement = persist(worker, job, outcome, callback).await.unwrap_or_else(notice);
        merged.trigger = merged.trigger.or(settlement.trigger);
        merged.deliveries.extend(settlement.deliveries);
    }
    merged
}

fn find_tool<'a>(worker: &'a Worker, job: &ReportJob) -> Result<&'a ToolDef> {
    let (agent, link) = (worker.agent()?, &job.link);
    let by_id = agent.tools.values().find(|tool| tool.def.id.is_some() && tool.def.id == link.tool_id);
    Ok(&by_id.map_or_else(|| agent.tool(&link.tool), Ok)?.def)
}

/// None once every try has failed.
async fn persist(
    worker: &Worker,
    job: &ReportJob,
    outcome: &ChildOutcome,
    callback: &Callback<ChildSettled, Settlement>,
) -> Option<Settlement> {
    let mut pauses = RETRIES.into_iter();
    loop {
        let asked = guard(async {
            let parent = RunEnv::bare(worker.key.scope.clone(), worker.run.clone()).typed()?;
            callback(ChildSettled { saved: job.link.saved.clone(), outcome: outcome.clone(), parent }).await
        });
        match asked.await {
            Ok(settlement) => return Some(settlement),
            Err(error) => {
                tracing::warn!(tool = job.link.tool, run = %outcome.run_id, %error, "a completion callback failed")
            }
        }
        tokio::time::sleep(pauses.next()?).await;
    }
}
