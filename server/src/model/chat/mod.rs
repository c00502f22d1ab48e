//! OpenAI's Chat Completions format, as the many servers that copy it really speak it.

mod body;
mod calls;
mod decoder;
mod event;
pub(super) mod framing;
#[cfg(test)]
mod fuzz;
mod mould;

use futures_util::future::BoxFuture;
use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::body::RequestBody;
use self::decoder::Decoder;
use super::endpoint::{Api, Endpoint, endpoint_options};
use super::replay::Source;
use super::{Finish, Model, ModelError, Request, Sink, schema};

const API: Api = Api {
    default_base_url: "https://api.openai.com/v1",
    version: None,
    path: |_| "/chat/completions".into(),
    query: None,
    key_header: ("authorization", "Bearer "),
};

/// A model behind any Chat Completions server: OpenAI, OpenRouter, vLLM, Ollama, llama.cpp and the like.
/// Clones share their connections.
///
/// ```
/// use subthread::model::OpenAiCompatible;
///
/// let hosted = OpenAiCompatible::from_env("gpt-4.1-mini");
/// let local = OpenAiCompatible::new("qwen3").base_url("http://127.0.0.1:11434/v1");
/// ```
#[derive(Clone, Debug)]
pub struct OpenAiCompatible {
    endpoint: Endpoint,
    strict_tools: bool,
}

endpoint_options!(OpenAiCompatible, "OPENAI_API_KEY", "OPENAI_BASE_URL");

impl OpenAiCompatible {
    /// The model of this name at OpenAI, with no key.
    pub fn new(model: impl Into<String>) -> Self {
        Self { endpoint: Endpoint::new(&API, model.into()), strict_tools: false }
    }

    /// Asks the server to hold arguments to each tool's schema, where strict mode can express it.
    #[must_use]
    pub fn strict_tools(self) -> Self {
        Self { strict_tools: true, ..self }
    }

    async fn exchange(&self, request: &Request, sink: &mut dyn Sink) -> Result<Finish, ModelError> {
        let source = Source { provider: self.endpoint.host()?, model: &self.endpoint.model };
        let extra = self.endpoint.extra(&request.settings);
        let json = RequestBody { request, source, extra, strict_tools: self.strict_tools }.encode()?;
        let mut body = self.endpoint.post(HeaderMap::new(), json.into()).await?;

        let mut decoder = Decoder::default();
        sink.heartbeat();
        while !decoder.is_done() {
            match body.chunk().await {
                Ok(Some(chunk)) => {
                    sink.heartbeat();
                    decoder.push(&chunk, sink)?;
                }
                Err(error) if !decoder.has_finish_reason() => return Err(error),
                _ => break,
            }
        }
        if decoder.is_done() {
            body.drain().await;
        }
        let mut finish = decoder.finish(source, sink)?;
        if self.strict_tools {
            schema::remove_placeholders(&mut finish.calls, &request.tools);
        }
        Ok(finish)
    }
}

impl Model for OpenAiCompatible {
    fn name(&self) -> &str {
        &self.endpoint.model
    }

    fn provider(&self) -> Option<&'static str> {
        Some("openai")
    }

    fn stream<'a>(&'a self, request: &'a Request, sink: &'a mut dyn Sink) -> BoxFuture<'a, Result<Finish, ModelError>> {
        Box::pin(async move { self.exchange(request, sink).await.map_err(|error| self.endpoint.scrub(error)) })
    }
}

/// What a server needs back with an assistant message.
#[derive(Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Replay {
    /// The field that thinking came in. Its text is stored with the message.
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_field: Option<ReasoningField>,
    /// OpenRouter's signed or encrypted thinking.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reasoning_details: Vec<Value>,
    /// Each call's `extra_content`, where Gemini keeps its thought signature.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    call_extras: Vec<Option<Value>>,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ReasoningField {
    ReasoningContent,
    Reasoning,
}
