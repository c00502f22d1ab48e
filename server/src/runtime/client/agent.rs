//! An agent's lists and commands.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;

use super::{Client, ThreadClient};
use crate::{
    agent::{AgentDef, CommandContext, CommandHost, Operation},
    protocol::{Error, ErrorCode, ListQuery, Page, Result, RunId, SendInput, ThreadId, ThreadSummary, TriggerInput},
    runtime::guard::guard_app_code,
    store::ThreadFilter,
};

/// One identity's access to one agent.
#[derive(Clone)]
pub struct AgentClient {
    pub(super) client: Client,
    pub(super) name: String,
}

impl AgentClient {
    /// One of its threads. The first send creates it.
    pub fn thread(&self, id: impl Into<ThreadId>) -> ThreadClient {
        ThreadClient { agent: self.clone(), id: id.into() }
    }

    /// Its visible threads that this identity may read, the latest changed first.
    pub async fn threads(&self, query: ListQuery) -> Result<Page<ThreadSummary>> {
        self.definition()?;
        let client = &self.client;
        client.authorize(Operation::List, None).await?;
        let filter = ThreadFilter { query, agent: Some(self.name.clone()) };
        let if_readable = |thread: ThreadSummary| async move {
            let is_readable = client.allows(Operation::Read, Some(&thread)).await?;
            Ok(is_readable.then_some(thread))
        };
        client.node.store.list_threads(&client.scope, &filter, if_readable).await
    }

    /// Calls a command.
    pub async fn command(&self, name: &str, input: impl Serialize) -> Result<Value> {
        self.run_command(name, serde_json::to_value(input)?, None).await
    }

    pub(crate) async fn run_command(&self, name: &str, input: Value, thread_id: Option<ThreadId>) -> Result<Value> {
        let unknown = || Error::new(ErrorCode::NotFound, "The agent has no such command.");
        let command = self.definition()?.commands.get(name).ok_or_else(unknown)?;
        let operation = Operation::Command(name.to_owned());
        match &thread_id {
            Some(id) => drop(self.thread(id).find(operation).await?),
            None => self.client.authorize(operation, None).await?,
        }
        self.check_identity()?;
        command.input.check(&input).map_err(|problem| Error::invalid(format!("input: {problem}")))?;
        let (identity, scope) = ((*self.client.identity).clone(), self.client.scope.clone());
        let context = CommandContext { identity, scope, thread_id, host: Arc::new(self.clone()) };
        guard_app_code(name, (command.handler)((input, context))).await.map_err(|error| match error.code {
            // That code says that nothing was done, so clients repeat the request.
            ErrorCode::Unavailable => {
                let message = format!("{name} was cut off. It may or may not have taken effect.");
                Error::new(ErrorCode::OutcomeUnknown, message).with_detail(error)
            }
            _ => error,
        })
    }

    pub(super) fn definition(&self) -> Result<&Arc<AgentDef>> {
        let node = &self.client.node;
        #[cfg(feature = "postgres")]
        if node.registry.agent(&self.name).is_err() && node.cluster.as_ref().is_some_and(|it| it.has_agent(&self.name))
        {
            return Err(Error::new(ErrorCode::Unavailable, "This server does not have the agent yet. Try again."));
        }
        Ok(node.registry.registered(&self.name)?.0)
    }

    pub(super) fn check_identity(&self) -> Result<()> {
        let refusal =
            |problem| Error::new(ErrorCode::Forbidden, "This identity cannot use the agent.").with_detail(problem);
        self.definition()?.identity.check(&self.client.identity).map_err(refusal)
    }
}

impl CommandHost for AgentClient {
    fn send(&self, thread: ThreadId, input: SendInput) -> BoxFuture<'_, Result<RunId>> {
        Box::pin(async move { Ok(self.thread(thread).send(input).await?.id().clone()) })
    }

    fn trigger(&self, thread: ThreadId, input: TriggerInput) -> BoxFuture<'_, Result<RunId>> {
        Box::pin(async move { Ok(self.thread(thread).trigger(input).await?.id().clone()) })
    }
}
