//! Prometheus metrics. Every label's values come from the app's definitions, never from a tenant or a model.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

use axum::{Router, http::header, routing::get};
use metrics::{counter, gauge, histogram, with_local_recorder};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusRecorder};

use super::{Finished, Observer, Work};
use crate::protocol::ToolState;

const SECONDS: [f64; 14] = [0.001, 0.005, 0.025, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 180.0, 600.0];
/// Samples pile up until they are folded into buckets, which must not depend on being scraped.
const COMMITS_PER_UPKEEP: u64 = 4096;

/// One runtime's counters. Clones share them.
#[derive(Clone)]
pub struct Metrics {
    recorder: Arc<PrometheusRecorder>,
    commits: Arc<AtomicU64>,
}

impl Default for Metrics {
    fn default() -> Self {
        let builder = PrometheusBuilder::new().set_buckets(&SECONDS).expect("there are buckets");
        let metrics = Self { recorder: Arc::new(builder.build_recorder()), commits: Arc::default() };
        metrics.held(0);
        metrics
    }
}

impl Metrics {
    /// All at zero.
    pub fn new() -> Self {
        Self::default()
    }

    /// In Prometheus's text format.
    pub fn render(&self) -> String {
        self.recorder.handle().render()
    }

    /// Serves `GET /metrics` to anyone who can reach it, so give it an address of its own.
    pub fn router<S: Clone + Send + Sync + 'static>(&self) -> Router<S> {
        let metrics = self.clone();
        let page =
            move || std::future::ready(([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], metrics.render()));
        Router::new().route("/metrics", get(page))
    }
}

impl Observer for Metrics {
    fn finished(&self, finished: &Finished<'_>) {
        let seconds = (finished.ended_at - finished.started_at).max(0) as f64 / 1000.0;
        let run = finished.run;
        let agent = || ("agent", run.agent.clone());
        with_local_recorder(&*self.recorder, || match finished.work {
            Work::Run => {
                let outcome = run.error.as_ref().map_or("ok".to_owned(), |error| error.code.to_string());
                let labels = [agent(), ("delegated", run.link.is_some().to_string()), ("outcome", outcome)];
                counter!("subthread_runs_total", &labels).increment(1);
                histogram!("subthread_run_duration_seconds", &[agent()]).record(seconds);
            }
            Work::Request { model, usage, failed } => {
                let with = |name, value: &str| [agent(), ("model", model.to_owned()), (name, value.to_owned())];
                let outcome = if failed { "model_error" } else { "ok" };
                counter!("subthread_model_requests_total", &with("outcome", outcome)).increment(1);
                counter!("subthread_tokens_total", &with("type", "input")).increment(usage.input_tokens);
                counter!("subthread_tokens_total", &with("type", "output")).increment(usage.output_tokens);
                let labels = [agent(), ("model", model.to_owned())];
                counter!("subthread_cached_tokens_total", &labels).increment(usage.cached_input_tokens);
                histogram!("subthread_model_request_duration_seconds", &labels).record(seconds);
                if let Some(cost) = usage.cost {
                    counter!("subthread_cost_micros_total", &labels).increment((cost * 1e6).round() as u64);
                }
            }
            Work::Call(call) => {
                // A remote agent's model names its own calls.
                let tool = || ("tool", if run.remote_begun { "remote" } else { call.name() }.to_owned());
                let outcome = match &call.state {
                    ToolState::OutputError { error_code, .. } => error_code.to_string(),
                    _ => "ok".to_owned(),
                };
                counter!("subthread_tool_calls_total", &[agent(), tool(), ("outcome", outcome)]).increment(1);
                histogram!("subthread_tool_call_duration_seconds", &[agent(), tool()]).record(seconds);
            }
        });
    }

    fn committed(&self, took: Duration, recoveries: u64) {
        with_local_recorder(&*self.recorder, || {
            histogram!("subthread_commit_duration_seconds").record(took);
            counter!("subthread_recoveries_total").increment(recoveries);
        });
        if self.commits.fetch_add(1, Relaxed).is_multiple_of(COMMITS_PER_UPKEEP) {
            self.recorder.handle().run_upkeep();
        }
    }

    fn held(&self, change: i8) {
        with_local_recorder(&*self.recorder, || gauge!("subthread_trees_in_memory").increment(f64::from(change)));
    }
}
