//! Who a request is from.

use std::{net::SocketAddr, sync::Arc, time::SystemTime};

use axum::http::HeaderMap;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;
use tokio::net::{TcpListener, ToSocketAddrs};

use crate::protocol::{Error, ErrorCode, Result};

type Authenticator = Arc<dyn Fn(Credentials) -> BoxFuture<'static, Result<Session>> + Send + Sync>;

/// How a router learns each client's identity, and which pages may call it.
#[derive(Clone)]
#[must_use]
pub struct Auth {
    authenticator: Option<Authenticator>,
    pub(super) allowed_origins: Vec<String>,
}

/// What a client presented.
#[derive(Clone)]
#[non_exhaustive]
pub struct Credentials {
    /// The bearer token, from the `Authorization` header or the socket's first frame.
    pub token: Option<String>,
    /// The request's headers, for cookies.
    pub headers: HeaderMap,
}

/// Who a client is, and for how long.
#[derive(Clone, Debug, Default)]
pub struct Session {
    pub(super) identity: Value,
    pub(super) expires_at: Option<SystemTime>,
}

impl Session {
    /// A session that does not expire.
    pub fn new(identity: impl Serialize) -> Result<Self> {
        Ok(Self { identity: serde_json::to_value(identity)?, expires_at: None })
    }

    /// Ends the session's sockets at this time, so that their clients must authenticate again.
    #[must_use]
    pub fn expires_at(self, time: SystemTime) -> Self {
        Self { expires_at: Some(time), ..self }
    }
}

impl Error {
    /// What an authenticator returns for a missing, wrong or expired token.
    pub fn unauthorized() -> Self {
        Self::new(ErrorCode::Unauthorized, "The token is missing, wrong or expired.")
    }
}

impl Auth {
    /// No authenticator: every client is the scope `local`, and only this machine is served.
    pub fn local() -> Self {
        Self { authenticator: None, allowed_origins: Vec::new() }
    }

    /// Authenticates each request and socket. Refuse one with [`Error::unauthorized`].
    pub fn new<Fut>(authenticate: impl Fn(Credentials) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<Session>> + Send + 'static,
    {
        Self { authenticator: Some(Arc::new(move |credentials| Box::pin(authenticate(credentials)))), ..Self::local() }
    }

    /// Turns a bearer token into an identity. Refuse one with [`Error::unauthorized`].
    pub fn bearer<T: Serialize, Fut>(identify: impl Fn(String) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<T>> + Send + 'static,
    {
        Self::new(move |credentials| {
            let identity = credentials.token.map(&identify);
            async move { Session::new(identity.ok_or_else(Error::unauthorized)?.await?) }
        })
    }

    /// Lets pages at these origins call, such as `https://app.example.com`. The server's own always may.
    pub fn allowed_origins(mut self, origins: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.allowed_origins.extend(origins.into_iter().map(|origin| origin.into().trim_end_matches('/').to_owned()));
        self
    }

    /// Listens on an address. Without an authenticator it must be a loopback one.
    pub async fn listen(&self, address: impl ToSocketAddrs) -> Result<TcpListener> {
        let addresses: Vec<SocketAddr> = tokio::net::lookup_host(address).await?.collect();
        if let Some(open) = addresses.iter().find(|address| self.is_local() && !address.ip().is_loopback()) {
            let mend = "Listen on 127.0.0.1, or set up authentication";
            return Err(Error::invalid(format!("Anyone who can reach {open} could use every agent. {mend}.")));
        }
        let refusal = |error| Error::new(ErrorCode::Unavailable, format!("Cannot listen on {addresses:?}: {error}."));
        TcpListener::bind(&*addresses).await.map_err(refusal)
    }

    pub(super) fn is_local(&self) -> bool {
        self.authenticator.is_none()
    }

    pub(super) async fn session(&self, token: Option<String>, headers: &HeaderMap) -> Result<Session> {
        let Some(authenticate) = &self.authenticator else { return Ok(Session::default()) };
        let session = authenticate(Credentials { token, headers: headers.clone() }).await?;
        if session.expires_at.is_some_and(|end| end <= SystemTime::now()) {
            Err(Error::unauthorized())
        } else {
            Ok(session)
        }
    }
}
