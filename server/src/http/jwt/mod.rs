//! Bearer JWTs, checked against a secret or a provider's published keys.

mod key_set;

use std::{
    sync::Arc,
    time::{Duration, UNIX_EPOCH},
};

use jsonwebtoken::{Algorithm, DecodingKey, Validation};
use serde_json::Value;

use self::key_set::KeySet;
use super::{Auth, Session};
use crate::{
    outbound::Endpoint,
    protocol::{Error, Result},
};

/// The size of the hash, which RFC 7518 demands in section 3.2.
const MIN_SECRET_BYTES: usize = 32;

/// How tokens are checked. Each must have an `exp` that has not passed.
#[derive(Clone)]
#[must_use]
pub struct Jwt {
    keys: Keys,
    issuer: Option<String>,
    audience: Option<String>,
}

#[derive(Clone)]
enum Keys {
    Secret(DecodingKey),
    Published(Arc<KeySet>),
}

impl Jwt {
    /// Accepts tokens signed by HS256 with this secret, which must have at least 32 bytes.
    pub fn secret(secret: impl AsRef<[u8]>) -> Result<Self> {
        if secret.as_ref().len() < MIN_SECRET_BYTES {
            return Err(Error::invalid(format!(
                "The JWT secret is under {MIN_SECRET_BYTES} bytes, so anyone with a token could guess it and sign their \
                 own. Make one with: openssl rand -hex 32"
            )));
        }
        let key = DecodingKey::from_secret(secret.as_ref())?;
        Ok(Self { keys: Keys::Secret(key), issuer: None, audience: None })
    }

    /// Accepts tokens signed by a key of this JSON Web Key Set. A provider signs for many apps with the same keys, so
    /// the issuer and the audience are required.
    pub fn jwks(url: &str, issuer: impl Into<String>, audience: impl Into<String>) -> Result<Self> {
        let endpoint = Endpoint::new(url)?;
        if endpoint.url().scheme() != "https" && !endpoint.is_loopback() {
            return Err(Error::invalid("Keys fetched over plain HTTP can be replaced on the way. Use https://."));
        }
        let keys = Keys::Published(Arc::new(KeySet::new(endpoint)));
        Ok(Self { keys, issuer: Some(issuer.into()), audience: Some(audience.into()) })
    }

    /// Requires this `iss`.
    pub fn issuer(self, issuer: impl Into<String>) -> Self {
        Self { issuer: Some(issuer.into()), ..self }
    }

    /// Requires this among the `aud`.
    pub fn audience(self, audience: impl Into<String>) -> Self {
        Self { audience: Some(audience.into()), ..self }
    }

    /// The session of a token: its claims are the identity, and it ends at their `exp`.
    pub async fn verify(&self, token: &str) -> Result<Session> {
        let claims = match &self.keys {
            Keys::Secret(key) => self.claims(token, key, Algorithm::HS256)?,
            Keys::Published(set) => {
                let header = jsonwebtoken::decode_header(token).map_err(refuse)?;
                let keys = set.candidates(&header).await?;
                let attempts = keys.iter().map(|key| self.claims(token, key, header.alg));
                attempts.reduce(Result::or).unwrap_or_else(|| Err(refuse("no published key fits it")))?
            }
        };
        let lifetime = claims["exp"].as_f64().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Ok(Session { identity: claims, expires_at: lifetime.and_then(|it| UNIX_EPOCH.checked_add(it)) })
    }

    fn claims(&self, token: &str, key: &DecodingKey, algorithm: Algorithm) -> Result<Value> {
        let mut rules = Validation::new(algorithm);
        (rules.validate_nbf, rules.validate_aud) = (true, self.audience.is_some());
        if let Some(issuer) = &self.issuer {
            rules.set_issuer(&[issuer]);
            rules.required_spec_claims.insert("iss".to_owned());
        }
        if let Some(audience) = &self.audience {
            rules.set_audience(&[audience]);
            rules.required_spec_claims.insert("aud".to_owned());
        }
        let claims: Value = jsonwebtoken::decode(token, key, &rules).map_err(refuse)?.claims;
        // The leeway is for an `nbf` from a clock that runs ahead. A token gets none past its end.
        let has_ended = claims["exp"].as_f64().is_none_or(|end| end <= jsonwebtoken::get_current_timestamp() as f64);
        if has_ended { Err(refuse("it has expired")) } else { Ok(claims) }
    }
}

fn refuse(cause: impl std::fmt::Display) -> Error {
    Error::unauthorized().with_detail(cause)
}

impl Auth {
    /// Authenticates bearer JWTs. The claims are the identity, and a socket ends when its token does.
    pub fn jwt(jwt: Jwt) -> Self {
        let jwt = Arc::new(jwt);
        Self::new(move |credentials| {
            let jwt = jwt.clone();
            async move { jwt.verify(&credentials.token.ok_or_else(Error::unauthorized)?).await }
        })
    }
}
