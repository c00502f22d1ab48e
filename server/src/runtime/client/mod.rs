//! The in-process client. Every other interface calls it, so access and validation are decided here alone.

mod actions;
mod agent;
mod run;
mod thread;
mod watch;

use std::sync::Arc;

use serde_json::Value;

pub use agent::AgentClient;
pub use run::RunHandle;
pub use thread::ThreadClient;
pub use watch::Watch;
pub(crate) use watch::Watches;

use super::{Node, guard::guard};
use crate::{
    agent::Operation,
    protocol::{Error, ErrorCode, Result, Scope, Target, ThreadId, ThreadSummary, check_key},
};

/// The scope of an app without identities.
const LOCAL: &str = "local";

/// One identity's access to a runtime.
#[derive(Clone)]
pub struct Client {
    pub(super) node: Arc<Node>,
    pub(super) identity: Arc<Value>,
    scope: Scope,
    pub(super) user: Arc<str>,
    /// It acts for an admin, whom the app's `authorize` does not bind.
    trusted: bool,
    origin: Option<Target>,
}

impl Client {
    pub(super) fn new(node: Arc<Node>, identity: Value) -> Result<Self> {
        let app = &node.registry.app;
        let scope = match &app.scope_key {
            Some(key) => key(&identity)?,
            None if identity.is_null() => LOCAL.to_owned(),
            None => {
                return Err(Error::private(
                    "clients have identities, so the app needs `.scope_key(...)` to keep them apart",
                ));
            }
        };
        let user = app.user_key.as_ref().map_or_else(|| Ok(scope.clone()), |key| key(&identity))?;
        check_key("scope", &scope)
            .and(check_key("user", &user))
            .map_err(|error| Error { code: ErrorCode::Forbidden, ..error })?;
        let origin = app.origin.as_ref().map_or(Ok(None), |origin| origin(&identity))?;
        Ok(Self { node, identity: Arc::new(identity), scope: scope.into(), user: user.into(), trusted: false, origin })
    }

    pub(super) fn trusted_in(&self, scope: Scope) -> Self {
        Self { scope, trusted: true, ..self.clone() }
    }

    /// Names the chat that this client's messages come from, which a model addresses as `origin`.
    #[must_use]
    pub fn with_origin(self, origin: Target) -> Self {
        Self { origin: Some(origin), ..self }
    }

    /// The partition that it reads and writes.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// One of the app's agents. An unknown name fails when it is used.
    pub fn agent(&self, name: impl Into<String>) -> AgentClient {
        AgentClient { client: self.clone(), name: name.into() }
    }

    /// A thread of the app's first agent.
    pub fn thread(&self, id: impl Into<ThreadId>) -> ThreadClient {
        let first = self.node.registry.app.agents.iter().find(|(_, takes_roots)| *takes_roots);
        self.agent(first.map(|(agent, _)| agent.name.as_str()).unwrap_or_default()).thread(id)
    }

    async fn allows(&self, operation: Operation, thread: Option<&ThreadSummary>) -> Result<bool> {
        match self.node.registry.app.authorize.as_ref().filter(|_| !self.trusted) {
            Some(allow) => guard(allow(((*self.identity).clone(), operation, thread.cloned()))).await,
            None => Ok(true),
        }
    }

    async fn authorize(&self, operation: Operation, thread: Option<&ThreadSummary>) -> Result<()> {
        let allowed = self.allows(operation, thread).await?;
        if allowed { Ok(()) } else { Err(Error::new(ErrorCode::Forbidden, "You may not do this.")) }
    }
}
