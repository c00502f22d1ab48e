//! The one admin API. HTTP and the command call it.

mod access;
mod export;
mod removal;
mod threads;

pub(crate) use access::Granted;
pub(super) use removal::keep_retention;
pub use threads::AdminThreads;

use super::{Client, Deliveries};
use crate::{
    protocol::{
        Action, ActionId, AdminRun, AdminRunQuery, Answer, Delivery, DeliveryQuery, Error, ErrorCode, Page, PageQuery,
        Result, Scope, ThreadId, UsageQuery, UsageReport, check_key,
    },
    store::Store,
    tree::{ThreadRecord, TreeKey},
};

/// Reads and manages one scope, whatever the app's `authorize` says.
#[derive(Clone)]
pub struct Admin {
    store: Store,
    scope: Scope,
    /// Whom changes are made as. There is none for an admin who may only read.
    client: Option<Client>,
}

impl Admin {
    pub(super) fn new(client: Client) -> Self {
        Self { store: client.node.store.clone(), scope: client.scope().clone(), client: Some(client) }
    }

    /// Opens a database only to read it. It needs no agent definitions, and is safe beside a live server.
    pub async fn open(database: &str, scope: impl Into<Scope>) -> Result<Self> {
        let scope = scope.into();
        Self { store: Store::open_read_only(database).await?, scope: scope.clone(), client: None }.in_scope(scope)
    }

    /// The scope that it is bound to.
    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    /// The same admin, bound to another scope.
    pub fn in_scope(self, scope: impl Into<Scope>) -> Result<Self> {
        let scope = scope.into();
        check_key("scope", &scope)?;
        Ok(Self { scope, ..self })
    }

    /// The database's scopes that have threads, in order.
    pub async fn scopes(&self, page: PageQuery) -> Result<Page<Scope>> {
        self.store.scopes(&page).await
    }

    /// The scope's threads and trees.
    pub fn threads(&self) -> AdminThreads<'_> {
        AdminThreads(self)
    }

    /// The newest come first.
    pub async fn runs(&self, query: AdminRunQuery) -> Result<Page<AdminRun>> {
        self.store.all_runs(&self.scope, &query).await
    }

    /// Sums tokens and cost. Deleted trees still count, until their audit record goes.
    pub async fn usage(&self, query: UsageQuery) -> Result<UsageReport> {
        self.store.usage(&self.scope, &query).await
    }

    /// The calls that wait for a person or a browser, the longest waiting first.
    pub async fn actions(&self, page: PageQuery) -> Result<Page<Action>> {
        self.store.waiting_actions(&self.scope, &page).await
    }

    /// Answers a waiting call. It then runs under its own identity, and the audit record names the admin.
    pub async fn answer(&self, action_id: impl Into<ActionId>, answer: Answer) -> Result<()> {
        let (client, id) = (self.client()?, action_id.into());
        let missing = || Error::new(ErrorCode::ActionNotFound, "There is no such action.");
        let action = self.store.action(&self.scope, &id).await?.ok_or_else(missing)?;
        let root = self.thread(action.ancestors.first().unwrap_or(&action.action.thread_id)).await?;
        client.agent(&root.summary.agent).thread(root.id()).answer(id, answer).await
    }

    /// The scope's deliveries, newest first, whatever scope the query names.
    pub async fn deliveries(&self, query: DeliveryQuery) -> Result<Page<Delivery>> {
        self.store.list_deliveries(&DeliveryQuery { scope: Some(self.scope.clone()), ..query }).await
    }

    /// Gives a parked delivery a new round of attempts, under the same id. Any other is returned as it stands.
    pub async fn retry_delivery(&self, id: &str) -> Result<Delivery> {
        let client = self.client()?;
        Deliveries { node: client.node }.retry(&self.scope, id, Some(client.user.to_string())).await
    }

    fn client(&self) -> Result<Client> {
        let client =
            self.client.as_ref().ok_or_else(|| Error::new(ErrorCode::Forbidden, "This admin may only read."))?;
        Ok(client.trusted_in(self.scope.clone()))
    }

    async fn thread(&self, id: &ThreadId) -> Result<ThreadRecord> {
        id.check()?;
        self.store.thread(&self.scope, id).await?.ok_or_else(Error::thread_not_found)
    }

    fn key(&self, root: &ThreadId) -> TreeKey {
        TreeKey { scope: self.scope.clone(), root: root.clone() }
    }
}
