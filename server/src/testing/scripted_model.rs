use std::collections::VecDeque;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::Reply;
use crate::model::{Finish, Model, ModelError, Request, Sink};

/// A model that says what a script tells it to. Clones share the script and the record of requests.
///
/// ```
/// use serde_json::json;
/// use subthread::testing::{Reply, ScriptedModel};
///
/// let model = ScriptedModel::new(|request| match request.last_results() {
///     [] => Reply::call("search", json!({ "query": request.last_user_text() })),
///     [found, ..] => Reply::text(format!("I found {}", found.result.content)),
/// });
/// assert!(model.requests().is_empty());
/// ```
#[derive(Clone)]
pub struct ScriptedModel {
    name: String,
    script: Arc<dyn Fn(&Request) -> Reply + Send + Sync>,
    seen: Option<Arc<Mutex<Vec<Request>>>>,
}

impl ScriptedModel {
    /// Decides each reply from its request.
    pub fn new(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self { name: "scripted".into(), script: Arc::new(script), seen: Some(Arc::default()) }
    }

    /// Gives this reply to every request.
    pub fn always(reply: Reply) -> Self {
        Self::new(move |_| reply.clone())
    }

    /// Gives these replies in order, and fails any request after the last.
    pub fn replies(replies: impl IntoIterator<Item = Reply>) -> Self {
        let replies = VecDeque::from_iter(replies);
        let count = replies.len();
        let replies = Mutex::new(replies);
        Self::new(move |request| {
            replies.lock().pop_front().unwrap_or_else(|| {
                Reply::fail(ModelError::fatal(format!(
                    "the scripted model has given all {count} of its replies, and agent `{}` asked for another after {:?}",
                    request.origin.agent,
                    request.last_user_text(),
                )))
            })
        })
    }

    /// Sets the name that logs and the audit record show. The default is `scripted`.
    #[must_use]
    pub fn named(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Keeps no requests, so that a long-running server does not grow.
    #[must_use]
    pub fn without_recording(self) -> Self {
        Self { seen: None, ..self }
    }

    /// Every request so far, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.seen.as_ref().map(|seen| seen.lock().clone()).unwrap_or_default()
    }
}

impl Model for ScriptedModel {
    fn name(&self) -> &str {
        &self.name
    }

    fn provider(&self) -> Option<&'static str> {
        Some("scripted")
    }

    fn stream<'a>(&'a self, request: &'a Request, sink: &'a mut dyn Sink) -> BoxFuture<'a, Result<Finish, ModelError>> {
        Box::pin(async move {
            if let Some(seen) = &self.seen {
                seen.lock().push(request.clone());
            }
            (self.script)(request).play(request, sink).await
        })
    }
}
