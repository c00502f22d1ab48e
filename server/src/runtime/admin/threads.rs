//! What an admin may do with threads and their trees.

use super::Admin;
use crate::{
    protocol::{
        AdminMessage, AdminThreadQuery, AdminTree, AuditEvent, Error, Page, PageQuery, Result, Stop, Stopped, ThreadId,
        ThreadSummary,
    },
    tree::{Order, Reply, Request, TreeKey},
};

/// The threads of an admin's scope.
#[derive(Clone, Copy)]
pub struct AdminThreads<'a>(pub(super) &'a Admin);

impl AdminThreads<'_> {
    /// The newest come first.
    pub async fn list(self, query: AdminThreadQuery) -> Result<Page<ThreadSummary>> {
        self.0.store.all_threads(&self.0.scope, &query).await
    }

    /// One thread.
    pub async fn get(self, id: impl Into<ThreadId>) -> Result<ThreadSummary> {
        Ok(self.0.thread(&id.into()).await?.summary)
    }

    /// The whole tree that holds a thread.
    pub async fn tree(self, id: impl Into<ThreadId>) -> Result<AdminTree> {
        let thread = self.0.thread(&id.into()).await?;
        let tree = self.0.store.whole_tree(&self.0.key(thread.root())).await?;
        if tree.threads.is_empty() { Err(Error::thread_not_found()) } else { Ok(tree) }
    }

    /// A thread's transcript, oldest first, with its hidden triggers and replaced answers.
    pub async fn messages(self, id: impl Into<ThreadId>, page: PageQuery) -> Result<Page<AdminMessage>> {
        let thread = self.0.thread(&id.into()).await?;
        self.0.store.all_messages(&self.0.key(thread.root()), thread.id(), &page).await
    }

    /// The audit record of the tree that holds a thread, oldest first. A deleted tree's is found by its root's id.
    pub async fn events(self, id: impl Into<ThreadId>, page: PageQuery) -> Result<Page<AuditEvent>> {
        let root = self.recorded_root(id.into()).await?;
        self.0.store.events(&self.0.scope, &root, &page).await
    }

    /// Cancels all the work of a thread and its descendants, background children too.
    pub async fn stop(self, id: impl Into<ThreadId>) -> Result<Stopped> {
        match self.order(id.into(), Order::Stop(Stop { tree: Some(true), run_id: None })).await? {
            Reply::Stopped(cancelled) => Ok(Stopped { cancelled }),
            other => Err(other.unexpected()),
        }
    }

    /// Stops a root thread and deletes it with all its descendants. The audit record stays.
    pub async fn delete(self, id: impl Into<ThreadId>) -> Result<()> {
        self.order(id.into(), Order::Delete).await.map(drop)
    }

    /// It needs no definition of the thread's agent, so it reaches the threads of one that the app has dropped.
    async fn order(self, thread_id: ThreadId, order: Order) -> Result<Reply> {
        let (client, thread) = (self.0.client()?, self.0.thread(&thread_id).await?);
        let key: TreeKey = self.0.key(thread.root());
        let user = Some(client.user.to_string());
        client.node.submit(key, Request { thread_id, agent: thread.summary.agent, user, order }).await
    }

    /// The root of a thread, or the id itself if a deleted tree's record is under it.
    pub(super) async fn recorded_root(self, id: ThreadId) -> Result<ThreadId> {
        id.check()?;
        let Admin { store, scope, .. } = self.0;
        if let Some(thread) = store.thread(scope, &id).await? {
            return Ok(thread.root().clone());
        }
        let first = store.events(scope, &id, &PageQuery { cursor: None, limit: Some(1) }).await?;
        if first.items.is_empty() { Err(Error::thread_not_found()) } else { Ok(id) }
    }
}
