//! Agents from `subthread.toml`.
//!
//! Each section has a file with its keys, as a struct, and the code that builds it. The JSON Schema is made from those
//! structs and files are checked against it, so a new field is all that a new key needs.

mod admin;
mod agents;
mod auth;
mod backend;
mod builder;
mod channels;
mod contract;
mod document;
mod environment;
mod hooks;
mod limits;
mod models;
mod problem;
mod remote;
mod schema;
mod shape;
mod slips;
mod tools;
mod traces;
mod values;

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

#[cfg(feature = "cli")]
pub(crate) use self::models::Provider;
pub use self::problem::{Problem, Problems};
pub use self::schema::json_schema;
use self::{
    builder::{Builder, Purpose},
    document::{Document, Key},
    values::Table,
};
use crate::{App, Auth, codegen::Contract};

/// Agents for `subthread serve`.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "subthread.toml")]
struct File {
    /// Pages that may call the server, such as "https://app.example.com". The server's own origin always may.
    #[serde(default)]
    allowed_origins: Vec<String>,
    /// Your backend's endpoint for the `hooks` that agents and roster entries list.
    hooks_url: Option<String>,
    /// The environment variable with the secret that signs calls to `hooks_url`. Only a loopback URL may omit it.
    hooks_secret_env: Option<String>,
    /// Models by name. An agent that names none uses `default`.
    #[serde(default)]
    models: Table<models::ModelKeys>,
    /// Bearer JWTs, whose claims are the identity. Without it only this machine is served.
    auth: Option<auth::AuthKeys>,
    /// Opens the admin API, which the console needs.
    admin: Option<admin::AdminKeys>,
    /// Deletes old records. By default nothing is ever deleted.
    #[serde(default)]
    retention: admin::RetentionKeys,
    /// Sends OpenTelemetry spans to a collector.
    traces: Option<traces::TraceKeys>,
    /// Replaces the default limits.
    #[serde(default)]
    limits: limits::LimitKeys,
    /// Agents, by their id in URLs and types.
    agents: Table<agents::AgentKeys>,
    /// Tools, by the name that the model sees.
    #[serde(default)]
    tools: Table<tools::ToolKeys>,
    /// Ways out for the results of background children, by the name that targets call them by.
    #[serde(default)]
    channels: Table<channels::ChannelKeys>,
}

/// A config file whose keys and values have the right shapes.
pub struct Config {
    document: Document,
    file: File,
}

/// What a config describes.
#[non_exhaustive]
pub struct Service {
    /// For [`Runtime::open`](crate::Runtime::open).
    pub app: App,
    /// For [`Runtime::router`](crate::Runtime::router).
    pub auth: Auth,
}

impl Config {
    /// Reads a file. Paths in it are relative to its folder, and a `.env` there adds to the environment.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Problems> {
        let document = Document::read(path.as_ref())?;
        Problems::check(shape::problems(&json_schema(), &document))?;
        let file = serde_path_to_error::deserialize(document.value()).map_err(|error| {
            let key = error.path().iter().fold(Key::default(), |key, part| key.join(part));
            document.problem(&key, format!("{}.", error.inner()))
        })?;
        Ok(Self { document, file })
    }

    /// The ids of the agents that take root threads. The first is the default.
    pub fn root_agents(&self) -> impl Iterator<Item = &str> {
        self.file.agents.keys().map(String::as_str).filter(|name| self.file.is_root(name))
    }

    /// Builds the app and its authenticator, or reports every mistake.
    pub async fn service(&self) -> Result<Service, Problems> {
        let mut builder = Builder::new(self, Purpose::Serve);
        let (app, auth) = (builder.app().await, builder.auth());
        let app = builder.administered(app);
        Ok(Service { app: builder.finish(builder.scoped(app))?, auth })
    }

    /// Builds the app for one trusted user in this process, in the scope `local`. `[auth]` is not read.
    pub async fn local_app(&self) -> Result<App, Problems> {
        let mut builder = Builder::new(self, Purpose::Serve);
        let app = builder.app().await;
        builder.finish(app)
    }

    /// The TypeScript contract: `App` for clients, and `Backend` for tools and hooks. It needs no secrets.
    pub async fn contract(&self) -> Result<Contract, Problems> {
        let mut builder = Builder::new(self, Purpose::Describe);
        let app = builder.app().await;
        let mut contract = builder.finish(app)?.contract().map_err(|error| self.document.refusal(&error))?;
        contract.source += &contract::backend(&self.file);
        Ok(contract)
    }
}
