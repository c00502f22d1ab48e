//! Turns each state of a thread into the chunks that bring one `useChat` message up to it.

use std::{
    collections::{HashMap, HashSet},
    mem::take,
};

use serde_json::{Value, json};

use super::{
    history::{answer_id, awaits_browser, progress},
    request::UiCall,
};
use crate::protocol::{
    Action, ActionKind, Decision, Message, MessageId, Part, Role, RunId, RunStatus, ThreadState, ToolPart, ToolState,
};

/// Ends text that a retry has replaced, for a client that cannot take it back.
const ABANDONED: &str = " … [interrupted, starting again]";

#[derive(Default)]
pub(super) struct Projection {
    /// None when there is nothing to follow.
    run: Option<RunId>,
    /// The message that the run's steps must come after.
    prompt: Option<MessageId>,
    /// The position of the last step that has been sent whole.
    done: i64,
    step: Option<SentStep>,
    /// The calls that this browser denied. Only those have the `approval` that `output-denied` requires.
    denied: HashSet<String>,
    can_reset: bool,
    chunks: Vec<Value>,
    has_ended: bool,
}

/// What the browser has of a step.
#[derive(Default)]
struct SentStep {
    prose: Vec<Prose>,
    calls: HashMap<String, SentCall>,
    /// An earlier reply sent its prose.
    is_continued: bool,
}

struct Prose {
    kind: &'static str,
    text: String,
    is_open: bool,
}

#[derive(Default)]
struct SentCall {
    for_browser: bool,
    status: Option<Value>,
}

impl Projection {
    /// A new message, which answers `prompt`.
    pub(super) fn answering(run: RunId, prompt: Option<MessageId>) -> Self {
        let start = json!({ "type": "start", "messageId": answer_id(&run, prompt.as_ref()) });
        Self { run: Some(run), prompt, chunks: vec![start], ..Self::default() }
    }

    /// The rest of a message with these calls. `state` is from before the answers to `accepted` were stored.
    pub(super) fn continuing(state: &ThreadState, calls: &[UiCall], accepted: &[String]) -> Self {
        let mut this = Self { chunks: vec![json!({ "type": "start" })], ..Self::default() };
        let held = |id: &str| calls.iter().find(|call| call.tool_call_id == id);
        for call in calls {
            let (id, Some((_, answer))) = (&call.tool_call_id, call.answer()) else { continue };
            if answer.decision == Some(Decision::Deny) {
                this.denied.insert(id.clone());
            }
            // A child's call has no part in this thread, so its answer is all that there is to show.
            if !state.messages.iter().flat_map(Message::tool_parts).any(|own| own.tool_call_id == *id) {
                this.chunks.push(match (answer.decision, answer.error) {
                    _ if !accepted.contains(id) => failure(id, "It had already been answered or cancelled."),
                    (Some(Decision::Deny), _) => this.denial(id),
                    (Some(Decision::Approve), _) => output(id, &json!({ "approved": true }), false),
                    (None, Some(error)) => failure(id, &error),
                    (None, None) => output(id, &call.output, false),
                });
            }
        }

        let last_held = state.messages.iter().rfind(|it| it.tool_parts().any(|own| held(&own.tool_call_id).is_some()));
        let lacks_result = |own: &ToolPart| {
            held(&own.tool_call_id).is_some_and(|call| match &own.state {
                _ if call.answer().is_some() || !call.state.starts_with("output-") => true,
                ToolState::OutputAvailable { output } => output.get("status") != call.output.get("status"),
                ToolState::OutputError { .. } | ToolState::OutputDenied { .. } => call.state == "output-available",
                ToolState::InputAvailable | ToolState::ApprovalRequested { .. } => true,
            })
        };
        if let Some(step) = last_held.filter(|step| step.tool_parts().any(lacks_result)) {
            let sent = |call: &UiCall| SentCall { for_browser: !call.provider_executed, status: None };
            let calls = calls.iter().map(|call| (call.tool_call_id.clone(), sent(call))).collect();
            (this.run, this.done) = (Some(step.run_id.clone()), step.position - 1);
            this.step = Some(SentStep { calls, is_continued: true, ..SentStep::default() });
        }
        this
    }

    pub(super) fn resetting(self, can_reset: bool) -> Self {
        Self { can_reset, ..self }
    }

    pub(super) fn has_ended(&self) -> bool {
        self.has_ended
    }

    /// The reply ends when its run settles, or waits for something that only a new request can bring.
    pub(super) fn advance(&mut self, state: &ThreadState) -> Vec<Value> {
        let Some(run) = state.runs.iter().rfind(|run| Some(&run.run_id) == self.run.as_ref()) else {
            return self.end(json!({ "type": "finish" }));
        };
        if let Some(prompt) = state.messages.iter().rfind(|it| Some(&it.id) == self.prompt.as_ref()) {
            if prompt.queued && matches!(run.status, RunStatus::Queued | RunStatus::Running) {
                return take(&mut self.chunks);
            }
            (self.done, self.prompt) = (prompt.position, None);
        }

        let unsent = &state.messages[state.messages.partition_point(|it| it.position <= self.done)..];
        let mut steps = unsent.iter().filter(|it| it.role == Role::Assistant && it.run_id == run.run_id).peekable();
        if steps.peek().is_none() && run.status.is_settled() {
            self.retract();
        }
        while let Some(step) = steps.next() {
            self.send_prose(step);
            step.tool_parts().for_each(|call| self.send_call(state, step, call, run.status == RunStatus::Waiting));
            if steps.peek().is_some() {
                self.close_step();
                self.done = step.position;
            }
        }

        let reason = match run.status {
            RunStatus::Queued | RunStatus::Running => return take(&mut self.chunks),
            RunStatus::Failed => return self.fail(run.error.as_ref().map_or("", |error| &error.message)),
            RunStatus::Cancelled => return self.end(json!({ "type": "abort" })),
            RunStatus::Waiting => "tool-calls",
            RunStatus::Completed => "stop",
        };
        state.child_actions.iter().for_each(|action| self.send_child_action(action));
        self.end(json!({ "type": "finish", "finishReason": reason }))
    }

    pub(super) fn fail(&mut self, message: &str) -> Vec<Value> {
        self.end(json!({ "type": "error", "errorText": message }))
    }

    fn end(&mut self, last: Value) -> Vec<Value> {
        self.close_step();
        self.has_ended = true;
        self.chunks.push(last);
        take(&mut self.chunks)
    }

    fn open_step(&mut self) -> (&mut SentStep, &mut Vec<Value>) {
        if self.step.is_none() {
            self.chunks.push(json!({ "type": "start-step" }));
        }
        (self.step.get_or_insert_default(), &mut self.chunks)
    }

    fn close_step(&mut self) {
        let Some(mut step) = self.step.take() else { return };
        self.chunks.extend(step.prose.iter_mut().enumerate().filter_map(|(nth, prose)| prose.close(nth)));
        self.chunks.push(json!({ "type": "finish-step" }));
    }

    fn send_prose(&mut self, step: &Message) {
        let now: Vec<_> = step.parts.iter().filter_map(prose_of).collect();
        let (sent, _) = self.open_step();
        if sent.is_continued {
            return;
        }
        let pairs = || sent.prose.iter().zip(&now);
        let grew = |(sent, (kind, text)): (&Prose, &(&str, &str))| {
            sent.kind == *kind && text.starts_with(&sent.text) && (sent.is_open || text.len() == sent.text.len())
        };
        if now.len() < sent.prose.len() || !pairs().all(grew) {
            // A retry often begins with the same words, and then nothing need be taken back.
            if step.streaming && pairs().all(|(sent, (kind, text))| sent.kind == *kind && sent.text.starts_with(text)) {
                return;
            }
            self.retract();
        }

        let (sent, chunks) = self.open_step();
        for (nth, &(kind, text)) in now.iter().enumerate() {
            if nth == sent.prose.len() {
                chunks.push(json!({ "type": format!("{kind}-start"), "id": nth.to_string() }));
                sent.prose.push(Prose { kind, text: String::new(), is_open: true });
            }
            let prose = &mut sent.prose[nth];
            chunks.extend(prose.append(nth, &text[prose.text.len()..]));
            if !step.streaming || nth + 1 < now.len() {
                chunks.extend(prose.close(nth));
            }
        }
    }

    /// Takes back the prose of an attempt that failed, as far as the client can.
    fn retract(&mut self) {
        let mut abandoned = self.step.as_mut().map(|step| take(&mut step.prose)).unwrap_or_default();
        let nth = abandoned.len().saturating_sub(1);
        match abandoned.last_mut() {
            Some(_) if self.can_reset => self.chunks.push(json!({ "type": "reset-step" })),
            Some(last) if last.is_open => {
                self.chunks.extend(last.append(nth, ABANDONED).into_iter().chain(last.close(nth)))
            }
            _ => {}
        }
    }

    fn send_call(&mut self, state: &ThreadState, step: &Message, call: &ToolPart, is_waiting: bool) {
        let id = &call.tool_call_id;
        let status = match &call.state {
            // `useChat` sends no approval while another call's output is still preliminary.
            ToolState::InputAvailable => progress(step, call).map(|progress| output(id, &progress, !is_waiting)),
            ToolState::ApprovalRequested { approval } => Some(approval_request(id, &approval.id)),
            ToolState::OutputAvailable { output: result } => Some(output(id, result, false)),
            ToolState::OutputError { error_text, .. } => Some(failure(id, error_text)),
            ToolState::OutputDenied { .. } => Some(self.denial(id)),
        };
        self.send_tool(id, call.name(), &call.input, awaits_browser(state, call), status);
    }

    /// A descendant's call is shown as one of the message's own, so that the stock functions answer it.
    fn send_child_action(&mut self, action: &Action) {
        let (id, for_browser) = (&action.tool_call_id, action.kind == ActionKind::Client);
        let status = (!for_browser).then(|| approval_request(id, &action.action_id));
        self.send_tool(id, &action.tool_name, &action.input, for_browser, status);
    }

    fn send_tool(&mut self, id: &str, name: &str, input: &Value, for_browser: bool, status: Option<Value>) {
        let (step, chunks) = self.open_step();
        // `onToolCall` runs for each such chunk that is not `providerExecuted`, so that is sent once, when it is due.
        if step.calls.get(id).is_none_or(|sent| for_browser && !sent.for_browser) {
            chunks.push(json!({
                "type": "tool-input-available", "toolCallId": id, "toolName": name, "input": input,
                "providerExecuted": !for_browser,
            }));
        }
        let sent = step.calls.entry(id.to_owned()).or_default();
        chunks.extend(status.clone().filter(|_| status != sent.status));
        *sent = SentCall { for_browser: for_browser || sent.for_browser, status };
    }

    fn denial(&self, id: &str) -> Value {
        match self.denied.contains(id) {
            true => json!({ "type": "tool-output-denied", "toolCallId": id }),
            false => failure(id, "The call was denied."),
        }
    }
}

impl Prose {
    fn append(&mut self, nth: usize, delta: &str) -> Option<Value> {
        self.text.push_str(delta);
        let chunk = || json!({ "type": format!("{}-delta", self.kind), "id": nth.to_string(), "delta": delta });
        (!delta.is_empty()).then(chunk)
    }

    fn close(&mut self, nth: usize) -> Option<Value> {
        take(&mut self.is_open).then(|| json!({ "type": format!("{}-end", self.kind), "id": nth.to_string() }))
    }
}

fn prose_of(part: &Part) -> Option<(&'static str, &str)> {
    match part {
        Part::Text { text } => Some(("text", text)),
        Part::Reasoning { text } => Some(("reasoning", text)),
        Part::File(_) | Part::Tool(_) => None,
    }
}

/// A stored result is `providerExecuted` whoever made it, or `useChat` would send it again.
fn output(id: &str, output: &Value, preliminary: bool) -> Value {
    let mut chunk =
        json!({ "type": "tool-output-available", "toolCallId": id, "output": output, "providerExecuted": true });
    if preliminary {
        chunk["preliminary"] = true.into();
    }
    chunk
}

fn failure(id: &str, message: &str) -> Value {
    json!({ "type": "tool-output-error", "toolCallId": id, "errorText": message, "providerExecuted": true })
}

fn approval_request(id: &str, approval: &str) -> Value {
    json!({ "type": "tool-approval-request", "toolCallId": id, "approvalId": approval })
}
