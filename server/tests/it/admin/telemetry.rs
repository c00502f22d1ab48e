use std::{collections::HashMap, sync::Arc};

use axum::{Router, body::Bytes, routing::post};
use opentelemetry_sdk::{
    error::OTelSdkResult,
    trace::{SpanData, SpanExporter},
};
use parking_lot::Mutex;
use subthread::{Answer, Metrics, PageQuery, Traces, testing::TestRuntime};

use super::*;

#[derive(Clone, Debug, Default)]
struct Kept(Arc<Mutex<Vec<SpanData>>>);

impl SpanExporter for Kept {
    async fn export(&self, batch: Vec<SpanData>) -> OTelSdkResult {
        self.0.lock().extend(batch);
        Ok(())
    }
}

#[tokio::test]
async fn a_parent_and_its_child_are_one_trace_even_across_a_crash() {
    let kept = Kept::default();
    let mut runtime = TestRuntime::open(app().traces(Traces::new("test", kept.clone()))).await.unwrap();
    ask_refund(&runtime, "acme", "main").await;
    runtime.crash_and_reopen().await.unwrap();
    let admin = admin(&runtime, "acme");
    let action = admin.actions(PageQuery::default()).await.unwrap().items.remove(0);
    admin.answer(action.action_id, Answer::approve()).await.unwrap();
    idle_after(&thread(&runtime, "acme", "main"), 1).await;
    runtime.shutdown().await;

    let spans = kept.0.lock().clone();
    let names: HashMap<_, _> = spans.iter().map(|it| (it.span_context.span_id(), &*it.name)).collect();
    let operation = |name: &str| if name.starts_with("chat ") { "chat".to_owned() } else { name.to_owned() };
    let mut edges: Vec<_> = spans
        .iter()
        .map(|it| format!("{} < {}", operation(&it.name), names.get(&it.parent_span_id).unwrap_or(&"nothing")))
        .collect();
    edges.sort();
    assert_eq!(
        edges,
        [
            "chat < invoke_agent clerk",
            "chat < invoke_agent clerk",
            "chat < invoke_agent desk",
            "chat < invoke_agent desk",
            "execute_tool refund < invoke_agent clerk",
            "execute_tool subagent < invoke_agent desk",
            "invoke_agent clerk < execute_tool subagent",
            "invoke_agent desk < nothing",
        ]
    );
    assert!(spans.iter().all(|it| it.span_context.trace_id() == spans[0].span_context.trace_id()));
    let tokens = spans[0].attributes.iter().find(|it| it.key.as_str() == "gen_ai.usage.input_tokens");
    assert_eq!(tokens.unwrap().value, 100.into());
    for span in spans.iter().filter(|it| !it.name.starts_with("execute_tool")) {
        let provider = span.attributes.iter().find(|it| it.key.as_str() == "gen_ai.provider.name");
        assert_eq!(provider.unwrap().value.as_str(), "scripted", "{}", span.name);
    }
}

#[tokio::test]
async fn a_collector_gets_no_content_unless_it_is_asked_for() {
    let received = Arc::new(Mutex::new(Vec::<u8>::new()));
    let sink = received.clone();
    let collector = Router::new().route("/v1/traces", post(async move |body: Bytes| sink.lock().extend(body)));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, collector).into_future());

    let sent = async |choose: fn(Traces) -> Traces| {
        let runtime = open(app().traces(choose(Traces::otlp("help-desk", &endpoint).unwrap()))).await;
        turn(&runtime, "acme", "main", "delegate fail SECRET").await;
        runtime.shutdown().await;
        let bytes = std::mem::take(&mut *received.lock());
        ["help-desk", "invoke_agent clerk", "model_error", "SECRET"]
            .map(|it| String::from_utf8_lossy(&bytes).contains(it))
    };
    assert_eq!(sent(|traces| traces).await, [true, true, true, false]);
    assert_eq!(sent(Traces::with_content).await, [true; 4]);
    assert_eq!(sent(|traces| traces.sample(0.0)).await, [false; 4]);
    assert!(Traces::otlp("help-desk", "localhost:4318").is_err());
}

#[tokio::test]
async fn metrics_count_runs_requests_tokens_and_calls() {
    let metrics = Metrics::new();
    let runtime = TestRuntime::open(app().metrics(&metrics)).await.unwrap();
    turn(&runtime, "acme", "one", "delegate this").await;
    turn(&runtime, "acme", "two", "fail now").await;
    runtime.at_rest().await;

    let page = metrics.render();
    let sum = |parts: &[&str]| -> f64 {
        let lines = page.lines().filter(|line| !line.starts_with('#') && parts.iter().all(|part| line.contains(part)));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).sum()
    };
    assert_eq!(sum(&["subthread_runs_total", "outcome=\"ok\""]), 2.0);
    assert_eq!(sum(&["subthread_runs_total", "delegated=\"true\"", "agent=\"clerk\""]), 1.0);
    assert_eq!(sum(&["subthread_model_requests_total", "outcome=\"model_error\""]), 1.0);
    assert_eq!(sum(&["subthread_tokens_total", "type=\"input\""]), 300.0);
    assert_eq!(sum(&["subthread_cost_micros_total"]), 360.0);
    assert_eq!(sum(&["subthread_tool_calls_total", "tool=\"subagent\""]), 1.0);
    assert_eq!(sum(&["subthread_run_duration_seconds_count"]), 3.0);
    assert!(page.contains("subthread_trees_in_memory 0\n") && !page.contains("acme"), "{page}");
}
