use futures_util::future::BoxFuture;
use rig_core::providers::gemini::GeminiConfig;

use super::reply::Exchange;
use super::{conversation, deltas};
use crate::model::endpoint::{Api, Endpoint, endpoint_options};
use crate::model::replay::Source;
use crate::model::{Finish, Model, ModelError, Request, Sink, schema};

const API: Api = Api {
    default_base_url: "https://generativelanguage.googleapis.com",
    version: Some("/v1beta"),
    path: |model| format!("/models/{}:streamGenerateContent", model.trim_start_matches("models/")),
    query: Some(("alt", "sse")),
    key_header: ("x-goog-api-key", ""),
};

/// A Gemini model, through `streamGenerateContent`. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Gemini {
    endpoint: Endpoint,
}

endpoint_options!(Gemini, "GEMINI_API_KEY", "GEMINI_BASE_URL");

impl Gemini {
    /// The model of this name, with no key.
    pub fn new(model: impl Into<String>) -> Self {
        Self { endpoint: Endpoint::new(&API, model.into()) }
    }
}

impl Model for Gemini {
    fn name(&self) -> &str {
        &self.endpoint.model
    }

    fn provider(&self) -> Option<&'static str> {
        Some("gcp.gemini")
    }

    fn stream<'a>(&'a self, request: &'a Request, sink: &'a mut dyn Sink) -> BoxFuture<'a, Result<Finish, ModelError>> {
        let source = Source { provider: "gemini", model: self.name() };
        let mut completion = conversation::completion(request, source, self.endpoint.extra(&request.settings));
        for tool in &mut completion.tools {
            tool.parameters = schema::inlined(&tool.parameters);
        }
        let exchange = Exchange::new(&self.endpoint, source, deltas::gemini);
        let model = GeminiConfig::new("").connect(exchange.transport.clone()).completion(self.name());
        Box::pin(exchange.stream(model.erase(), completion, sink))
    }
}
