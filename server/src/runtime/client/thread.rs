//! What a client may do to one thread.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::{AgentClient, RunHandle};
use crate::{
    agent::Operation,
    model::Attachment,
    protocol::{
        Error, ErrorCode, MessageId, Regenerate, Result, RunId, Scope, SendInput, Stop, Stopped, ThreadId, ThreadState,
        ThreadSummary, TriggerInput,
    },
    runtime::{Node, feed::Joining},
    tree::{Caller, Order, Reply, Request, Start, ThreadRecord, TreeKey},
};

const MAX_TITLE_CHARS: usize = 500;

/// One identity's access to one thread. Each write resolves once it is synced to disk.
#[derive(Clone)]
pub struct ThreadClient {
    pub(super) agent: AgentClient,
    pub(super) id: ThreadId,
}

impl ThreadClient {
    /// The thread's id.
    pub fn id(&self) -> &ThreadId {
        &self.id
    }

    /// Sends a user's message, and creates the thread if it is new.
    pub async fn send(&self, input: impl Into<SendInput>) -> Result<RunHandle> {
        let mut input = input.into();
        let thread = self.find(Operation::Send).await?;
        if input.files.is_empty() {
            check_text("text", &input.text)?;
        }
        input.message_id.iter().try_for_each(MessageId::check)?;
        let (agent, takes_roots) = self.node().registry.registered(&self.agent.name)?;
        if thread.is_none() && !takes_roots {
            let message = "This agent works only for a parent, so it takes no threads of its own.";
            return Err(Error::new(ErrorCode::ThreadDirectExecution, message));
        }
        let start = self.start(thread.as_ref(), input.client_data.take())?;
        let metadata = input.metadata.iter().try_for_each(|metadata| agent.metadata.check(metadata));
        metadata.map_err(|problem| Error::invalid(format!("metadata: {problem}")))?;
        self.node().check_files(&self.tree_key(thread.as_ref()), &mut input.files).await?;
        self.accepted(self.submit(thread.as_ref(), Order::Send { input, start, create: thread.is_none() }).await?)
    }

    /// Wakes the thread without a user's message.
    pub async fn trigger(&self, input: impl Into<TriggerInput>) -> Result<RunHandle> {
        let mut input = input.into();
        let thread = self.require(Operation::Trigger).await?;
        check_text("notification", &input.notification)?;
        input.message_id.iter().try_for_each(MessageId::check)?;
        let start = self.restart(&thread, input.client_data.take()).await?;
        self.accepted(self.submit(Some(&thread), Order::Trigger { input, start }).await?)
    }

    /// Replaces the answer to the last user's message, and stops what that answer started.
    pub async fn regenerate(&self, input: Regenerate) -> Result<RunHandle> {
        let thread = self.require(Operation::Regenerate).await?;
        let start = self.restart(&thread, input.client_data).await?;
        self.accepted(self.submit(Some(&thread), Order::Regenerate { start }).await?)
    }

    /// Cancels work. Partial text is kept.
    pub async fn stop(&self, stop: Stop) -> Result<Stopped> {
        let thread = self.require(Operation::Stop).await?;
        if let Some(run) = &stop.run_id {
            self.check_reaches(run).await?;
        }
        match self.submit(Some(&thread), Order::Stop(stop)).await? {
            Reply::Stopped(cancelled) => Ok(Stopped { cancelled }),
            other => Err(other.unexpected()),
        }
    }

    /// Gives the thread a new title.
    pub async fn rename(&self, title: impl Into<String>) -> Result<ThreadSummary> {
        let (thread, title) = (self.require(Operation::Rename).await?, title.into());
        check_text("title", &title)?;
        if title.chars().nth(MAX_TITLE_CHARS).is_some() {
            return Err(Error::invalid(format!("title: must be at most {MAX_TITLE_CHARS} characters.")));
        }
        match self.submit(Some(&thread), Order::Rename { title }).await? {
            Reply::Renamed(summary) => Ok(*summary),
            other => Err(other.unexpected()),
        }
    }

    /// Stops a root thread and deletes it with all its descendants. The audit record stays.
    pub async fn delete(&self) -> Result<()> {
        let thread = self.require(Operation::Delete).await?;
        self.submit(Some(&thread), Order::Delete).await.map(drop)
    }

    /// Calls one of the agent's commands on this thread.
    pub async fn command(&self, name: &str, input: impl Serialize) -> Result<Value> {
        self.agent.run_command(name, serde_json::to_value(input)?, Some(self.id.clone())).await
    }

    /// The thread with its latest messages, including any that is still being written.
    pub async fn state(&self) -> Result<ThreadState> {
        loop {
            let joining = self.join(false).await?;
            if joining.state.thread.is_none() {
                return Err(Error::thread_not_found());
            }
            if let Some(state) = joining.into_state() {
                return Ok(state);
            }
        }
    }

    /// The page of messages before a position.
    pub async fn state_before(&self, before: i64) -> Result<ThreadState> {
        self.check_address()?;
        let state = self.node().store.state(self.scope(), &self.id, Some(before)).await?;
        self.admit(Operation::Read, state.thread.as_ref()).await?;
        if state.thread.is_some() { Ok(state) } else { Err(Error::thread_not_found()) }
    }

    /// The content of a file on one of its messages, by [`FilePart::id`](crate::FilePart::id).
    pub async fn file(&self, id: &str) -> Result<Attachment> {
        let thread = self.require(Operation::Read).await?;
        let (media_type, bytes) = self.node().store.file(&self.tree_key(Some(&thread)), id).await?;
        Ok(Attachment { media_type, filename: None, bytes: bytes.into() })
    }

    /// One of the thread's runs.
    pub fn run(&self, id: impl Into<RunId>) -> RunHandle {
        RunHandle { thread: self.clone(), id: id.into() }
    }

    pub(super) fn node(&self) -> &Arc<Node> {
        &self.agent.client.node
    }

    pub(super) fn scope(&self) -> &Scope {
        &self.agent.client.scope
    }

    fn check_address(&self) -> Result<()> {
        self.agent.definition().and(self.id.check())
    }

    /// Scope authorizes; the recorded agent owns.
    async fn admit(&self, operation: Operation, thread: Option<&ThreadSummary>) -> Result<()> {
        self.agent.client.authorize(operation, thread).await?;
        match thread {
            Some(thread) if thread.agent != self.agent.name => Err(Error::agent_mismatch(&self.agent.name)),
            _ => Ok(()),
        }
    }

    pub(super) async fn find(&self, operation: Operation) -> Result<Option<ThreadRecord>> {
        self.check_address()?;
        let thread = self.node().store.thread(self.scope(), &self.id).await?;
        self.admit(operation, thread.as_ref().map(|thread| &thread.summary)).await?;
        Ok(thread)
    }

    pub(super) async fn require(&self, operation: Operation) -> Result<ThreadRecord> {
        self.find(operation).await?.ok_or_else(Error::thread_not_found)
    }

    pub(super) async fn join(&self, to_watch: bool) -> Result<Joining> {
        self.check_address()?;
        let (node, scope) = (self.node(), self.scope());
        let feed = if to_watch { node.follow(scope, &self.id).await? } else { node.feeds.open(scope, &self.id) };
        let joining = node.join(feed).await?;
        self.admit(Operation::Read, joining.state.thread.as_ref()).await?;
        Ok(joining)
    }

    fn tree_key(&self, thread: Option<&ThreadRecord>) -> TreeKey {
        TreeKey { scope: self.scope().clone(), root: thread.map_or(&self.id, ThreadRecord::root).clone() }
    }

    pub(super) async fn submit(&self, thread: Option<&ThreadRecord>, order: Order) -> Result<Reply> {
        let key = self.tree_key(thread);
        let user = Some(self.agent.client.user.to_string());
        self.node()
            .submit(key, Request { thread_id: self.id.clone(), agent: self.agent.name.clone(), user, order })
            .await
    }

    fn accepted(&self, reply: Reply) -> Result<RunHandle> {
        if let Reply::Accepted(run) = reply { Ok(self.run(run)) } else { Err(reply.unexpected()) }
    }

    fn start(&self, thread: Option<&ThreadRecord>, client_data: Option<Value>) -> Result<Start> {
        if thread.and_then(|thread| thread.lineage.as_ref()).is_some_and(|lineage| lineage.mapped) {
            return Err(Error::direct_execution());
        }
        self.agent.check_identity()?;
        let (agent, client_data) = (self.agent.definition()?, client_data.unwrap_or_default());
        agent.client_data.check(&client_data).map_err(|problem| Error::invalid(format!("clientData: {problem}")))?;
        Ok(Start {
            caller: Arc::new(Caller {
                identity: (*self.agent.client.identity).clone(),
                client_data,
                user: Some(self.agent.client.user.to_string()),
                origin: self.agent.client.origin.clone(),
            }),
            limits: self.node().registry.app.limits.narrowed(&agent.limits),
            ceiling: agent.ceiling.clone(),
        })
    }

    /// A start without a message, whose clientData defaults to that of the last user's message.
    async fn restart(&self, thread: &ThreadRecord, mut client_data: Option<Value>) -> Result<Start> {
        let store = &self.node().store;
        if let (None, Some(position)) = (&client_data, thread.last_prompt)
            && let Some(prompt) = store.message_at(self.scope(), &self.id, position).await?
            && let Some(run) = store.run(self.scope(), &prompt.message.run_id).await?
        {
            client_data = Some(run.caller.client_data.clone());
        }
        self.start(Some(thread), client_data)
    }

    async fn check_reaches(&self, run: &RunId) -> Result<()> {
        let store = &self.node().store;
        let run = store.run(self.scope(), run).await?.ok_or_else(Error::run_not_found)?;
        let thread = store.thread(self.scope(), &run.thread_id).await?;
        thread.filter(|thread| thread.is_within(&self.id)).map(drop).ok_or_else(Error::run_not_found)
    }
}

fn check_text(field: &str, text: &str) -> Result<()> {
    if text.trim().is_empty() { Err(Error::invalid(format!("{field}: must not be empty."))) } else { Ok(()) }
}
