//! Hands a reply's events to rig, and what it makes of them to a sink.
//!
//! rig takes over ten times as long to read a delta as [`super::deltas`] does. So it gets the first of each run of
//! deltas, which tells us what they are. The rest go straight to the sink, and to rig as one when the run ends.

use futures_util::{FutureExt, StreamExt};
use rig_core::ProviderError;
use rig_core::completion::CompletionResponse;
use rig_core::streaming::{CompletionStream, Item, StreamEvent};
use serde::de::IgnoredAny;
use serde_json::Value;

use super::deltas::{Block, Delta, ReadDelta};
use super::transport::Transport;
use crate::model::chat::framing::Payloads;
use crate::model::failure::{self, MAX_REPLY_BYTES};
use crate::model::{ModelError, Sink};

pub(super) struct Decoder<'a> {
    events: CompletionStream,
    transport: Transport,
    read_delta: ReadDelta,
    sink: &'a mut dyn Sink,
    run: Option<Run>,
    bytes: usize,
    is_done: bool,
}

/// Deltas of one block, with nothing between them.
struct Run {
    block: Block,
    kind: Kind,
    /// What rig has yet to be given, and the last event of it.
    text: String,
    last: Vec<u8>,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Reasoning,
    Arguments,
}

impl<'a> Decoder<'a> {
    /// `events` must read from `transport`, which has the request once this returns.
    pub(super) fn new(
        events: CompletionStream,
        transport: Transport,
        read_delta: ReadDelta,
        sink: &'a mut dyn Sink,
    ) -> Result<Self, ModelError> {
        let mut decoder = Self { events, transport, read_delta, sink, run: None, bytes: 0, is_done: false };
        decoder.next_event()?;
        Ok(decoder)
    }

    pub(super) fn is_done(&self) -> bool {
        self.is_done
    }

    pub(super) fn heartbeat(&mut self) {
        self.sink.heartbeat();
    }

    pub(super) async fn finish(mut self) -> Result<CompletionResponse, ModelError> {
        self.end_run()?;
        self.transport.end();
        self.show_events()?;
        self.events.finish().await.map_err(model_error)
    }

    /// None once rig has read all that it was given. It waits for nothing but the transport.
    fn next_event(&mut self) -> Result<Option<StreamEvent>, ModelError> {
        while let Some(item) = self.events.next().now_or_never() {
            match item.transpose().map_err(model_error)? {
                Some(Item::Event(event)) => return Ok(Some(event)),
                Some(_) => {}
                None => {
                    self.is_done = true;
                    break;
                }
            }
        }
        Ok(None)
    }

    /// Returns the last text among them.
    fn show_events(&mut self) -> Result<Option<(Kind, String)>, ModelError> {
        let mut last = None;
        while let Some(event) = self.next_event()? {
            let (kind, text) = match event {
                StreamEvent::Text { text, .. } => (Kind::Text, text),
                StreamEvent::Reasoning { text, .. } => (Kind::Reasoning, text),
                StreamEvent::Arguments { json, .. } => (Kind::Arguments, json),
                _ => {
                    self.sink.progress();
                    continue;
                }
            };
            self.show(kind, &text)?;
            last = Some((kind, text));
        }
        Ok(last)
    }

    fn show(&mut self, kind: Kind, text: &str) -> Result<(), ModelError> {
        match kind {
            _ if text.is_empty() => {}
            Kind::Text => self.sink.text(text),
            Kind::Reasoning => self.sink.reasoning(text),
            Kind::Arguments => self.sink.progress(),
        }
        self.bytes += text.len();
        if self.bytes > MAX_REPLY_BYTES { Err(failure::too_large(MAX_REPLY_BYTES)) } else { Ok(()) }
    }

    fn end_run(&mut self) -> Result<(), ModelError> {
        let Some(Run { block, text, last, .. }) = self.run.take().filter(|run| !run.last.is_empty()) else {
            return Ok(());
        };
        let mut event: Value =
            serde_json::from_slice(&last).map_err(|error| ModelError::transient(error.to_string()))?;
        if let Some(slot) = event.pointer_mut(block.pointer) {
            *slot = text.into();
        }
        self.transport.give(event.to_string().as_bytes());
        // The sink has had these.
        while self.next_event()?.is_some() {}
        Ok(())
    }
}

impl Payloads for Decoder<'_> {
    fn take(&mut self, payload: &[u8]) -> Result<bool, ModelError> {
        if self.is_done || payload.trim_ascii().is_empty() {
            return Ok(true);
        }
        let delta = (self.read_delta)(payload);
        if let (Some(run), Some(Delta { block, text })) = (&mut self.run, &delta)
            && run.block == *block
        {
            run.text.push_str(text);
            payload.clone_into(&mut run.last);
            let kind = run.kind;
            return self.show(kind, text).map(|()| true);
        }
        if delta.is_none() && serde_json::from_slice::<IgnoredAny>(payload).is_err_and(|error| error.is_eof()) {
            return Ok(false);
        }
        self.end_run()?;
        self.transport.give(payload);
        // rig passes over some deltas, such as those of a block that has ended. They begin no run.
        if let (Some((kind, shown)), Some(Delta { block, text })) = (self.show_events()?, delta)
            && shown == text
        {
            self.run = Some(Run { block, kind, text: String::new(), last: Vec::new() });
        }
        Ok(true)
    }
}

pub(super) fn model_error(error: ProviderError) -> ModelError {
    if let Some(response) = error.provider_response() {
        return if response.refusal { failure::filtered() } else { failure::from_event(&response.body) };
    }
    match error {
        ProviderError::Truncated => failure::cut_short(),
        ProviderError::Http(_) | ProviderError::Json(_) | ProviderError::Response(_) => {
            ModelError::transient(error.to_string())
        }
        _ => ModelError::fatal(error.to_string()),
    }
}
