//! An HTTP client for one address, bounded in time and size, that follows no redirect.

use std::{
    sync::{Arc, OnceLock},
    time::Duration,
};

use reqwest::{
    Client, RequestBuilder, StatusCode,
    header::{CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue},
    redirect,
};
use url::{Host, Url};

use super::{WebhookSecret, retry_after};
use crate::protocol::{Error, Result};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(15);

/// One address on another server. Clones share their connections.
#[derive(Clone)]
#[must_use]
pub struct Endpoint {
    url: Url,
    secret: Option<WebhookSecret>,
    token: Option<Arc<str>>,
    timeout: Duration,
    max_reply_bytes: usize,
    /// Made by the first request, so that start-up loads no certificates.
    client: Arc<OnceLock<Result<Client, Failure>>>,
}

/// A whole reply, of any status. A redirect is returned, never followed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reply {
    /// Its status.
    pub status: StatusCode,
    /// Its headers.
    pub headers: HeaderMap,
    /// Its body, as UTF-8.
    pub body: String,
}

impl Reply {
    /// How long the server asks its client to wait, if it does.
    pub fn retry_after(&self) -> Option<Duration> {
        retry_after(&self.headers)
    }
}

/// Why there is no reply. Of the URL, which may hold a secret, it names only the origin.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    /// The server never had the request.
    #[error("{0}")]
    NotSent(String),
    /// The connection broke. The server may have acted.
    #[error("{0}")]
    Broken(String),
    /// The time ran out. The server may have acted.
    #[error("no reply came within {}", humantime::format_duration(*.0))]
    TimedOut(Duration),
    /// The reply has more bytes than this.
    #[error("the reply is over the limit of {0} bytes")]
    TooLarge(usize),
}

impl Endpoint {
    /// An `http://` or `https://` address, with 30 seconds and 1 MiB for each reply.
    pub fn new(url: &str) -> Result<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| Error::invalid("This is not a URL. Start it with http:// or https://."))?;
        Ok(Self {
            url,
            secret: None,
            token: None,
            timeout: Duration::from_secs(30),
            max_reply_bytes: 1 << 20,
            client: Arc::default(),
        })
    }

    /// A header whose value may be a secret, and so appears in no log or error.
    pub fn secret_header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
        match (HeaderName::try_from(name), HeaderValue::try_from(value.trim())) {
            (Ok(name), Ok(mut secret)) if value.trim().is_ascii() => {
                secret.set_sensitive(true);
                Ok((name, secret))
            }
            _ => Err(Error::invalid(format!(
                "The header {name:?} has a character that HTTP does not allow, such as a curly quote."
            ))),
        }
    }

    /// Signs each POST.
    pub fn signed(self, secret: WebhookSecret) -> Self {
        Self { secret: Some(secret), ..self }
    }

    /// Sends a bearer token with each request.
    pub fn bearer(self, token: &str) -> Self {
        Self { token: Some(token.into()), ..self }
    }

    /// Bounds the time from connecting to the reply's last byte.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Bounds the reply's body.
    pub fn max_reply_bytes(self, max_reply_bytes: usize) -> Self {
        Self { max_reply_bytes, ..self }
    }

    /// Its address.
    pub fn url(&self) -> &Url {
        &self.url
    }

    /// Whether it is on this machine.
    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.url)
    }

    /// Fetches it.
    pub async fn get(&self) -> Result<Reply, Failure> {
        self.exchange(self.client()?.get(self.url.clone())).await
    }

    /// Posts JSON. `id` is the `idempotency-key` and any signature's `webhook-id`, so keep it the same on a retry.
    pub async fn post(&self, id: &str, json: String) -> Result<Reply, Failure> {
        let mut request = self.client()?.post(self.url.clone());
        if let Some(secret) = &self.secret {
            let headers = secret.headers(id, &json).map_err(|error| Failure::NotSent(error.to_string()))?;
            request = headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        }
        self.exchange(request.header(CONTENT_TYPE, "application/json").header("idempotency-key", id).body(json)).await
    }

    async fn exchange(&self, request: RequestBuilder) -> Result<Reply, Failure> {
        let failure = |error: reqwest::Error| match error {
            _ if error.is_connect() || error.is_builder() => Failure::NotSent(describe(error)),
            _ if error.is_timeout() => Failure::TimedOut(self.timeout),
            _ => Failure::Broken(describe(error)),
        };
        let request = self.token.iter().fold(request, RequestBuilder::bearer_auth);
        let mut response = request.timeout(self.timeout).send().await.map_err(failure)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(failure)? {
            if body.len() + chunk.len() > self.max_reply_bytes {
                return Err(Failure::TooLarge(self.max_reply_bytes));
            }
            body.extend_from_slice(&chunk);
        }
        let body = String::from_utf8_lossy(&body).trim_start_matches('\u{feff}').to_owned();
        Ok(Reply { status: response.status(), headers: std::mem::take(response.headers_mut()), body })
    }

    /// Its HTTP client, for another protocol than JSON requests. It has none of the bounds, the token or the signature.
    pub fn client(&self) -> Result<&Client, Failure> {
        let connect = || client_for(&self.url).map_err(|error| Failure::NotSent(describe(error)));
        self.client.get_or_init(connect).as_ref().map_err(Clone::clone)
    }
}

/// A client that follows no redirect, and sends nothing meant for this machine to a proxy.
pub(crate) fn client_for(url: &Url) -> reqwest::Result<Client> {
    let mut client = Client::builder()
        .redirect(redirect::Policy::none())
        .tcp_nodelay(true)
        .connect_timeout(CONNECT_TIMEOUT)
        .user_agent(concat!("subthread/", env!("CARGO_PKG_VERSION")));
    if url.scheme() == "http" {
        // Reading the system's certificates is most of the cost of making a client.
        client = client.tls_certs_only([]);
    }
    if is_loopback(url) {
        client = client.no_proxy();
    }
    client.build()
}

/// An error with its causes.
pub(crate) fn describe(error: reqwest::Error) -> String {
    // The rest of a URL may hold a password or a token.
    let origin = error.url().map(|url| format!(" to {}", url.origin().ascii_serialization())).unwrap_or_default();
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    let causes: Vec<_> = causes.map(ToString::to_string).collect();
    format!("the connection{origin} failed: {}", causes.join(": "))
}

fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}
