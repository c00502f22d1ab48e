//! Reads one remote run as a series of steps: what the agent says up to a tool call, then that call's result.

use std::{collections::VecDeque, mem::take, time::Duration};

use indexmap::IndexMap;
use serde_json::Value;

use super::events::{Event, TokenUsage};
use crate::{
    model::{
        ModelError, RawCall, Sink,
        chat::framing::Framing,
        endpoint::{Body, Endpoint},
        failure::{MAX_REPLY_BYTES, too_large},
    },
    protocol::{Error, ErrorCode, Result, Usage},
};

/// A delegated run has its deadline as well. This bounds one that was sent to directly.
const SILENCE: Duration = Duration::from_secs(30 * 60);

/// A run's open connection. Dropping it is how AG-UI cancels.
pub(crate) struct RemoteRun {
    endpoint: Endpoint,
    /// None once it has ended.
    body: Option<Body>,
    framing: Framing,
    events: VecDeque<Event>,
    /// Why the body ended, should no event say so.
    failure: ModelError,
    /// Calls whose arguments are still arriving, by the agent's id.
    calls: IndexMap<String, RawCall>,
    /// The agent's id of the last step's call.
    running: String,
    /// The last message of its latest snapshot, if that is an answer.
    snapshot: Option<String>,
}

/// How a step ends.
pub(crate) enum RemoteStep {
    /// The agent runs one of its own tools.
    Call(RawCall),
    Finished(Usage),
}

impl RemoteRun {
    pub(super) async fn start(endpoint: Endpoint, input: Vec<u8>) -> Result<Self> {
        let body = patiently(endpoint.post(Default::default(), input.into())).await;
        Ok(Self {
            body: Some(body.map_err(|error| failed(&endpoint, error))?),
            endpoint,
            framing: Framing::default(),
            events: VecDeque::new(),
            failure: ModelError::fatal("its stream ended without RUN_FINISHED"),
            calls: IndexMap::new(),
            running: String::new(),
            snapshot: None,
        })
    }

    pub(crate) async fn step(&mut self, sink: &mut dyn Sink) -> Result<RemoteStep> {
        let (mut speaking, mut written) = (None::<Option<String>>, 0);
        loop {
            while self.events.is_empty() && self.read().await {}
            let Some(event) = self.events.pop_front() else { return Err(self.error(self.failure.clone())) };
            // A call sent in chunks has no end of its own: whatever comes after it ends it.
            let ends_call = matches!(event, Event::ToolCallResult { .. } | Event::RunFinished { .. });
            if ends_call && let Some((id, call)) = self.calls.shift_remove_index(0) {
                self.events.push_front(event);
                self.running = id;
                return Ok(RemoteStep::Call(call));
            }
            match event {
                Event::TextMessageContent { message_id, delta: Some(delta) } if !delta.is_empty() => {
                    if speaking.as_ref().is_some_and(|earlier| message_id.is_some() && *earlier != message_id) {
                        sink.text("\n\n");
                    }
                    speaking = Some(message_id.or(speaking.flatten()));
                    written += delta.len();
                    sink.text(&delta);
                }
                Event::ReasoningMessageContent { delta: Some(delta) } => {
                    written += delta.len();
                    sink.reasoning(&delta);
                }
                Event::ToolCallChunk { tool_call_id, tool_call_name, delta } => {
                    let id = tool_call_id.or_else(|| self.calls.keys().next_back().cloned()).unwrap_or_default();
                    let (call, delta) = (self.calls.entry(id).or_default(), delta.unwrap_or_default());
                    call.name = tool_call_name.unwrap_or_else(|| take(&mut call.name));
                    call.arguments += &delta;
                    written += delta.len();
                }
                Event::ToolCallEnd { tool_call_id } if self.calls.contains_key(&tool_call_id) => {
                    let call = self.calls.shift_remove(&tool_call_id).unwrap_or_default();
                    self.running = tool_call_id;
                    return Ok(RemoteStep::Call(call));
                }
                Event::MessagesSnapshot { messages } => {
                    let last = messages.last().filter(|message| message["role"] == "assistant");
                    self.snapshot = last.and_then(|message| message["content"].as_str()).map(str::to_owned);
                }
                // LangGraph says so in its own way, and then finishes as if it had succeeded.
                Event::Custom { name } if name == "on_interrupt" => check_outcome(&"interrupt".into())?,
                Event::RunError { message } => return Err(self.error(ModelError::fatal(message))),
                Event::RunFinished { outcome, result, usage } => {
                    check_outcome(&outcome.unwrap_or_default())?;
                    // Some agents stream no answer, and only return one.
                    let result = result.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
                    if speaking.is_none() {
                        sink.text(&result.or(self.snapshot.take()).unwrap_or_default());
                    }
                    return Ok(RemoteStep::Finished(total(usage.unwrap_or_default())));
                }
                _ => {}
            }
            if written > MAX_REPLY_BYTES {
                return Err(self.error(too_large(MAX_REPLY_BYTES)));
            }
        }
    }

    /// Waits for the result of the last step's call. Events that come first are kept for the next step.
    pub(crate) async fn result(&mut self) -> Result<Value> {
        let mut at = 0;
        loop {
            while at == self.events.len() && self.read().await {}
            match self.events.get(at).filter(|event| !event.ends_run()) {
                Some(Event::ToolCallResult { tool_call_id, .. }) if *tool_call_id == self.running => {}
                Some(_) => {
                    at += 1;
                    continue;
                }
                None => return Err(Error::new(ErrorCode::OutcomeUnknown, "The remote agent reported no result.")),
            }
            if let Some(Event::ToolCallResult { content, .. }) = self.events.remove(at) {
                let parsed = content.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
                return Ok(parsed.filter(|it| it.is_object() || it.is_array()).unwrap_or(content));
            }
        }
    }

    /// Reads more of the body. Returns false once there is none.
    async fn read(&mut self) -> bool {
        let Some(mut body) = self.body.take() else { return false };
        let read = match patiently(body.chunk()).await {
            Ok(Some(chunk)) => self.framing.push(&chunk, &mut self.events).map(|()| self.body = Some(body)),
            Ok(None) => take(&mut self.framing).finish(&mut self.events),
            Err(error) => Err(error),
        };
        if let Err(error) = read {
            self.failure = error;
        }
        true
    }

    fn error(&self, error: ModelError) -> Error {
        failed(&self.endpoint, error)
    }
}

async fn patiently<T>(read: impl Future<Output = Result<T, ModelError>>) -> Result<T, ModelError> {
    let silent = |_| ModelError::fatal(format!("it sent nothing for {}", humantime::format_duration(SILENCE)));
    tokio::time::timeout(SILENCE, read).await.map_err(silent)?
}

fn failed(endpoint: &Endpoint, error: ModelError) -> Error {
    Error::new(ErrorCode::ModelError, "The remote agent failed.").with_detail(endpoint.scrub(error))
}

fn check_outcome(outcome: &Value) -> Result<()> {
    let kind = outcome["type"].as_str().or(outcome.as_str()).unwrap_or("success");
    let message = match (kind, outcome["pendingToolCallIds"].get(0)) {
        ("success", None) => return Ok(()),
        ("cancelled", _) => "The remote agent cancelled its run.",
        _ => "The remote agent stopped to ask for an approval or an answer, which it cannot be given from here.",
    };
    Err(Error::new(ErrorCode::ModelError, message))
}

fn total(usages: Vec<TokenUsage>) -> Usage {
    let mut total = Usage::default();
    for usage in usages {
        total += Usage {
            input_tokens: usage.input_tokens.unwrap_or(0),
            output_tokens: usage.output_tokens.unwrap_or(0),
            cached_input_tokens: usage.cached_input_tokens.unwrap_or(0),
            ..Usage::default()
        };
    }
    total
}
