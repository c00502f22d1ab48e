//! The HTTP exchange that every provider shares. It alone holds the API key.

use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use bytes::Bytes;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Response};
use url::Url;

use super::{ModelError, Settings, failure};
use crate::outbound;
use crate::protocol::JsonObject;

/// Framing outweighs content about a hundredfold, since each token has an event of its own.
const MAX_STREAM_BYTES: usize = 128 << 20;
const MAX_ERROR_BODY_BYTES: usize = 64 << 10;
const MAX_MESSAGE_BYTES: usize = 2000;
const DRAIN_TIMEOUT: Duration = Duration::from_millis(250);

/// What is fixed about one provider's API.
pub(super) struct Api {
    pub(super) default_base_url: &'static str,
    /// The path segment that a base URL may leave out.
    pub(super) version: Option<&'static str>,
    /// What follows the base URL, for a model.
    pub(super) path: fn(&str) -> String,
    pub(super) query: Option<(&'static str, &'static str)>,
    /// The header that carries the key, and what comes before the key in it.
    pub(super) key_header: (&'static str, &'static str),
}

/// One model at one address.
#[derive(Clone)]
pub(super) struct Endpoint {
    api: &'static Api,
    pub(super) model: String,
    options: Options,
    /// Made by the first request, so that start-up loads no certificates.
    connection: Arc<OnceLock<Result<Connection, ModelError>>>,
}

#[derive(Clone, Default)]
pub(super) struct Options {
    pub(super) base_url: Option<String>,
    pub(super) api_key: Option<String>,
    pub(super) headers: Vec<(String, String)>,
    pub(super) extra: JsonObject,
}

struct Connection {
    client: Client,
    url: Url,
    headers: HeaderMap,
}

impl Endpoint {
    pub(super) fn new(api: &'static Api, model: String) -> Self {
        Self { api, model, options: Options::default(), connection: Arc::default() }
    }

    /// Changes the options, parting from the connections of any clones.
    pub(super) fn configure(&mut self) -> &mut Options {
        self.connection = Arc::default();
        &mut self.options
    }

    pub(super) fn read_environment(&mut self, key_variable: &str, base_url_variable: &str) {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.trim().is_empty());
        let (api_key, base_url) = (variable(key_variable), variable(base_url_variable));
        *self.configure() = Options { api_key, base_url, ..Options::default() };
    }

    /// The fields to add to a request's body: the model's own, then the agent's.
    pub(super) fn extra(&self, settings: &Settings) -> JsonObject {
        self.options.extra.iter().chain(&settings.extra).map(|(field, value)| (field.clone(), value.clone())).collect()
    }

    pub(super) fn host(&self) -> Result<&str, ModelError> {
        Ok(self.connection()?.url.host_str().unwrap_or_default())
    }

    /// Sends a JSON body, and gives the body of a successful reply. The endpoint's own headers override `headers`.
    pub(super) async fn post(&self, mut headers: HeaderMap, json: Bytes) -> Result<Body, ModelError> {
        let connection = self.connection()?;
        headers.extend(connection.headers.clone());
        let request = connection.client.post(connection.url.clone()).headers(headers).body(json);
        let response = request.send().await.map_err(transport_failure)?;
        let status = response.status();
        let mut body = Body { response, read: 0 };
        if status.is_success() {
            // They are slices of the connection's first read buffer, which they would keep for the whole stream.
            std::mem::take(body.response.headers_mut());
            return Ok(body);
        }
        if status.is_redirection() {
            return Err(ModelError::fatal(format!(
                "the provider answered {status}. Redirects are not followed, so set the base URL to the final address"
            )));
        }
        let mut text = Vec::new();
        while text.len() < MAX_ERROR_BODY_BYTES
            && let Ok(Some(chunk)) = body.chunk().await
        {
            text.extend_from_slice(&chunk);
        }
        Err(failure::from_status(status, body.response.headers(), &String::from_utf8_lossy(&text)))
    }

    /// Makes an error fit for a log: short, on one line, and free of the secrets that providers echo.
    pub(super) fn scrub(&self, error: ModelError) -> ModelError {
        let header_values = self.options.headers.iter().filter_map(|(_, value)| value.split_whitespace().last());
        let mut message = error.message;
        for secret in self.options.api_key.as_deref().map(str::trim).into_iter().chain(header_values) {
            // Replacing a placeholder such as "x" would garble the message and protect nothing.
            if secret.len() >= 6 {
                message = message.replace(secret, "[redacted]");
            }
        }
        message.truncate(message.floor_char_boundary(MAX_MESSAGE_BYTES));
        ModelError { message: message.replace(char::is_control, " "), ..error }
    }

    fn connection(&self) -> Result<&Connection, ModelError> {
        self.connection.get_or_init(|| self.connect()).as_ref().map_err(Clone::clone)
    }

    fn connect(&self) -> Result<Connection, ModelError> {
        let url = self.url()?;
        let client = outbound::client_for(&url).map_err(|error| ModelError::fatal(transport_failure(error).message))?;
        Ok(Connection { client, url, headers: self.headers()? })
    }

    pub(super) fn url(&self) -> Result<Url, ModelError> {
        let base = self.options.base_url.as_deref().unwrap_or(self.api.default_base_url);
        let mut url =
            Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https")).ok_or_else(|| {
                ModelError::fatal(format!(
                    "the base URL of model `{}` is not an http:// or https:// address",
                    self.model
                ))
            })?;
        let route = (self.api.path)(&self.model);
        if route.is_empty() {
            return Ok(url);
        }
        let prefix = url.path().trim_end_matches('/');
        let prefix = prefix.strip_suffix(&route).unwrap_or(prefix);
        let version = self.api.version.filter(|version| !prefix.ends_with(version)).unwrap_or_default();
        url.set_path(&format!("{prefix}{version}{route}"));
        if let Some((name, value)) = self.api.query {
            url.query_pairs_mut().append_pair(name, value);
        }
        Ok(url)
    }

    pub(super) fn headers(&self) -> Result<HeaderMap, ModelError> {
        let mut headers = HeaderMap::new();
        headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        headers.insert(ACCEPT, HeaderValue::from_static("text/event-stream"));
        let (key_name, scheme) = self.api.key_header;
        let key = self.options.api_key.as_deref().map(str::trim).filter(|key| !key.is_empty());
        let key = key.map(|key| (key_name.to_owned(), format!("{scheme}{key}")));
        for (name, value) in key.iter().chain(&self.options.headers) {
            let header = outbound::Endpoint::secret_header(name, value);
            let (header, value) = header.map_err(|error| ModelError::fatal(error.message))?;
            headers.insert(header, value);
        }
        Ok(headers)
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let origin = self.url().map(|url| url.origin().ascii_serialization()).unwrap_or_default();
        f.debug_struct("Endpoint").field("model", &self.model).field("origin", &origin).finish_non_exhaustive()
    }
}

/// The body of a reply, bounded in size.
pub(super) struct Body {
    response: Response,
    read: usize,
}

impl Body {
    pub(super) async fn chunk(&mut self) -> Result<Option<Bytes>, ModelError> {
        let chunk = self.response.chunk().await.map_err(transport_failure)?;
        self.read += chunk.as_ref().map_or(0, Bytes::len);
        if self.read > MAX_STREAM_BYTES {
            return Err(failure::too_large(MAX_STREAM_BYTES));
        }
        Ok(chunk)
    }

    /// Reads on after the reply's last event, since only a body read to its end frees its connection for reuse.
    pub(super) async fn drain(&mut self) {
        let to_the_end = async { while let Ok(Some(_)) = self.chunk().await {} };
        let _ = tokio::time::timeout(DRAIN_TIMEOUT, to_the_end).await;
    }
}

fn transport_failure(error: reqwest::Error) -> ModelError {
    ModelError::transient(outbound::describe(error))
}

/// Gives a provider with `new` and an `endpoint` field the options that all providers have.
macro_rules! endpoint_options {
    ($provider:ty, $key_variable:literal, $base_url_variable:literal) => {
        impl $provider {
            #[doc = concat!("Like `new`, with `", $key_variable, "` and `", $base_url_variable, "` where they are set.")]
            pub fn from_env(model: impl Into<String>) -> Self {
                let mut provider = Self::new(model);
                provider.endpoint.read_environment($key_variable, $base_url_variable);
                provider
            }

            /// Sends requests to another server, such as `http://127.0.0.1:8080/v1`.
            #[must_use]
            pub fn base_url(mut self, base_url: impl Into<String>) -> Self {
                self.endpoint.configure().base_url = Some(base_url.into());
                self
            }

            /// Sets the key. It goes only to the base URL, and appears in no log or error.
            #[must_use]
            pub fn api_key(mut self, api_key: impl Into<String>) -> Self {
                self.endpoint.configure().api_key = Some(api_key.into());
                self
            }

            /// Adds a header to every request. Its value is kept as secret as the key.
            #[must_use]
            pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
                self.endpoint.configure().headers.push((name.into(), value.into()));
                self
            }

            /// Adds a field to every request's body. An agent's own extra settings override it.
            #[must_use]
            pub fn extra(mut self, field: impl Into<String>, value: impl Into<serde_json::Value>) -> Self {
                self.endpoint.configure().extra.insert(field.into(), value.into());
                self
            }
        }
    };
}
pub(super) use endpoint_options;
