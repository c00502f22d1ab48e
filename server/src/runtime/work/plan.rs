//! Checks a step's calls against the agent's tools, hooks and ceiling, before any is stored.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Worker;
use crate::{
    agent::{AgentDef, CallFacts, Registry, ToolDecision, ToolDef, ToolKind, ToolUse},
    model::RawCall,
    protocol::{Error, ErrorCode, Result, json_size},
    runtime::guard::guard_app_code,
    tree::{PermissionMode, Plan, PlannedCall, StepId},
};

pub(super) async fn plan_calls(worker: &Worker, step: &StepId, calls: Vec<RawCall>) -> Vec<PlannedCall> {
    join_all(calls.into_iter().enumerate().map(|(nth, raw)| plan_call(worker, call_id(step, nth), raw))).await
}

pub(super) fn call_id(step: &StepId, nth: usize) -> String {
    format!("call_{}_{nth}", step.message_id.trim_start_matches("msg_"))
}

pub(super) fn known_name(name: String) -> String {
    if Registry::is_name(&name) { name } else { "unknown".to_owned() }
}

async fn plan_call(worker: &Worker, id: String, raw: RawCall) -> PlannedCall {
    let name = known_name(raw.name.clone());
    let mut input = json!({});
    let plan = guard_app_code(&name, async {
        let parsed = parse(&raw.arguments).map(|arguments| input = arguments);
        let agent = worker.agent()?;
        let tool = find_tool(worker, agent, &raw.name)?;
        parsed?;
        let mode = worker.run.terms.ceiling.mode();
        if mode == PermissionMode::ReadOnly && !tool.read_only {
            return Err(Error::new(ErrorCode::Denied, "This run is read-only, so it may not use this tool."));
        }
        let call = CallFacts {
            run: worker.env().await?,
            name: name.clone(),
            id: id.clone(),
            source: tool.source(),
            input: input.clone(),
        };
        input = screen_input(agent, tool, call).await?;
        let approval = (mode == PermissionMode::Ask && !tool.read_only) || needs_approval(worker, tool, &name, &input)?;
        Ok(Plan { approval, client: tool.kind == ToolKind::Client, replay_safe: tool.replay_safe })
    })
    .await;
    PlannedCall { id, name, input, plan }
}

fn parse(arguments: &str) -> Result<Value> {
    let invalid = |problem: String| Error::new(ErrorCode::InvalidToolCall, format!("{problem} The call did not run."));
    if json_size::has_too_many_values(arguments.as_bytes()) {
        return Err(invalid(format!("The arguments are over the limit of {} values.", json_size::MAX_VALUES)));
    }
    match serde_json::from_str(arguments) {
        _ if arguments.trim().is_empty() => Ok(json!({})),
        Ok(Value::Null) => Ok(json!({})),
        Ok(object @ Value::Object(_)) => Ok(object),
        Ok(_) => Err(invalid("The arguments must be a JSON object.".into())),
        Err(error) if error.is_eof() => Err(invalid("The arguments were cut off. Send shorter ones.".into())),
        Err(error) => Err(invalid(format!("The arguments are not JSON: {error}."))),
    }
}

fn find_tool<'a>(worker: &'a Worker, agent: &'a AgentDef, name: &str) -> Result<&'a ToolDef> {
    let tools = || agent.tools_under(&worker.run.terms);
    tools().find(|tool| tool.spec.name == name).map(|tool| &*tool.def).ok_or_else(|| {
        let message = match tools().map(|tool| &*tool.spec.name).collect::<Vec<_>>().join(", ") {
            names if names.is_empty() => "You have no tools. Answer without one.".to_owned(),
            names => format!("There is no such tool. Your tools are: {names}."),
        };
        Error::new(ErrorCode::InvalidToolCall, message)
    })
}

/// Validates a call's input and passes it through `before_tool_call`. A person's edit comes this way too.
pub(crate) async fn screen_input(agent: &AgentDef, tool: &ToolDef, mut call: CallFacts) -> Result<Value> {
    let invalid = |problem| Error::new(ErrorCode::InvalidToolCall, format!("The arguments do not fit: {problem}"));
    tool.input.check(&call.input).map_err(invalid)?;
    for hook in &agent.before_tool_call {
        match hook(call.clone()).await? {
            ToolDecision::Allow => {}
            ToolDecision::Deny(reason) => return Err(Error::new(ErrorCode::Denied, reason)),
            ToolDecision::Rewrite(input) => {
                let checked =
                    if input.is_object() { tool.input.check(&input) } else { Err("it is not an object".into()) };
                checked.map_err(|problem| Error::private(format!("before_tool_call wrote bad input: {problem}")))?;
                call.input = input;
            }
        }
    }
    Ok(call.input)
}

fn needs_approval(worker: &Worker, tool: &ToolDef, name: &str, input: &Value) -> Result<bool> {
    let run = &worker.run;
    let call = ToolUse { agent: &run.agent, name, read_only: tool.read_only, input };
    for agent in run.terms.ancestor_agents.iter().chain([&run.agent]) {
        if worker.node.registry.agent(agent)?.approval_policies.iter().any(|policy| policy(call)) {
            return Ok(true);
        }
    }
    tool.approval.as_ref().map_or(Ok(false), |predicate| predicate(input))
}
