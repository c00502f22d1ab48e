//! A transcript as `useChat` holds it: all the steps that answer one message are one assistant message.

use serde_json::{Value, json};

use crate::protocol::{
    Action, ActionKind, Message, MessageId, Part, Role, RunId, RunStatus, ThreadState, ToolPart, ToolState,
};

pub(super) fn is_prompt(message: &Message) -> bool {
    message.role == Role::User && message.trigger.is_none()
}

/// The latest user's message that a run has read.
pub(super) fn last_prompt(state: &ThreadState, run: &RunId) -> Option<MessageId> {
    state.messages.iter().rfind(|it| is_prompt(it) && it.run_id == *run && !it.queued).map(|it| it.id.clone())
}

/// The id of an answer. It is known before the first step, and a replay replaces the message that has it.
pub(super) fn answer_id(run: &RunId, prompt: Option<&MessageId>) -> String {
    prompt.map_or_else(|| run.to_string(), |prompt| format!("{run}:{prompt}"))
}

/// What an unfinished call shows as its preliminary output: its progress, or the cards of its children.
pub(super) fn progress(step: &Message, call: &ToolPart) -> Option<Value> {
    let children: Vec<_> = step.children.iter().filter(|child| child.tool_call_id == call.tool_call_id).collect();
    call.data.clone().or_else(|| (!children.is_empty()).then(|| json!({ "children": children })))
}

/// The calls that wait for a browser: the thread's own, and its descendants'.
pub(super) fn client_actions(state: &ThreadState) -> impl Iterator<Item = &Action> {
    state.pending_actions.iter().chain(&state.child_actions).filter(|action| action.kind == ActionKind::Client)
}

pub(super) fn awaits_browser(state: &ThreadState, call: &ToolPart) -> bool {
    client_actions(state).any(|action| action.tool_call_id == call.tool_call_id)
}

pub(super) fn messages(state: &ThreadState) -> Vec<Value> {
    let mut messages: Vec<(Value, Vec<Value>)> = Vec::new();
    let mut prompt: Option<&Message> = None;
    for message in state.messages.iter().filter(|it| it.trigger.is_none()) {
        let parts = message.parts.iter().map(|part| match part {
            Part::Tool(call) => tool_part(state, message, call),
            part => json!(part),
        });
        if message.role == Role::User {
            let mut head = json!({ "id": message.id, "role": "user" });
            message.metadata.iter().for_each(|metadata| head["metadata"] = metadata.clone());
            messages.push((head, parts.collect()));
            prompt = Some(message);
            continue;
        }
        let id = answer_id(&message.run_id, prompt.filter(|it| it.run_id == message.run_id).map(|it| &it.id));
        let parts = [json!({ "type": "step-start" })].into_iter().chain(parts);
        match messages.last_mut() {
            Some((head, earlier)) if head["id"] == id => earlier.extend(parts),
            _ => messages.push((json!({ "id": id, "role": "assistant" }), parts.collect())),
        }
    }
    if let Some((_, parts)) = messages.iter_mut().rfind(|(head, _)| head["role"] == "assistant") {
        parts.extend(state.child_actions.iter().map(child_part));
    }
    let whole = |(mut message, parts): (Value, Vec<Value>)| {
        message["parts"] = parts.into();
        message
    };
    messages.into_iter().map(whole).collect()
}

fn tool_part(state: &ThreadState, step: &Message, call: &ToolPart) -> Value {
    let mut part = json!(call);
    part["providerExecuted"] = (!awaits_browser(state, call)).into();
    if let (ToolState::InputAvailable, Some(progress)) = (&call.state, progress(step, call)) {
        (part["state"], part["output"]) = ("output-available".into(), progress);
        // `useChat` sends no answer while another call's output is still preliminary.
        if !state.runs.iter().any(|run| run.run_id == step.run_id && run.status == RunStatus::Waiting) {
            part["preliminary"] = true.into();
        }
    }
    part
}

/// A descendant's call, as a reply shows it.
fn child_part(Action { action_id, kind, tool_call_id, tool_name, input, .. }: &Action) -> Value {
    let mut part = json!({
        "type": format!("tool-{tool_name}"), "toolCallId": tool_call_id, "state": "input-available", "input": input,
        "providerExecuted": *kind != ActionKind::Client,
    });
    if *kind == ActionKind::Approval {
        (part["state"], part["approval"]) = ("approval-requested".into(), json!({ "id": action_id }));
    }
    part
}
