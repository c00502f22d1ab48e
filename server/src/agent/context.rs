//! What a user's code is told of the run and the call that it serves.

use std::{any::Any, marker::PhantomData, path::Path, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Agents, Host, data_type::decode};
use crate::{
    model::Attachment,
    protocol::{Error, FilePart, Result, RunId, Scope, Target, ThreadId},
    tree::{PermissionMode, RunFacts},
};

pub(crate) type AnyContext = Arc<dyn Any + Send + Sync>;

/// A run, before its agent's types are applied.
#[derive(Clone)]
pub(crate) struct RunEnv {
    pub(crate) scope: Scope,
    pub(crate) facts: RunFacts,
    pub(crate) context: AnyContext,
}

/// The run that instructions, a hook or a runtime context are for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunContext<Identity = Value, ClientData = Value, Context = ()> {
    /// Who the run works for, from the app's authenticator or a parent's mapper.
    pub identity: Identity,
    /// What the client sent with its message. It is untrusted.
    pub client_data: ClientData,
    /// What [`Agent::runtime_context`](super::Agent::runtime_context) built.
    pub context: Arc<Context>,
    /// The tenant.
    pub scope: Scope,
    /// The agent's name.
    pub agent: String,
    /// The thread.
    pub thread_id: ThreadId,
    /// The run.
    pub run_id: RunId,
}

impl RunEnv {
    /// With no runtime context.
    pub(crate) fn bare(scope: Scope, facts: RunFacts) -> Self {
        Self { scope, facts, context: Arc::new(()) }
    }

    pub(crate) fn typed<I: DeserializeOwned, D: DeserializeOwned, C: Send + Sync + 'static>(
        self,
    ) -> Result<RunContext<I, D, C>> {
        Ok(RunContext {
            identity: read("identity", &self.facts.caller.identity)?,
            client_data: read("clientData", &self.facts.caller.client_data)?,
            context: downcast(self.context)?,
            scope: self.scope,
            agent: self.facts.agent,
            thread_id: self.facts.thread_id,
            run_id: self.facts.run_id,
        })
    }
}

pub(super) fn read<T: DeserializeOwned>(what: &str, value: &Value) -> Result<T> {
    decode(value).map_err(|problem| Error::private(format!("the {what} does not fit its type: {problem}")))
}

/// Code that was added before the agent had a runtime context asks for `()`.
pub(crate) fn downcast<C: Send + Sync + 'static>(context: AnyContext) -> Result<Arc<C>> {
    context.downcast().or_else(|_| (Arc::new(()) as AnyContext).downcast()).map_err(|_| {
        Error::private(format!("the runtime context is not a {}; set it only once", std::any::type_name::<C>()))
    })
}

/// A call, before its tool's types are applied.
#[derive(Clone)]
pub(crate) struct CallEnv {
    /// Its context is the tool's, after `map_context`.
    pub(crate) run: RunEnv,
    pub(crate) call_id: String,
    pub(crate) tool: String,
    pub(crate) signal: CancellationToken,
    pub(crate) host: Arc<dyn Host>,
}

/// A tool's second argument. `Context` comes from [`Tool::map_context`](super::Tool::map_context), and `Data` is the
/// type of its progress.
pub struct ToolContext<Context = (), Data = ()> {
    env: Arc<CallEnv>,
    context: Arc<Context>,
    data: PhantomData<fn(Data)>,
}

impl<C, D> Clone for ToolContext<C, D> {
    fn clone(&self) -> Self {
        Self { env: self.env.clone(), context: self.context.clone(), data: PhantomData }
    }
}

impl<C: Send + Sync + 'static, D: Serialize> ToolContext<C, D> {
    pub(super) fn new(env: CallEnv) -> Result<Self> {
        Ok(Self { context: downcast(env.run.context.clone())?, env: Arc::new(env), data: PhantomData })
    }

    /// What the agent mapped from its runtime context.
    pub fn context(&self) -> &Arc<C> {
        &self.context
    }

    /// Stores progress as the tool part's `data`, replacing the last.
    pub fn progress(&self, data: D) {
        match serde_json::to_value(data) {
            Ok(data) => self.env.host.progress(data),
            Err(error) => tracing::error!(tool = self.env.tool, %error, "progress is not JSON"),
        }
    }

    /// Runs other agents as children of this call.
    pub fn agents(&self) -> Agents {
        Agents::new(self.env.host.clone())
    }

    /// The files on this thread's messages, oldest first. They can be put on a child's task as they are.
    pub async fn files(&self) -> Result<Vec<FilePart>> {
        self.env.host.files().await
    }

    /// The content of one of [`Self::files`].
    pub async fn read_file(&self, file: &FilePart) -> Result<Attachment> {
        self.env.host.read_file(file).await
    }

    /// Fires when the call is stopped. The tool is polled once more and then dropped, so hand this to work that it spawns.
    pub fn signal(&self) -> &CancellationToken {
        &self.env.signal
    }

    /// Who the run works for.
    pub fn identity<T: DeserializeOwned>(&self) -> Result<T> {
        read("identity", &self.env.run.facts.caller.identity)
    }

    /// What the client sent with its message. It is untrusted.
    pub fn client_data<T: DeserializeOwned>(&self) -> Result<T> {
        read("clientData", &self.env.run.facts.caller.client_data)
    }

    /// The tenant.
    pub fn scope(&self) -> &Scope {
        &self.env.run.scope
    }

    /// The chat that the user wrote from, if trusted server code named one.
    pub fn origin(&self) -> Option<&Target> {
        self.env.run.facts.caller.origin.as_ref()
    }

    /// The name of the agent that called.
    pub fn agent(&self) -> &str {
        &self.env.run.facts.agent
    }

    /// The thread.
    pub fn thread_id(&self) -> &ThreadId {
        &self.env.run.facts.thread_id
    }

    /// The run.
    pub fn run_id(&self) -> &RunId {
        &self.env.run.facts.run_id
    }

    /// The call's id. It is the same if the call is replayed, so it serves as an idempotency key.
    pub fn tool_call_id(&self) -> &str {
        &self.env.call_id
    }

    /// The name under which the agent has this tool.
    pub fn tool_name(&self) -> &str {
        &self.env.tool
    }

    /// The narrowest mode of this run and its ancestors.
    pub fn permission_mode(&self) -> PermissionMode {
        self.env.run.facts.terms.ceiling.mode()
    }

    /// The narrowest working directory of this run and its ancestors. Keeping to it is up to the tool.
    pub fn working_directory(&self) -> Option<&Path> {
        self.env.run.facts.terms.ceiling.directory.as_deref()
    }
}
