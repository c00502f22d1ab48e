//! `[traces]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Builder, Key, values::Apply};
use crate::{App, Traces};

#[derive(Deserialize, JsonSchema)]
pub(super) struct TraceKeys {
    /// The collector, which takes OTLP over HTTP, such as "http://localhost:4318".
    endpoint: String,
    /// The name under which spans appear. The default is "subthread".
    service: Option<String>,
    /// Adds each call's arguments and result, which hold delegated tasks and children's answers.
    #[serde(default)]
    content: bool,
    /// The share of traces to keep. The default is all of them.
    #[schemars(range(min = 0.0, max = 1.0))]
    sample: Option<f64>,
}

impl Builder<'_> {
    pub(super) fn traced(&mut self, app: App) -> App {
        let Some(keys) = &self.file.traces else { return app };
        let traces = Traces::otlp(keys.service.as_deref().unwrap_or("subthread"), &keys.endpoint);
        let traces = self.accept(&Key::new("traces").join("endpoint"), traces);
        app.apply(
            traces.map(|it| it.apply_if(keys.content, Traces::with_content).apply(keys.sample, Traces::sample)),
            App::traces,
        )
    }
}
