//! What trusted server code may read.

use std::sync::Arc;

use super::Node;
use crate::{
    protocol::{ListQuery, Page, Result, Scope, ThreadSummary},
    store::ThreadFilter,
};

/// Reads one scope, whatever the app's `authorize` says.
#[derive(Clone)]
pub struct Admin {
    node: Arc<Node>,
    scope: Scope,
}

/// The threads of an admin's scope.
pub struct AdminThreads<'a>(&'a Admin);

/// Chooses threads for an admin.
#[derive(Clone, Debug, Default)]
pub struct AdminThreadQuery {
    /// What any list may ask.
    pub list: ListQuery,
    /// Only this agent's.
    pub agent: Option<String>,
    /// Also those that ordinary lists leave out.
    pub include_hidden: bool,
}

impl Admin {
    pub(super) fn new(node: Arc<Node>, scope: Scope) -> Self {
        Self { node, scope }
    }

    /// The scope's threads.
    pub fn threads(&self) -> AdminThreads<'_> {
        AdminThreads(self)
    }
}

impl AdminThreads<'_> {
    /// The latest changed come first.
    pub async fn list(&self, query: AdminThreadQuery) -> Result<Page<ThreadSummary>> {
        let filter = ThreadFilter { query: query.list, agent: query.agent, include_hidden: query.include_hidden };
        self.0.node.store.list_threads(&self.0.scope, &filter).await
    }
}
