use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Callback, CommandHost, DataType, Shape, context::read};
use crate::protocol::{Result, RunId, Scope, SendInput, ThreadId, TriggerInput};

#[derive(Clone)]
pub(crate) struct CommandDef {
    pub(crate) input: DataType,
    pub(crate) output: Shape,
    pub(crate) handler: Callback<(Value, CommandContext), Value>,
}

/// A command's second argument.
#[derive(Clone)]
pub struct CommandContext<Identity = Value> {
    /// Who called it.
    pub identity: Identity,
    /// The tenant.
    pub scope: Scope,
    /// The thread that it was called on, which the caller was authorized for. It need not exist yet.
    pub thread_id: Option<ThreadId>,
    pub(crate) host: Arc<dyn CommandHost>,
}

impl CommandContext {
    pub(super) fn typed<I: DeserializeOwned>(self) -> Result<CommandContext<I>> {
        let Self { identity, scope, thread_id, host } = self;
        Ok(CommandContext { identity: read("identity", &identity)?, scope, thread_id, host })
    }
}

impl<I> CommandContext<I> {
    /// Sends to a thread of this agent, as the caller.
    pub async fn send(&self, thread: impl Into<ThreadId>, input: impl Into<SendInput>) -> Result<RunId> {
        self.host.send(thread.into(), input.into()).await
    }

    /// Triggers a thread of this agent, as the caller.
    pub async fn trigger(&self, thread: impl Into<ThreadId>, input: impl Into<TriggerInput>) -> Result<RunId> {
        self.host.trigger(thread.into(), input.into()).await
    }
}
