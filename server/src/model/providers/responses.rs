use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::future::BoxFuture;
use rig_core::providers::openai::OpenAIConfig;

use super::reply::Exchange;
use super::{conversation, deltas};
use crate::model::endpoint::{Api, Endpoint, endpoint_options};
use crate::model::replay::Source;
use crate::model::{Finish, Model, ModelError, Request, Sink, schema};

const API: Api = Api {
    default_base_url: "https://api.openai.com/v1",
    version: None,
    path: |_| "/responses".into(),
    query: None,
    key_header: ("authorization", "Bearer "),
};

/// An OpenAI model, through the Responses API, which is asked to store nothing. Clones share their connections.
#[derive(Clone, Debug)]
pub struct OpenAiResponses {
    endpoint: Endpoint,
    strict_tools: bool,
    /// Such a model refuses to be asked for its encrypted reasoning. Its first refusal tells us; its name may not.
    cannot_reason: Arc<AtomicBool>,
}

endpoint_options!(OpenAiResponses, "OPENAI_API_KEY", "OPENAI_BASE_URL");

impl OpenAiResponses {
    /// The model of this name, with no key.
    pub fn new(model: impl Into<String>) -> Self {
        Self { endpoint: Endpoint::new(&API, model.into()), strict_tools: false, cannot_reason: Arc::default() }
    }

    /// Asks OpenAI to hold arguments to the tools' schemas, when strict mode can express them all.
    #[must_use]
    pub fn strict_tools(self) -> Self {
        Self { strict_tools: true, ..self }
    }

    async fn exchange(&self, request: &Request, sink: &mut dyn Sink) -> Result<Finish, ModelError> {
        let source = Source { provider: "openai", model: self.name() };
        let mut extra = self.endpoint.extra(&request.settings);
        extra.entry("store").or_insert(false.into());
        let mut completion = conversation::completion(request, source, extra);
        let mut exchange = Exchange::new(&self.endpoint, source, deltas::responses);
        exchange.omitted = self.cannot_reason.load(Relaxed).then_some("include");
        let mut model = OpenAIConfig::new("").connect(exchange.transport.clone()).responses(self.name());

        let strict_schemas = || request.tools.iter().map(|tool| schema::strict(&tool.input_schema)).collect();
        let strict_schemas: Option<Vec<_>> = self.strict_tools.then(strict_schemas).flatten();
        let is_strict = strict_schemas.is_some();
        model.wire.strict_tools = is_strict;
        for (tool, strict) in completion.tools.iter_mut().zip(strict_schemas.into_iter().flatten()) {
            tool.parameters = strict;
        }
        let mut finish = exchange.stream(model.erase(), completion, sink).await?;
        if is_strict {
            schema::remove_placeholders(&mut finish.calls, &request.tools);
        }
        Ok(finish)
    }
}

impl Model for OpenAiResponses {
    fn name(&self) -> &str {
        &self.endpoint.model
    }

    fn provider(&self) -> Option<&'static str> {
        Some("openai")
    }

    fn stream<'a>(&'a self, request: &'a Request, sink: &'a mut dyn Sink) -> BoxFuture<'a, Result<Finish, ModelError>> {
        Box::pin(async move {
            match self.exchange(request, sink).await {
                Err(error) if error.message.contains("Encrypted content is not supported") => {
                    self.cannot_reason.store(true, Relaxed);
                    self.exchange(request, sink).await
                }
                result => result,
            }
        })
    }
}
