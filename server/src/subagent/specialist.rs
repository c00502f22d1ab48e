//! One entry of a roster: a child, and how a call becomes its task.

use std::{marker::PhantomData, sync::Arc};

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;

use super::{Background, Choices, bounds_methods, roster::Bounds};
use crate::{
    Agent, CancellationToken, Delegation, FilePart, JsonObject, PermissionMode, Result, RunId, Scope, ThreadId,
    Visibility, delegate,
};

/// What a mapper is told.
#[derive(Debug)]
#[non_exhaustive]
pub struct SubagentCall<Context = ()> {
    /// The roster key.
    pub agent: String,
    /// The task as the model wrote it.
    pub task: String,
    /// The earlier thread that the model follows up on.
    pub thread_id: Option<ThreadId>,
    /// The model's label for the task.
    pub description: Option<String>,
    /// The tool's context.
    pub context: Arc<Context>,
    /// The files on the parent's thread, oldest first, for an entry with a [`Specialist::files`] mapper.
    pub files: Vec<FilePart>,
    /// The call that delegates.
    pub parent: Parent,
    /// Whom the parent works for.
    pub caller: Caller,
    /// Fires when the call is stopped.
    pub signal: CancellationToken,
}

impl<C> Clone for SubagentCall<C> {
    fn clone(&self) -> Self {
        Self {
            agent: self.agent.clone(),
            task: self.task.clone(),
            thread_id: self.thread_id.clone(),
            description: self.description.clone(),
            context: self.context.clone(),
            files: self.files.clone(),
            parent: self.parent.clone(),
            caller: self.caller.clone(),
            signal: self.signal.clone(),
        }
    }
}

/// The call that delegates.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Parent {
    /// Its thread.
    pub thread_id: ThreadId,
    /// Its run.
    pub run_id: RunId,
    /// Its id.
    pub tool_call_id: String,
    /// The name under which the parent has the tool.
    pub tool_name: String,
}

/// Whom a parent works for.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Caller {
    /// The tenant, which a child always shares.
    pub scope: Scope,
    /// The parent's identity.
    pub identity: Value,
    /// The parent's clientData. It is untrusted.
    pub client_data: Value,
}

type Mapper<C, T> = Box<dyn Fn(SubagentCall<C>) -> BoxFuture<'static, Result<T>> + Send + Sync>;
type Titler<C> = Box<dyn Fn(&SubagentCall<C>) -> String + Send + Sync>;

/// A specialist whose child's types are erased.
pub(crate) struct Entry<C> {
    pub(crate) agent: Agent,
    pub(crate) description: String,
    pub(crate) choices: Choices,
    pub(super) bounds: Bounds,
    pub(super) background: Option<Background<C>>,
    category: Option<String>,
    visibility: Visibility,
    title: Option<Titler<C>>,
    task: Option<Mapper<C, String>>,
    pub(super) files: Option<Mapper<C, Vec<FilePart>>>,
    pub(super) with_conversation: bool,
    identity: Option<Mapper<C, Value>>,
    client_data: Option<Mapper<C, Value>>,
    message_metadata: Option<Mapper<C, Value>>,
    thread_id: Option<Mapper<C, ThreadId>>,
    thread_metadata: Option<Mapper<C, JsonObject>>,
}

/// A child in a roster. `Context` is its tool's; the other parameters are the child's own types.
#[must_use]
pub struct Specialist<Context = (), Identity = Value, ClientData = Value, Metadata = Value> {
    pub(super) entry: Entry<Context>,
    types: PhantomData<fn(Identity, ClientData, Metadata)>,
}

/// Starts a roster entry. The description tells the parent's model when to choose this child.
pub fn specialist<C, I, D, M, R>(agent: &Agent<I, D, M, R>, description: impl Into<String>) -> Specialist<C, I, D, M> {
    let entry = Entry {
        agent: agent.untyped(),
        description: description.into(),
        choices: Choices::default(),
        bounds: Bounds::default(),
        background: None,
        category: None,
        visibility: Visibility::Hidden,
        title: None,
        task: None,
        files: None,
        with_conversation: false,
        identity: None,
        client_data: None,
        message_metadata: None,
        thread_id: None,
        thread_metadata: None,
    };
    Specialist { entry, types: PhantomData }
}

impl<C: 'static, I: Serialize, D: Serialize, M: Serialize> Specialist<C, I, D, M> {
    fn with(mut self, change: impl FnOnce(&mut Entry<C>)) -> Self {
        change(&mut self.entry);
        self
    }

    /// Lets the model run this child in the background.
    pub fn allow_background(self) -> Self {
        self.background(Background::new())
    }

    /// Lets the model run this child in the background, on these terms.
    pub fn background(self, background: Background<C>) -> Self {
        self.with(|entry| entry.background = Some(background))
    }

    bounds_methods!(entry);

    /// Lets a call choose among these of the agent's [model choices](Agent::model_choice).
    pub fn allow_models(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(|entry| entry.choices.models = names.into_iter().map(Into::into).collect())
    }

    /// Lets a call give the child only some of these of its tools.
    pub fn allow_tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(|entry| entry.choices.tools = names.into_iter().map(Into::into).collect())
    }

    /// Lets a call choose one of these modes. It never widens the mode that the child would have had.
    pub fn allow_permission_modes(self, modes: impl IntoIterator<Item = PermissionMode>) -> Self {
        self.with(|entry| entry.choices.modes = modes.into_iter().collect())
    }

    /// Lets a call replace the child's output type with a JSON Schema of its own.
    pub fn allow_output_schema(self) -> Self {
        self.with(|entry| entry.choices.output_schema = true)
    }

    /// Tags its threads.
    pub fn category(self, category: impl Into<String>) -> Self {
        self.with(|entry| entry.category = Some(category.into()))
    }

    /// Sets whether ordinary lists show its threads. By default they are hidden.
    pub fn visibility(self, visibility: Visibility) -> Self {
        self.with(|entry| entry.visibility = visibility)
    }

    /// Titles its threads. The default is the model's description, or else the start of the task.
    pub fn title(self, title: impl Fn(&SubagentCall<C>) -> String + Send + Sync + 'static) -> Self {
        self.with(|entry| entry.title = Some(Box::new(title)))
    }

    /// Writes the text that the child reads. The default is the model's task, unchanged.
    pub fn task<Fut>(self, map: impl Fn(SubagentCall<C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<String>> + Send + 'static,
    {
        self.with(|entry| entry.task = Some(Box::new(move |call| Box::pin(map(call)))))
    }

    /// Chooses the files on the child's task: some of the call's `files`, or new ones. The default is none.
    pub fn files<Fut>(self, map: impl Fn(SubagentCall<C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<Vec<FilePart>>> + Send + 'static,
    {
        self.with(|entry| entry.files = Some(Box::new(move |call| Box::pin(map(call)))))
    }

    /// Puts the parent thread's files on each task: the latest 20, which is all that a message may have.
    pub fn with_files(self) -> Self {
        self.files(|mut call| {
            let first = call.files.len().saturating_sub(FilePart::MAX_PER_MESSAGE);
            std::future::ready(Ok(call.files.split_off(first)))
        })
    }

    /// Has the child read the parent's conversation before its task, as the parent's model reads it.
    pub fn with_conversation(self) -> Self {
        self.with(|entry| entry.with_conversation = true)
    }

    /// Gives the child another identity. It stays in its caller's scope, and can no longer be run directly.
    ///
    /// It must be of the child's own type:
    ///
    /// ```compile_fail,E0308
    /// let child = subthread::define_agent("child").identity::<u32>();
    /// let _: subthread::Specialist<(), u32> = subthread::specialist(&child, "Helps.").identity(async |_| Ok("seven"));
    /// ```
    pub fn identity<Fut>(self, map: impl Fn(SubagentCall<C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<I>> + Send + 'static,
    {
        self.with(|entry| entry.identity = Some(to_json(map)))
    }

    /// Gives the child other clientData. It can no longer be run directly.
    pub fn client_data<Fut>(self, map: impl Fn(SubagentCall<C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<D>> + Send + 'static,
    {
        self.with(|entry| entry.client_data = Some(to_json(map)))
    }

    /// Attaches metadata to the task's message.
    pub fn message_metadata<Fut>(self, map: impl Fn(SubagentCall<C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<M>> + Send + 'static,
    {
        self.with(|entry| entry.message_metadata = Some(to_json(map)))
    }

    /// Chooses the child's thread, which is made if it is missing. The model's `threadId` wins over this.
    pub fn thread_id<Fut>(self, map: impl Fn(SubagentCall<C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<ThreadId>> + Send + 'static,
    {
        self.with(|entry| entry.thread_id = Some(Box::new(move |call| Box::pin(map(call)))))
    }

    /// Adds to the metadata of the child's thread.
    pub fn thread_metadata<Fut>(self, map: impl Fn(SubagentCall<C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<JsonObject>> + Send + 'static,
    {
        self.with(|entry| entry.thread_metadata = Some(Box::new(move |call| Box::pin(map(call)))))
    }
}

fn to_json<C, T: Serialize, Fut>(map: impl Fn(SubagentCall<C>) -> Fut + Send + Sync + 'static) -> Mapper<C, Value>
where
    Fut: Future<Output = Result<T>> + Send + 'static,
{
    Box::new(move |call| {
        let mapped = map(call);
        Box::pin(async move { Ok(serde_json::to_value(mapped.await?)?) })
    })
}

impl<C: Send + Sync> Entry<C> {
    /// Runs the mappers.
    pub(super) async fn delegation(&self, call: &SubagentCall<C>) -> Result<Delegation> {
        let task = match &self.task {
            Some(map) => map(call.clone()).await?,
            None => call.task.clone(),
        };
        let mut child = delegate(&self.agent, task).label(&call.agent).visibility(self.visibility);
        if let Some(category) = &self.category {
            child = child.category(category);
        }
        if let Some(title) = self.title.as_ref().map(|title| title(call)).or_else(|| call.description.clone()) {
            child = child.title(title);
        }
        if let Some(map) = &self.files {
            child = child.files(map(call.clone()).await?);
        }
        if self.with_conversation {
            child = child.with_conversation();
        }
        if let Some(map) = &self.identity {
            child = child.identity(map(call.clone()).await?);
        }
        if let Some(map) = &self.client_data {
            child = child.client_data(map(call.clone()).await?);
        }
        if let Some(map) = &self.message_metadata {
            child = child.message_metadata(map(call.clone()).await?);
        }
        if let Some(map) = &self.thread_metadata {
            child = child.thread_metadata(map(call.clone()).await?);
        }
        Ok(match (&call.thread_id, &self.thread_id) {
            (Some(id), _) => child.follow_up(id),
            (None, Some(map)) => child.thread_id(map(call.clone()).await?),
            (None, None) => child,
        })
    }
}
