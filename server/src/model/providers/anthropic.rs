use futures_util::future::BoxFuture;
use rig_core::providers::anthropic::wire::{ANTHROPIC, AnthropicConfig};

use super::reply::Exchange;
use super::{conversation, deltas};
use crate::model::endpoint::{Api, Endpoint, endpoint_options};
use crate::model::replay::Source;
use crate::model::{Finish, Model, ModelError, Request, Sink};

const API: Api = Api {
    default_base_url: "https://api.anthropic.com",
    version: Some("/v1"),
    path: |_| "/messages".into(),
    query: None,
    key_header: ("x-api-key", ""),
};

/// The API demands a cap on output. This one is for models whose own limit is not known.
const DEFAULT_OUTPUT_TOKENS: u64 = 8192;

/// A Claude model, through the Messages API, with prompt caching on. Clones share their connections.
#[derive(Clone, Debug)]
pub struct Anthropic {
    endpoint: Endpoint,
    prompt_caching: bool,
}

endpoint_options!(Anthropic, "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL");

impl Anthropic {
    /// The model of this name, with no key.
    pub fn new(model: impl Into<String>) -> Self {
        Self { endpoint: Endpoint::new(&API, model.into()), prompt_caching: true }
    }

    /// Marks nothing for the cache. Writing to it costs extra, which a prompt that is never repeated does not repay.
    #[must_use]
    pub fn without_prompt_caching(self) -> Self {
        Self { prompt_caching: false, ..self }
    }
}

impl Model for Anthropic {
    fn name(&self) -> &str {
        &self.endpoint.model
    }

    fn provider(&self) -> Option<&'static str> {
        Some("anthropic")
    }

    fn stream<'a>(&'a self, request: &'a Request, sink: &'a mut dyn Sink) -> BoxFuture<'a, Result<Finish, ModelError>> {
        let source = Source { provider: "anthropic", model: self.name() };
        let mut completion = conversation::completion(request, source, self.endpoint.extra(&request.settings));
        completion.max_tokens =
            completion.max_tokens.or(ANTHROPIC.default_max_tokens(self.name())).or(Some(DEFAULT_OUTPUT_TOKENS));
        let exchange = Exchange::new(&self.endpoint, source, deltas::anthropic);
        let mut model = AnthropicConfig::new("").connect(exchange.transport.clone()).completion(self.name());
        if self.prompt_caching {
            model.wire = model.wire.with_prompt_caching();
        }
        Box::pin(exchange.stream(model.erase(), completion, sink))
    }
}
