//! Signed calls to the app's own backend, for HTTP tools and hooks.

use serde_json::Value;

use super::{Builder, Key};
use crate::{
    Error, ErrorCode, Result,
    outbound::{Endpoint, Failure, Reply, WebhookSecret},
};

/// How much of a failure's body is logged, or of its message shown.
const MAX_QUOTED_BYTES: usize = 2000;

impl Builder<'_> {
    /// An endpoint that signs with the secret in a variable. Only one on this machine may have none.
    pub(super) fn signed_endpoint(
        &mut self,
        at: &Key,
        (url_key, url): (&str, &str),
        (secret_key, variable): (&str, Option<&str>),
    ) -> Option<Endpoint> {
        let endpoint = self.accept(&at.join(url_key), Endpoint::new(url))?;
        let Some(variable) = variable else {
            if !endpoint.is_loopback() {
                let mend = format!("Add `{secret_key}`, naming a variable with a Standard Webhooks secret");
                self.report(&at.join(url_key), format!("Calls that leave this machine must be signed. {mend}."));
            }
            return Some(endpoint);
        };
        let at = at.join(secret_key);
        match self.env(&at, variable).and_then(|secret| self.accept(&at, WebhookSecret::parse(&secret))) {
            Some(secret) => Some(endpoint.signed(secret)),
            None => Some(endpoint),
        }
    }
}

/// Posts a call, and gives the body of a successful reply.
pub(super) async fn call(endpoint: &Endpoint, id: &str, body: &Value) -> Result<String> {
    let outcome = match endpoint.post(id, body.to_string()).await {
        Ok(reply) if reply.status.is_success() => return Ok(reply.body),
        Ok(reply) => refusal(&reply),
        Err(failure) => no_reply(&failure),
    };
    if let Some(detail) = &outcome.detail {
        tracing::warn!(backend = %endpoint.url().origin().ascii_serialization(), id, ?detail, "a call failed");
    }
    Err(outcome)
}

/// Only `{error: {message}}` with a 4xx status is meant for the model. Any other body may hold internal text.
fn refusal(Reply { status, body, .. }: &Reply) -> Error {
    let quote = |text: &str| text[..text.floor_char_boundary(MAX_QUOTED_BYTES)].to_owned();
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    match json["error"]["message"].as_str() {
        Some(message) if status.is_client_error() => Error::public(quote(message)),
        _ if status.is_redirection() => Error::public(format!("The backend answered {status}."))
            .with_detail("redirects are not followed, so set the URL to the final address"),
        _ => Error::public(format!("The backend answered {status}.")).with_detail(format!("{status}: {}", quote(body))),
    }
}

fn no_reply(failure: &Failure) -> Error {
    const UNKNOWN: &str = "The call may or may not have taken effect.";
    let error = match failure {
        Failure::NotSent(_) => Error::public("The backend could not be reached, so nothing was done."),
        Failure::Broken(_) => Error::new(ErrorCode::OutcomeUnknown, format!("The connection broke. {UNKNOWN}")),
        Failure::TimedOut(_) => Error::new(ErrorCode::TimedOut, format!("The backend timed out: {failure}. {UNKNOWN}")),
        Failure::TooLarge(_) => Error::public(format!("The backend answered, but {failure}.")),
    };
    error.with_detail(failure)
}
