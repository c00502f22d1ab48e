//! An app: the agents that clients may address, and who may do what.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{Agent, AgentDef, Callback, Channel, callback, data_type::decode};
use crate::{
    protocol::{Error, ErrorCode, Result, Run, RunId, Scope, Target, ThreadId, ThreadSummary},
    tree::Limits,
};

type KeyOf = Arc<dyn Fn(&Value) -> Result<String> + Send + Sync>;
type Authorize = Callback<(Value, Operation, Option<ThreadSummary>), bool>;
type OriginOf = Arc<dyn Fn(&Value) -> Result<Option<Target>> + Send + Sync>;

/// The agents that a runtime serves.
#[derive(Clone, Default)]
#[must_use]
pub struct App {
    /// Each with whether it takes root threads.
    pub(crate) agents: Vec<(Arc<AgentDef>, bool)>,
    pub(crate) limits: Limits,
    pub(crate) channels: IndexMap<String, Arc<dyn Channel>>,
    pub(crate) origin: Option<OriginOf>,
    pub(crate) scope_key: Option<KeyOf>,
    pub(crate) user_key: Option<KeyOf>,
    pub(crate) authorize: Option<Authorize>,
    pub(crate) admins: Option<Callback<Value, Option<super::AdminGrant>>>,
    pub(crate) retention: super::Retention,
    pub(crate) observers: Vec<Arc<dyn crate::telemetry::Observer>>,
    pub(crate) on_run_settled: Vec<Callback<RunSettled, ()>>,
}

/// What a client asks to do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operation {
    /// List threads. Each one listed must also pass [`Operation::Read`].
    List,
    /// Read or watch a thread.
    Read,
    /// Send to a thread, or create it.
    Send,
    /// Trigger a thread.
    Trigger,
    /// Stop a thread.
    Stop,
    /// Regenerate a thread's last answer.
    Regenerate,
    /// Answer or claim an action of a thread or of its descendants.
    Answer,
    /// Rename a thread.
    Rename,
    /// Delete a thread and its descendants.
    Delete,
    /// Call the command with this name.
    Command(String),
}

/// A run has completed, failed or been cancelled, and that is stored.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunSettled {
    /// The tenant.
    pub scope: Scope,
    /// The run's agent.
    pub agent: String,
    /// The run's thread.
    pub thread_id: ThreadId,
    /// The run that delegated it, if one did.
    pub parent_run_id: Option<RunId>,
    /// The run.
    pub run: Run,
    /// Why it did not complete, with the internal text.
    pub error: Option<Error>,
}

impl App {
    /// An app with no agents.
    pub fn new() -> Self {
        Self::default()
    }

    /// Registers an agent that clients may start threads with. The first is the default.
    pub fn agent<I, D, M, C>(mut self, agent: Agent<I, D, M, C>) -> Self {
        self.agents.push((agent.def, true));
        self
    }

    /// Registers an agent that takes no root threads, so that clients can read the threads delegated to it.
    pub fn child_agent<I, D, M, C>(mut self, agent: Agent<I, D, M, C>) -> Self {
        self.agents.push((agent.def, false));
        self
    }

    /// Replaces the default limits.
    pub fn limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Adds a way out for the results of background children, under the name that targets call it by.
    pub fn channel(mut self, name: impl Into<String>, channel: impl Channel) -> Self {
        self.channels.insert(name.into(), Arc::new(channel));
        self
    }

    /// Derives the chat that an identity writes from, which a model addresses as `origin`.
    pub fn delivery_origin<T: DeserializeOwned>(
        mut self,
        origin: impl Fn(T) -> Option<Target> + Send + Sync + 'static,
    ) -> Self {
        self.origin = Some(Arc::new(move |identity| read_identity(identity).map(&origin)));
        self
    }

    /// Derives an identity's scope. All who share a scope share its threads, unless [`App::authorize`] narrows that.
    ///
    /// An app whose clients have identities must set it. With no identity the scope is `local`.
    pub fn scope_key<T: DeserializeOwned>(mut self, key: impl Fn(T) -> String + Send + Sync + 'static) -> Self {
        self.scope_key = Some(Arc::new(move |identity| read_identity(identity).map(&key)));
        self
    }

    /// Derives the name that `createdBy` and the audit record use for an identity. The default is its scope.
    pub fn user_key<T: DeserializeOwned>(mut self, key: impl Fn(T) -> String + Send + Sync + 'static) -> Self {
        self.user_key = Some(Arc::new(move |identity| read_identity(identity).map(&key)));
        self
    }

    /// Narrows what an identity may do within its scope. There is no thread for a list, or when it does not exist yet.
    pub fn authorize<T, Fut>(
        mut self,
        allow: impl Fn(T, Operation, Option<ThreadSummary>) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        T: DeserializeOwned + 'static,
        Fut: Future<Output = Result<bool>> + Send,
    {
        let decode = |(identity, operation, thread)| Ok((read_identity(&identity)?, operation, thread));
        self.authorize =
            Some(callback(decode, move |(identity, operation, thread)| allow(identity, operation, thread)));
        self
    }

    /// Sends a span for each run, model request and tool call.
    #[cfg(feature = "otel")]
    pub fn traces(mut self, traces: crate::telemetry::Traces) -> Self {
        self.observers.push(Arc::new(traces));
        self
    }

    /// Counts runs, model requests, tokens and tool calls.
    #[cfg(feature = "prometheus")]
    pub fn metrics(mut self, metrics: &crate::telemetry::Metrics) -> Self {
        self.observers.push(Arc::new(metrics.clone()));
        self
    }

    /// Is told of every run that settles. It is for metrics and logs: a crash can lose a call.
    pub fn on_run_settled<Fut>(mut self, listener: impl Fn(RunSettled) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<()>> + Send,
    {
        self.on_run_settled.push(callback(Ok, listener));
        self
    }
}

pub(super) fn read_identity<T: DeserializeOwned>(identity: &Value) -> Result<T> {
    decode(identity)
        .map_err(|problem| Error::new(ErrorCode::Forbidden, "This identity cannot use the app.").with_detail(problem))
}
