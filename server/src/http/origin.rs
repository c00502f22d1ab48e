//! Keeps other sites' pages, and with no authenticator other machines, away from the routes.

use std::{
    net::{IpAddr, SocketAddr},
    time::Duration,
};

use axum::{
    extract::{ConnectInfo, Request, State},
    http::{header, uri::Authority},
    middleware::Next,
    response::Response,
};
use tower_http::cors::CorsLayer;

use super::{Auth, Shared};
use crate::protocol::{Error, ErrorCode, Result};

/// It mirrors any origin, because [`check`] has already refused those that are not allowed.
pub(super) fn cors() -> CorsLayer {
    CorsLayer::very_permissive().max_age(Duration::from_secs(7200))
}

pub(super) async fn check(State(server): State<Shared>, request: Request, next: Next) -> Result<Response> {
    refusal(&server.auth, &request).map_or(Ok(()), |reason| Err(Error::new(ErrorCode::Forbidden, reason)))?;
    Ok(next.run(request).await)
}

fn refusal(auth: &Auth, request: &Request) -> Option<&'static str> {
    let text = |name| request.headers().get(name).map(|value| value.to_str().unwrap_or_default());
    let host = text(header::HOST).or(request.uri().authority().map(Authority::as_str)).unwrap_or_default();
    let peer = request.extensions().get::<ConnectInfo<SocketAddr>>();
    if auth.is_local() && !(is_loopback(host) && peer.is_none_or(|peer| peer.ip().to_canonical().is_loopback())) {
        return Some("This server has no authenticator, so it answers only at localhost.");
    }

    let origin = text(header::ORIGIN)?;
    let site = origin.strip_prefix("https://").or(origin.strip_prefix("http://"));
    let allowed = auth.allowed_origins.iter().any(|allowed| allowed.eq_ignore_ascii_case(origin))
        || site.is_some_and(|site| site.eq_ignore_ascii_case(host) || (auth.is_local() && is_loopback(site)));
    (!allowed).then_some("This origin may not call the server. Add it to allowed_origins.")
}

fn is_loopback(authority: &str) -> bool {
    let Ok(authority) = authority.parse::<Authority>() else { return false };
    let host = authority.host().trim_matches(['[', ']']);
    host.eq_ignore_ascii_case("localhost") || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
}
