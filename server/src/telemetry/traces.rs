//! OpenTelemetry spans in the GenAI conventions.
//!
//! Trace and span ids are hashes of run and call ids. So a trace holds together across restarts and nodes, with
//! nothing stored for it.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::{Duration, SystemTime},
};

use opentelemetry::{
    InstrumentationScope, KeyValue,
    trace::{SpanContext, SpanId, SpanKind, Status, TraceFlags, TraceId, TraceState},
};
use opentelemetry_otlp::WithExportConfig;
use opentelemetry_sdk::{
    Resource,
    trace::{BatchSpanProcessor, SpanData, SpanExporter, SpanProcessor},
};
use serde_json::Value;

use super::{Finished, Observer, Work};
use crate::protocol::{Error, Millis, Result, RunStatus, ToolState, Usage};

/// Keeps one large result from making a collector refuse its whole batch.
const MAX_CONTENT_BYTES: usize = 4096;

/// Where spans go, and what they hold.
#[derive(Clone)]
#[must_use]
pub struct Traces {
    processor: Arc<BatchSpanProcessor>,
    library: InstrumentationScope,
    content: bool,
    ratio: f64,
}

impl Traces {
    /// Sends spans to a collector such as `http://localhost:4318`, as OTLP over HTTP.
    ///
    /// It reads headers, such as an API key, from `OTEL_EXPORTER_OTLP_HEADERS`.
    pub fn otlp(service: &str, endpoint: &str) -> Result<Self> {
        let refuse =
            |cause: &dyn std::fmt::Display| Error::invalid(format!("Cannot send traces to {endpoint}: {cause}."));
        if !url::Url::parse(endpoint).is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            return Err(refuse(&"it must look like http://localhost:4318"));
        }
        let url = format!("{}/v1/traces", endpoint.trim_end_matches('/').trim_end_matches("/v1/traces"));
        let exporter = opentelemetry_otlp::SpanExporter::builder().with_http().with_endpoint(url).build();
        Ok(Self::new(service, exporter.map_err(|error| refuse(&error))?))
    }

    /// Hands spans to any exporter, in batches, on a thread of its own.
    pub fn new(service: &str, exporter: impl SpanExporter + 'static) -> Self {
        let mut processor = BatchSpanProcessor::builder(exporter).build();
        processor.set_resource(&Resource::builder().with_service_name(service.to_owned()).build());
        let library = InstrumentationScope::builder("subthread").with_version(env!("CARGO_PKG_VERSION")).build();
        Self { processor: Arc::new(processor), library, content: false, ratio: 1.0 }
    }

    /// Adds each call's arguments and result, which hold delegated tasks and children's answers.
    pub fn with_content(self) -> Self {
        Self { content: true, ..self }
    }

    /// Keeps this share of traces, from 0 to 1. Each is kept or dropped whole.
    pub fn sample(self, ratio: f64) -> Self {
        Self { ratio, ..self }
    }

    fn describe(&self, finished: &Finished<'_>, attributes: &mut Vec<KeyValue>) -> Shape {
        let run = finished.run;
        let mut add = |key: &'static str, value: &str| attributes.push(KeyValue::new(key, value.to_owned()));
        let within_run = Some(hash(&*run.id));
        match finished.work {
            Work::Run => {
                add("subthread.run.status", &format!("{:?}", run.status).to_lowercase());
                add_usage(attributes, run.usage);
                let error = run.error.as_ref().filter(|_| run.status == RunStatus::Failed);
                let (id, parent) = (hash(&*run.id), run.link.as_ref().map(|link| hash(&*link.call_id)));
                let error = error.map(|error| error.code.to_string());
                Shape { operation: "invoke_agent", subject: run.agent.clone(), id, parent, error }
            }
            Work::Request { model, usage, failed } => {
                add("gen_ai.request.model", model);
                add_usage(attributes, usage);
                let error = failed.then(|| "model_error".to_owned());
                Shape {
                    operation: "chat",
                    subject: model.to_owned(),
                    id: fastrand::u64(1..),
                    parent: within_run,
                    error,
                }
            }
            Work::Call(call) => {
                add("gen_ai.tool.name", call.name());
                add("gen_ai.tool.call.id", &call.tool_call_id);
                if self.content {
                    add("gen_ai.tool.call.arguments", &content(&call.input));
                    call.output().into_iter().for_each(|output| add("gen_ai.tool.call.result", &content(output)));
                }
                let error = match &call.state {
                    ToolState::OutputError { error_code, .. } => Some(error_code.to_string()),
                    _ => None,
                };
                let id = hash(&*call.tool_call_id);
                Shape { operation: "execute_tool", subject: call.name().to_owned(), id, parent: within_run, error }
            }
        }
    }
}

/// What differs between the kinds of span.
struct Shape {
    operation: &'static str,
    subject: String,
    id: u64,
    parent: Option<u64>,
    error: Option<String>,
}

impl Observer for Traces {
    fn finished(&self, finished: &Finished<'_>) {
        let Finished { scope, run, origin, started_at, ended_at, .. } = *finished;
        let (high, low) = (hash((scope, origin)), hash((origin, scope)));
        if low as f64 / u64::MAX as f64 > self.ratio {
            return;
        }
        let mut attributes = vec![
            KeyValue::new("gen_ai.agent.name", run.agent.clone()),
            KeyValue::new("gen_ai.conversation.id", run.thread_id.to_string()),
            KeyValue::new("subthread.run.id", run.id.to_string()),
            KeyValue::new("subthread.scope", scope.to_string()),
        ];
        let Shape { operation, subject, id, parent, error } = self.describe(finished, &mut attributes);
        attributes.push(KeyValue::new("gen_ai.operation.name", operation));
        attributes.extend(finished.provider.map(|name| KeyValue::new("gen_ai.provider.name", name.to_owned())));
        attributes.extend(error.clone().map(|code| KeyValue::new("error.type", code)));
        let trace = TraceId::from(u128::from(high) << 64 | u128::from(low));
        self.processor.on_end(SpanData {
            span_context: SpanContext::new(trace, id.into(), TraceFlags::SAMPLED, false, TraceState::NONE),
            parent_span_id: parent.map_or(SpanId::INVALID, SpanId::from),
            parent_span_is_remote: false,
            span_kind: if operation == "chat" { SpanKind::Client } else { SpanKind::Internal },
            name: format!("{operation} {subject}").into(),
            start_time: time(started_at),
            end_time: time(ended_at.max(started_at)),
            attributes,
            dropped_attributes_count: 0,
            events: Default::default(),
            links: Default::default(),
            // An error's own words may quote a message, so only its code is sent.
            status: error.map_or(Status::Unset, Status::error),
            instrumentation_scope: self.library.clone(),
        });
    }

    fn flush(&self) {
        if let Err(error) = self.processor.force_flush() {
            tracing::warn!(%error, "the last spans were not sent");
        }
    }
}

fn add_usage(attributes: &mut Vec<KeyValue>, usage: Usage) {
    let counts = [
        ("gen_ai.usage.input_tokens", usage.input_tokens),
        ("gen_ai.usage.output_tokens", usage.output_tokens),
        ("gen_ai.usage.cache_read.input_tokens", usage.cached_input_tokens),
    ];
    attributes.extend(counts.map(|(key, count)| KeyValue::new(key, i64::try_from(count).unwrap_or(i64::MAX))));
    attributes.extend(usage.cost.map(|cost| KeyValue::new("subthread.usage.cost", cost)));
}

fn content(value: &Value) -> String {
    let mut text = value.to_string();
    text.truncate(text.floor_char_boundary(MAX_CONTENT_BYTES));
    text
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn time(at: Millis) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_millis(at.unsigned_abs())
}
