//! `[auth]` and `allowed_origins`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use super::{Builder, Key, values::Apply};
use crate::{App, Auth, Jwt};

#[derive(Deserialize, JsonSchema)]
pub(super) struct AuthKeys {
    /// The environment variable with the secret that signs tokens, by HS256.
    jwt_secret_env: Option<String>,
    /// Where the provider publishes the keys that sign tokens. It needs `issuer` and `audience`.
    jwks_url: Option<String>,
    /// The `iss` that tokens must have.
    issuer: Option<String>,
    /// An `aud` that tokens must have.
    audience: Option<String>,
    /// The claim that partitions threads, such as "org_id" or "org.id". The default, "sub", gives each user their own.
    scope_claim: Option<String>,
    /// The claim that names a user in `createdBy` and the audit record. The default is "sub".
    user_claim: Option<String>,
    /// The claim with the chat that a user writes from, such as "telegram:12345". A model addresses it as `origin`.
    origin_claim: Option<String>,
}

impl Builder<'_> {
    pub(super) fn auth(&mut self) -> Auth {
        let file = self.file;
        let jwt = file.auth.as_ref().and_then(|keys| self.jwt(keys));
        let origins = file.allowed_origins.iter().enumerate().filter_map(|(index, text)| self.origin(index, text));
        jwt.map_or_else(Auth::local, Auth::jwt).allowed_origins(origins)
    }

    /// Derives scopes and user names from the claims.
    pub(super) fn scoped(&self, app: App) -> App {
        let Some(keys) = &self.file.auth else { return app };
        let or_subject = |name: &Option<String>| name.clone().unwrap_or_else(|| "sub".to_owned());
        let (scope, user) = (or_subject(&keys.scope_claim), or_subject(&keys.user_claim));
        let user_or_scope = [user, scope.clone()];
        let app = app.apply(keys.origin_claim.clone(), |app, name| {
            app.delivery_origin(move |claims: Value| claim(&claims, &name)?.parse().ok())
        });
        app.scope_key(move |claims: Value| claim(&claims, &scope).unwrap_or_default()).user_key(move |claims: Value| {
            user_or_scope.iter().find_map(|name| claim(&claims, name)).unwrap_or_default()
        })
    }

    fn jwt(&mut self, keys: &AuthKeys) -> Option<Jwt> {
        let at = Key::new("auth");
        let mistake = match (&keys.jwt_secret_env, &keys.jwks_url, keys.issuer.as_ref().zip(keys.audience.as_ref())) {
            (Some(variable), None, _) => {
                let secret = self.exact_env(&at.join("jwt_secret_env"), variable)?;
                let jwt = self.accept(&at.join("jwt_secret_env"), Jwt::secret(secret))?;
                return Some(jwt.apply(keys.issuer.as_ref(), Jwt::issuer).apply(keys.audience.as_ref(), Jwt::audience));
            }
            (None, Some(url), Some((issuer, audience))) => {
                return self.accept(&at.join("jwks_url"), Jwt::jwks(url, issuer, audience));
            }
            (None, Some(_), None) => "Tokens for other apps would pass. Add both `issuer` and `audience`.",
            (None, None, _) => "Nothing checks tokens. Add `jwt_secret_env` or `jwks_url`.",
            (Some(_), Some(_), _) => "Tokens are checked in one way. Remove `jwt_secret_env` or `jwks_url`.",
        };
        self.report(&at, mistake);
        None
    }

    /// An origin as browsers write it.
    fn origin(&mut self, index: usize, text: &str) -> Option<String> {
        let url = Url::parse(text).ok().filter(|url| url.has_host() && url.path().len() <= 1 && !text.contains('*'));
        if url.is_none() {
            let mend = "Write its scheme and host, with no path or wildcard, such as \"https://app.example.com\"";
            self.report(&Key::new("allowed_origins").join(index), format!("This is not an origin. {mend}."));
        }
        url.map(|url| url[..url::Position::BeforePath].to_owned())
    }
}

/// Dots lead into nested claims, unless a claim has the whole name, as namespaced ones do.
pub(super) fn raw_claim<'a>(claims: &'a Value, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| name.split('.').try_fold(claims, |value, part| value.get(part)))
}

/// A claim as text.
fn claim(claims: &Value, name: &str) -> Option<String> {
    match raw_claim(claims, name)? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}
