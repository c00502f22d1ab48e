//! What users' code needs of the runtime, which implements these traits.

use futures_util::future::BoxFuture;
use serde_json::Value;

use crate::{
    model::Attachment,
    protocol::{FilePart, Result, RunId, SendInput, ThreadId, TriggerInput},
    tree::{Child, ChildOutcome, ChildStart},
};

/// Serves one tool call. [`Agents`](super::Agents) documents the methods.
pub(crate) trait Host: Send + Sync {
    fn progress(&self, data: Value);
    fn started(&self) -> &[Child];
    fn start(&self, start: ChildStart) -> BoxFuture<'_, Result<Child>>;
    fn wait<'a>(&'a self, run: &'a RunId) -> BoxFuture<'a, Result<ChildOutcome>>;
    fn set_awaiting(&self, runs: Vec<RunId>, awaiting: bool);
    fn outcomes_after(&self, seen: usize) -> BoxFuture<'_, Vec<ChildOutcome>>;
    fn child<'a>(&'a self, run: &'a RunId) -> BoxFuture<'a, Result<Child>>;
    fn mark_collected(&self, run: &RunId);
    fn children(&self, latest: usize) -> BoxFuture<'_, Result<Vec<Child>>>;
    fn files(&self) -> BoxFuture<'_, Result<Vec<FilePart>>>;
    fn read_file<'a>(&'a self, file: &'a FilePart) -> BoxFuture<'a, Result<Attachment>>;
    fn steer(&self, run: RunId, text: String) -> BoxFuture<'_, Result<()>>;
    fn cancel(&self, run: RunId) -> BoxFuture<'_, Result<()>>;
}

/// Serves one command, as the identity that called it.
pub(crate) trait CommandHost: Send + Sync {
    fn send(&self, thread: ThreadId, input: SendInput) -> BoxFuture<'_, Result<RunId>>;
    fn trigger(&self, thread: ThreadId, input: TriggerInput) -> BoxFuture<'_, Result<RunId>>;
}
