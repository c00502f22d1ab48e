//! Reads requests. Whatever is wrong with one becomes a coded error that names the field.

use axum::{
    body::Bytes,
    extract::{self, FromRequest, FromRequestParts, Request},
    http::{StatusCode, header, request::Parts},
};
use serde::{Deserialize, de::DeserializeOwned};

use super::{MAX_BODY_BYTES, Shared};
use crate::{
    protocol::{
        Error, ErrorCode, Result, ThreadId,
        json_size::{MAX_VALUES, has_too_many_values},
    },
    runtime::{Client, ThreadClient},
};

/// Errors quote the value, which may be huge.
const MAX_PROBLEM_BYTES: usize = 500;

impl FromRequestParts<Shared> for Client {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self> {
        let header = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let token =
            header.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, it)| it.trim().to_owned());
        server.runtime.client(server.auth.session(token, &parts.headers).await?.identity)
    }
}

impl FromRequestParts<Shared> for ThreadClient {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self> {
        #[derive(Deserialize)]
        struct Address {
            agent: String,
            thread: ThreadId,
        }
        let client = Client::from_request_parts(parts, server).await?;
        let Path(Address { agent, thread }) = Path::from_request_parts(parts, server).await?;
        Ok(client.agent(agent).thread(thread))
    }
}

pub(super) struct Path<T>(pub(super) T);

impl<T: DeserializeOwned + Send> FromRequestParts<Shared> for Path<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self> {
        let path = extract::Path::from_request_parts(parts, server).await;
        path.map(|path| Self(path.0)).map_err(|rejection| invalid(rejection.body_text()))
    }
}

pub(super) struct Query<T>(pub(super) T);

impl<T: DeserializeOwned> FromRequestParts<Shared> for Query<T> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Shared) -> Result<Self> {
        extract::Query::try_from_uri(&parts.uri)
            .map(|query| Self(query.0))
            .map_err(|rejection| invalid(rejection.body_text()))
    }
}

/// A JSON body. None at all reads as `{}`.
pub(super) struct Body<T>(pub(super) T);

impl<T: DeserializeOwned> FromRequest<Shared> for Body<T> {
    type Rejection = Error;

    async fn from_request(request: Request, server: &Shared) -> Result<Self> {
        let bytes = Bytes::from_request(request, server).await.map_err(|rejection| match rejection.status() {
            StatusCode::PAYLOAD_TOO_LARGE => Error::new(
                ErrorCode::PayloadTooLarge,
                format!("The body is over the limit of {} MiB.", MAX_BODY_BYTES >> 20),
            ),
            _ => invalid(rejection.body_text()),
        })?;
        if has_too_many_values(&bytes) {
            let message = format!("The body is over the limit of {MAX_VALUES} JSON values.");
            return Err(Error::new(ErrorCode::PayloadTooLarge, message));
        }
        parse(if bytes.is_empty() { b"{}" } else { &bytes }).map(Self)
    }
}

pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let mut parser = serde_json::Deserializer::from_slice(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
    let value = serde_path_to_error::deserialize(&mut parser).map_err(|error| invalid(error.to_string()))?;
    parser.end().map_err(|error| invalid(error.to_string()))?;
    Ok(value)
}

fn invalid(mut problem: String) -> Error {
    problem.truncate(problem.floor_char_boundary(MAX_PROBLEM_BYTES));
    Error::invalid(problem)
}
