use std::{marker::PhantomData, path::PathBuf};

use serde::Serialize;
use serde_json::Value;

use super::Agent;
use crate::{
    protocol::{FilePart, JsonObject, Result, SendInput, ThreadId, Visibility},
    tree::{Ceiling, ChildStart, Limits, Mirror, PermissionMode, ThreadChoice},
};

/// A task for a child, to pass to [`Agents::run`](super::Agents::run) or [`Agents::start`](super::Agents::start).
#[must_use]
pub struct Delegation<Identity = Value, ClientData = Value, Metadata = Value> {
    pub(super) start: Result<ChildStart>,
    types: PhantomData<fn(Identity, ClientData, Metadata)>,
}

/// Describes a task for an agent. The child gets a new hidden thread, and its caller's identity and clientData.
pub fn delegate<I, D, M, C>(agent: &Agent<I, D, M, C>, task: impl Into<SendInput>) -> Delegation<I, D, M> {
    let name = agent.name().to_owned();
    let start = ChildStart {
        label: name.clone(),
        agent: name,
        task: task.into(),
        visibility: Visibility::Hidden,
        ..Default::default()
    };
    Delegation { start: Ok(start), types: PhantomData }
}

impl<I: Serialize, D: Serialize, M: Serialize> Delegation<I, D, M> {
    fn with(mut self, change: impl FnOnce(&mut ChildStart)) -> Self {
        if let Ok(start) = &mut self.start {
            change(start);
        }
        self
    }

    fn with_json(self, value: impl Serialize, change: impl FnOnce(&mut ChildStart, Value)) -> Self {
        match serde_json::to_value(value) {
            Ok(value) => self.with(|start| change(start, value)),
            Err(error) => Self { start: Err(error.into()), ..self },
        }
    }

    /// Names the child for its parent, as a roster key does. The default is the agent's name.
    pub fn label(self, label: impl Into<String>) -> Self {
        self.with(|start| start.label = label.into())
    }

    /// Gives the child another identity. It stays in its caller's scope, and can no longer be run directly.
    pub fn identity(self, identity: I) -> Self {
        self.with_json(identity, |start, value| start.identity = Some(value))
    }

    /// Gives the child other clientData. It can no longer be run directly.
    pub fn client_data(self, client_data: D) -> Self {
        self.with_json(client_data, |start, value| start.client_data = Some(value))
    }

    /// Adds images or documents to the task: new ones, or some of [`ToolContext::files`](super::ToolContext::files).
    pub fn files(self, files: impl IntoIterator<Item = FilePart>) -> Self {
        self.with(|start| start.task.files.extend(files))
    }

    /// Has the child read its parent's conversation before its task. A follow-up adds only what is new.
    pub fn with_conversation(self) -> Self {
        self.with(|start| start.with_conversation = true)
    }

    /// Attaches metadata to the task's message.
    pub fn message_metadata(self, metadata: M) -> Self {
        self.with_json(metadata, |start, value| start.task.metadata = Some(value))
    }

    /// Uses the thread with this id, and makes it if it is missing. Another parent's or agent's is refused.
    pub fn thread_id(self, id: impl Into<ThreadId>) -> Self {
        self.with(|start| start.thread = ThreadChoice::Named(id.into()))
    }

    /// Continues an earlier child's thread, which must have this parent and label. A model may choose the id.
    pub fn follow_up(self, id: impl Into<ThreadId>) -> Self {
        self.with(|start| start.thread = ThreadChoice::FollowUp(id.into()))
    }

    /// Tags a new thread.
    pub fn category(self, category: impl Into<String>) -> Self {
        self.with(|start| start.category = Some(category.into()))
    }

    /// Sets whether ordinary lists show a new thread.
    pub fn visibility(self, visibility: Visibility) -> Self {
        self.with(|start| start.visibility = visibility)
    }

    /// Titles a new thread. The default comes from the task.
    pub fn title(self, title: impl Into<String>) -> Self {
        self.with(|start| start.title = Some(title.into()))
    }

    /// Adds to the thread's metadata.
    pub fn thread_metadata(self, metadata: JsonObject) -> Self {
        self.with(|start| start.metadata = metadata)
    }

    /// Makes a stop of the parent's thread cancel this child, even in the background.
    pub fn cancel_with_parent(self) -> Self {
        self.with(|start| start.cancel_with_parent = true)
    }

    /// Sets how the calling part shows the child.
    pub fn mirror(self, mirror: Mirror) -> Self {
        self.with(|start| start.mirror = mirror)
    }

    /// Stores a value with the child, for [`Tool::on_child_settled`](super::Tool::on_child_settled) after any restart.
    pub fn save(self, saved: impl Serialize) -> Self {
        self.with_json(saved, |start, value| start.saved = value)
    }

    /// Narrows the limits of the child and its descendants.
    pub fn limits(self, limits: Limits) -> Self {
        self.with(|start| start.bounds.push((limits, Ceiling::default())))
    }

    /// Narrows the permission mode of the child and its descendants.
    pub fn permission_mode(self, mode: PermissionMode) -> Self {
        self.with(|start| start.bounds.push((Limits::new(), Ceiling { mode: Some(mode), directory: None })))
    }

    /// Narrows the working directory of the child and its descendants. It may be relative to the parent's.
    pub fn working_directory(self, directory: impl Into<PathBuf>) -> Self {
        self.with(|start| start.bounds.push((Limits::new(), Ceiling { mode: None, directory: Some(directory.into()) })))
    }

    /// Uses a model that the agent listed with [`Agent::model_choice`].
    pub fn model(self, name: impl Into<String>) -> Self {
        self.with(|start| start.model = Some(name.into()))
    }

    /// Allows the child only these of its tools.
    pub fn tools(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(|start| start.tools = Some(names.into_iter().map(Into::into).collect()))
    }

    /// Overrides the agent's output type with a JSON Schema of at most 32 KiB, 16 deep, with local references only.
    pub fn output_schema(self, schema: Value) -> Self {
        self.with(|start| start.output_schema = Some(schema))
    }
}
