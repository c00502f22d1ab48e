//! What happens when a child runs on after its call has returned.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ChildOutcome, Result, RunContext, Target, TriggerInput};

pub(super) type OnComplete<C> =
    Arc<dyn Fn(Completion<C>) -> BoxFuture<'static, Result<Option<TriggerInput>>> + Send + Sync>;

/// How children run in the background. An entry's settings add to its tool's.
#[must_use]
pub struct Background<Context = ()> {
    pub(super) cancel_with_parent: bool,
    pub(super) on_complete: Option<OnComplete<Context>>,
}

impl<C> Default for Background<C> {
    fn default() -> Self {
        Self { cancel_with_parent: false, on_complete: None }
    }
}

impl<C> Background<C> {
    /// The child outlives a stop of its parent, and wakes it with its name, status and text.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a stop of the parent's thread cancel the child.
    pub fn cancel_with_parent(self) -> Self {
        Self { cancel_with_parent: true, ..self }
    }

    /// Decides what wakes the parent when the child settles. `None` wakes nobody.
    ///
    /// It may be called again after a crash or an error, but its trigger is stored once.
    pub fn on_complete<Fut>(self, decide: impl Fn(Completion<C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<Option<TriggerInput>>> + Send + 'static,
    {
        Self { on_complete: Some(Arc::new(move |completion| Box::pin(decide(completion)))), ..self }
    }
}

/// A background child has settled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Completion<Context = ()> {
    /// The task as the model wrote it.
    pub task: String,
    /// The model's label for it.
    pub description: Option<String>,
    /// The tool's context when the child started.
    pub context: Context,
    /// What came of it.
    pub outcome: ChildOutcome,
    /// The run that delegated.
    pub parent: RunContext,
}

/// What is stored with a child, since its completion may come after a restart.
#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub(super) task: String,
    pub(super) description: Option<String>,
    pub(super) context: Value,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) deliver: Vec<Target>,
}
