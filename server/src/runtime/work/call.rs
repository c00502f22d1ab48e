//! Runs one tool call, and passes its result through the agent's hooks.

use std::{pin::pin, sync::Arc};

use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Worker, host::CallHost};
use crate::{
    agent::{AgentDef, CallEnv, CallFacts, RunEnv, ToolSource},
    protocol::{Error, ErrorCode, Result},
    runtime::guard::guard_app_code,
    tree::{CallJob, Event},
};

pub(crate) async fn call(worker: Worker, mut job: CallJob, signal: CancellationToken) {
    let host = Arc::new(CallHost::new(worker, &mut job));
    let call_id = job.call_id.clone();
    // Unless the signal came first, the tool is polled once more after it, so that it can notice.
    if let Some(result) = signal.run_until_cancelled(pin!(run(&host, job, &signal))).await {
        let collected = if result.is_ok() { host.collected() } else { Vec::new() };
        host.worker.tell(Event::CallFinished { call_id, result, collected });
    }
}

/// Its rare parts are boxed, since a call holds this future for as long as it waits.
async fn run(host: &Arc<CallHost>, job: CallJob, signal: &CancellationToken) -> Result<Value> {
    let CallJob { call_id, tool: name, input, answer, .. } = job;
    let agent = host.worker.agent()?;
    if agent.remote.is_some() {
        return Box::pin(host.worker.remote_result()).await;
    }
    let tool = agent.tool(&name)?;
    let env = host.worker.env().await?;
    // A delegating tool's results are its children's outcomes, which the hooks have seen already.
    let is_screened = !agent.after_tool_result.is_empty() && tool.def.source() != ToolSource::Subagent;
    let facts = is_screened.then(|| {
        Box::new(CallFacts {
            run: env.clone(),
            name: name.clone(),
            id: call_id.clone(),
            source: tool.def.source(),
            input: input.clone(),
        })
    });

    let result = match (answer, &tool.def.handler) {
        (Some(answer), _) => answer,
        (None, None) => Err(Error::new(ErrorCode::DefinitionMissing, "The tool no longer runs on the server.")),
        (None, Some(handler)) => {
            guard_app_code(&name, async {
                let run = RunEnv { context: tool.context(env.context.clone())?, ..env };
                handler((
                    input,
                    CallEnv { run, call_id, tool: name.clone(), signal: signal.clone(), host: host.clone() },
                ))
                .await
            })
            .await
        }
    };
    match facts {
        Some(facts) if !signal.is_cancelled() => Box::pin(screen_result(agent, *facts, result)).await,
        _ => result,
    }
}

/// Passes a result through each `after_tool_result` in turn.
pub(super) async fn screen_result(agent: &AgentDef, call: CallFacts, mut result: Result<Value>) -> Result<Value> {
    for hook in &agent.after_tool_result {
        result = guard_app_code(&call.name, hook((call.clone(), result))).await;
    }
    result
}
