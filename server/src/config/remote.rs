//! `[agents.NAME.remote]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Builder, Key,
    values::{Apply, Table},
};
use crate::{Agent, define_remote_agent, model::AgUi};

#[derive(Deserialize, JsonSchema)]
pub(super) struct RemoteKeys {
    /// Where a run is posted.
    url: String,
    /// The environment variable that holds its bearer token.
    token_env: Option<String>,
    /// Headers to add to every request.
    #[serde(default)]
    headers: Table<String>,
    /// Headers whose values are in these environment variables.
    #[serde(default)]
    headers_env: Table<String>,
}

impl Builder<'_> {
    pub(super) fn remote_agent(&mut self, at: &Key, name: &str, keys: &RemoteKeys) -> Agent {
        let at = at.join("remote");
        let token = keys.token_env.as_ref().and_then(|variable| self.env(&at.join("token_env"), variable));
        let headers = self.with_env(&at.join("headers_env"), &keys.headers, &keys.headers_env);
        let endpoint = AgUi::new(&keys.url).apply(token, AgUi::token);
        define_remote_agent(name, headers.into_iter().fold(endpoint, |it, (name, value)| it.header(name, value)))
    }
}
