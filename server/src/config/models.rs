//! `[models.NAME]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Builder, Key,
    values::{Apply, Span, Table},
};
use crate::{
    JsonObject,
    model::{Anthropic, Gemini, ModelHandle, OpenAiCompatible, OpenAiResponses, Price},
    outbound::Endpoint,
};

#[derive(Deserialize, JsonSchema)]
pub(super) struct ModelKeys {
    /// The API that it speaks: "openai-compatible", "openai", "anthropic" or "gemini".
    provider: Provider,
    /// The provider's name for the model.
    model: String,
    /// Another server than the provider's own, such as "http://127.0.0.1:11434/v1".
    base_url: Option<String>,
    /// The environment variable with the API key. Without `base_url`, the default is the provider's usual one.
    api_key_env: Option<String>,
    /// Headers for every request.
    #[serde(default)]
    headers: Table<String>,
    /// Headers for every request, each with the environment variable that holds its value.
    #[serde(default)]
    headers_env: Table<String>,
    /// Fields added to every request's body, such as `reasoning_effort`.
    #[serde(default)]
    extra: JsonObject,
    /// Holds arguments to each tool's schema. For "openai" and "openai-compatible".
    #[serde(default)]
    strict_tools: bool,
    /// Whether to mark prompts for the cache. For "anthropic", where the default is true.
    prompt_caching: Option<bool>,
    /// How often a transient failure is tried again. The default is 4.
    retries: Option<u32>,
    /// The longest wait before the first retry, which doubles for each later one. The default is "1s".
    retry_delay: Option<Span>,
    /// Caps every wait between attempts. The default is "1m".
    max_retry_delay: Option<Span>,
    /// Ends an attempt that receives nothing for this long. The default is "3m".
    silence_deadline: Option<Span>,
    /// Ends an attempt that receives only keep-alives for this long. The default is "6m".
    progress_deadline: Option<Span>,
    /// The name of a model that takes over a request once this one has failed.
    fallback: Option<String>,
    /// Caps the requests in flight. The default is 4,096.
    #[schemars(range(min = 1))]
    max_in_flight: Option<usize>,
    /// How many tokens the model holds, input and output together.
    #[schemars(range(min = 1))]
    context_window: Option<u64>,
    /// What a million tokens cost, in any one currency.
    pub(super) price: Option<PriceKeys>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Provider {
    /// Chat Completions: OpenRouter, vLLM, Ollama, llama.cpp and the like.
    OpenaiCompatible,
    /// OpenAI's Responses API.
    Openai,
    /// Anthropic's Messages API.
    Anthropic,
    /// The Gemini API.
    Gemini,
}

impl Provider {
    /// Where its API key usually is.
    pub(crate) fn key_variable(self) -> &'static str {
        match self {
            Self::OpenaiCompatible | Self::Openai => "OPENAI_API_KEY",
            Self::Anthropic => "ANTHROPIC_API_KEY",
            Self::Gemini => "GEMINI_API_KEY",
        }
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub(super) struct PriceKeys {
    /// The price of a million input tokens.
    #[schemars(range(min = 0))]
    input: f64,
    /// The price of a million output tokens.
    #[schemars(range(min = 0))]
    output: f64,
    /// The price of a million tokens read from the cache. The default is the input price.
    #[schemars(range(min = 0))]
    cached_input: Option<f64>,
}

impl<'a> Builder<'a> {
    pub(super) fn build_models(&mut self) {
        let file = self.file;
        file.models.iter().for_each(|(name, keys)| drop(self.build_model(name, keys, &mut Vec::new())));
    }

    /// The model that a key names.
    pub(super) fn model(&mut self, at: &Key, name: &str) -> Option<ModelHandle> {
        let (name, _) = self.find(at, "models", &self.file.models, name)?;
        self.models.get(name).cloned()
    }

    /// `chain` holds the models that fall back to this one.
    fn build_model(&mut self, name: &'a str, keys: &'a ModelKeys, chain: &mut Vec<&'a str>) -> ModelHandle {
        if let Some(model) = self.models.get(name) {
            return model.clone();
        }
        let at = Key::new("models").join(name);
        chain.push(name);
        let fallback = keys.fallback.as_ref().and_then(|next| {
            let (next, next_keys) = self.find(&at.join("fallback"), "models", &self.file.models, next)?;
            if chain.contains(&next) {
                let cycle = chain.join(" -> ");
                self.report(&at.join("fallback"), format!("Fallbacks form a cycle: {cycle} -> {next}. Remove one."));
                return None;
            }
            Some(self.build_model(next, next_keys, chain))
        });
        let price = keys.price.map(|PriceKeys { input, output, cached_input }| Price { input, output, cached_input });
        let model = self
            .provider(&at, keys)
            .apply(keys.retries, ModelHandle::retries)
            .apply(keys.retry_delay.map(Into::into), ModelHandle::retry_delay)
            .apply(keys.max_retry_delay.map(Into::into), ModelHandle::max_retry_delay)
            .apply(keys.silence_deadline.map(Into::into), ModelHandle::silence_deadline)
            .apply(keys.progress_deadline.map(Into::into), ModelHandle::progress_deadline)
            .apply(keys.max_in_flight, ModelHandle::max_in_flight)
            .apply(keys.context_window, ModelHandle::context_window)
            .apply(price, ModelHandle::price)
            .apply(fallback, ModelHandle::fallback);
        self.models.insert(name, model.clone());
        model
    }

    fn provider(&mut self, at: &Key, keys: &ModelKeys) -> ModelHandle {
        // A provider's key goes to another server only if the file says so.
        let variable = keys.api_key_env.as_deref().or(keys.base_url.is_none().then_some(keys.provider.key_variable()));
        let api_key = variable.and_then(|name| self.env(&at.join("api_key_env"), name));
        let headers = self.with_env(&at.join("headers_env"), &keys.headers, &keys.headers_env);
        let key = api_key.iter().map(|key| ("authorization", key));
        for (name, value) in key.chain(headers.iter().map(|(name, value)| (name.as_str(), value))) {
            self.accept(at, Endpoint::secret_header(name, value));
        }
        if let Some(url) = &keys.base_url {
            self.accept(&at.join("base_url"), Endpoint::new(url).map(drop));
        }
        if keys.strict_tools && matches!(keys.provider, Provider::Anthropic | Provider::Gemini) {
            self.report(&at.join("strict_tools"), "Only OpenAI's formats have strict tools. Remove this key.");
        }
        if keys.prompt_caching.is_some() && keys.provider != Provider::Anthropic {
            self.report(&at.join("prompt_caching"), "Only Anthropic's cache has a switch. Remove this key.");
        }

        macro_rules! connect {
            ($provider:ident) => {{
                let model = $provider::new(&keys.model)
                    .apply(keys.base_url.as_ref(), $provider::base_url)
                    .apply(api_key, $provider::api_key);
                let model = headers.into_iter().fold(model, |model, (name, value)| model.header(name, value));
                keys.extra.iter().fold(model, |model, (field, value)| model.extra(field, value.clone()))
            }};
        }
        match keys.provider {
            Provider::OpenaiCompatible => {
                connect!(OpenAiCompatible).apply_if(keys.strict_tools, OpenAiCompatible::strict_tools).into()
            }
            Provider::Openai => {
                connect!(OpenAiResponses).apply_if(keys.strict_tools, OpenAiResponses::strict_tools).into()
            }
            Provider::Anthropic => connect!(Anthropic)
                .apply_if(keys.prompt_caching == Some(false), Anthropic::without_prompt_caching)
                .into(),
            Provider::Gemini => connect!(Gemini).into(),
        }
    }
}
