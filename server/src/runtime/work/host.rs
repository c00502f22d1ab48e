//! What a running tool may ask of its tree.

use std::{mem::take, sync::Arc};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::oneshot;

use super::{Input, Listener, Waiter, Worker, answer_of};
use crate::{
    agent::{AgentDef, DataType, Host},
    model::Attachment,
    protocol::{Error, ErrorCode, FilePart, Result, RunId, check_key},
    tree::{CallJob, Child, ChildOutcome, ChildStart, Event, Link, RunRecord, ThreadChoice, cut_and_mark},
};

pub(super) struct CallHost {
    pub(super) worker: Worker,
    call_id: String,
    tool: String,
    started: Vec<Child>,
    collected: Mutex<Vec<RunId>>,
    /// Progress that the owner has yet to take. A tool that reports faster than the disk only replaces it.
    progress: Arc<Mutex<Option<Value>>>,
}

impl CallHost {
    pub(super) fn new(worker: Worker, job: &mut CallJob) -> Self {
        let (call_id, tool, started) = (job.call_id.clone(), job.tool.clone(), take(&mut job.children));
        Self { worker, call_id, tool, started, collected: Mutex::default(), progress: Arc::default() }
    }

    pub(super) fn collected(&self) -> Vec<RunId> {
        take(&mut self.collected.lock())
    }

    /// A stored child of this thread, with the answer that its report drops when it retires.
    async fn recall(&self, run: RunRecord) -> Result<Child> {
        let Worker { node, key, run: parent, .. } = &self.worker;
        let mut child = run.as_child_of(&parent.thread_id).ok_or_else(not_a_child)?;
        let was_dropped = run.retired && run.link.as_ref().is_some_and(|link| link.is_plain());
        if let (true, Some(outcome), Some(position)) = (was_dropped, &mut child.outcome, run.answer_position)
            && let Some(answer) = node.store.message_at(&key.scope, &run.thread_id, position).await?
        {
            outcome.text = cut_and_mark(&answer.message.text(), run.terms.limits.max_child_text());
            outcome.output = run.output;
        }
        Ok(child)
    }

    /// Checks a start against the child's definition, and adds what only the runtime knows.
    fn prepare(&self, mut start: ChildStart) -> Result<ChildStart> {
        let parent = self.worker.agent()?;
        let tool = &parent.tool(&self.tool)?.def;
        let undeclared = || Error::private(format!("the tool must declare \"{}\" with `.may_run(...)`", start.agent));
        let child = tool.agents.iter().find(|agent| agent.name == start.agent).ok_or_else(undeclared)?;
        if !self.started.iter().any(|child| child.key == start.key) {
            self.check_mapped(child, &start)
                .map_err(|problem| Error::private(format!("for \"{}\", {problem}", child.name)))?;
            check_choices(child, &start).map_err(|problem| Error::new(ErrorCode::InvalidToolCall, problem))?;
        }
        start.registered = self.worker.node.registry.registered(&child.name).is_ok();
        start.screened = !parent.after_tool_result.is_empty();
        start.tool_id.clone_from(&tool.id);
        start.bounds.insert(0, (child.limits, child.ceiling.clone()));
        // A task is made idempotent by its key. A chosen id could repeat on a reused thread.
        start.task.message_id = None;
        Ok(start)
    }

    fn check_mapped(&self, child: &AgentDef, start: &ChildStart) -> Result<(), String> {
        let caller = &self.worker.run.caller;
        let check = |what: &str, kind: &DataType, value| {
            kind.check(value).map_err(|it| format!("the {what} does not fit: {it}"))
        };
        check("identity", &child.identity, start.identity.as_ref().unwrap_or(&caller.identity))?;
        check("clientData", &child.client_data, start.client_data.as_ref().unwrap_or(&caller.client_data))?;
        start.task.metadata.iter().try_for_each(|metadata| check("metadata", &child.metadata, metadata))?;
        match &start.thread {
            ThreadChoice::Named(id) => id.check().map_err(|error| error.message),
            _ => Ok(()),
        }
    }
}

fn not_a_child() -> Error {
    Error::new(ErrorCode::RunNotFound, "That runId is not one of your children's.")
}

/// The parts of a start that a model may have chosen.
fn check_choices(child: &AgentDef, start: &ChildStart) -> Result<(), String> {
    let listed = |names: Vec<&String>| names.into_iter().cloned().collect::<Vec<_>>().join(", ");
    if start.task.text.trim().is_empty() && start.task.files.is_empty() {
        return Err("The task is empty.".into());
    }
    if start.model.as_ref().is_some_and(|model| !child.model_choices.contains_key(model)) {
        return Err(format!("That model is not one of: {}.", listed(child.model_choices.keys().collect())));
    }
    if start.tools.iter().flatten().any(|tool| !child.tools.contains_key(tool)) {
        return Err(format!("Its tools must be among: {}.", listed(child.tools.keys().collect())));
    }
    let schema = start.output_schema.clone().map(DataType::from_untrusted_schema).transpose();
    schema.map(drop).map_err(|problem| format!("The output schema is refused: {problem}."))
}

impl Host for CallHost {
    fn progress(&self, data: Value) {
        if self.progress.lock().replace(data).is_some() {
            return;
        }
        let (latest, call_id) = (self.progress.clone(), self.call_id.clone());
        self.worker.send(Input::Ask {
            thread: None,
            apply: Box::new(move |tree, _| {
                tree.event(Event::Progress { call_id, data: latest.lock().take().unwrap_or_default() });
                Box::new(|| {})
            }),
        });
    }

    fn started(&self) -> &[Child] {
        &self.started
    }

    fn start(&self, start: ChildStart) -> BoxFuture<'_, Result<Child>> {
        Box::pin(async move {
            let (mut start, call_id) = (self.prepare(start)?, self.call_id.clone());
            self.worker.node.check_files(&self.worker.key, &mut start.task.files).await?;
            let thread = start.thread.id().filter(|id| id.check().is_ok()).cloned();
            if start.with_conversation {
                start.briefing = self.worker.briefing(thread.as_ref(), &call_id).await?;
            }
            self.worker.ask(thread, move |tree, named| tree.start_child(&call_id, start, named)).await
        })
    }

    fn wait<'a>(&'a self, run: &'a RunId) -> BoxFuture<'a, Result<ChildOutcome>> {
        Box::pin(async move {
            let (reply, replied) = oneshot::channel();
            let (call_id, thread_id) = (self.call_id.clone(), self.worker.run.thread_id.clone());
            self.worker.send(Input::Wait(Waiter { call_id, thread_id, child: run.clone(), reply }));
            if let Some(outcome) = answer_of(replied).await {
                return Ok(outcome);
            }
            self.child(run).await?.outcome.ok_or_else(not_a_child)
        })
    }

    fn set_awaiting(&self, runs: Vec<RunId>, awaiting: bool) {
        let call_id = self.call_id.clone();
        self.worker.send(Input::Ask {
            thread: None,
            apply: Box::new(move |tree, _| {
                if awaiting {
                    tree.await_children(&call_id, &runs)
                } else {
                    tree.stop_awaiting(&call_id, &runs)
                }
                Box::new(|| {})
            }),
        });
    }

    fn outcomes_after(&self, seen: usize) -> BoxFuture<'_, Vec<ChildOutcome>> {
        let (reply, replied) = oneshot::channel();
        self.worker.send(Input::Listen(Listener { call_id: self.call_id.clone(), seen, reply }));
        Box::pin(answer_of(replied))
    }

    fn child<'a>(&'a self, run: &'a RunId) -> BoxFuture<'a, Result<Child>> {
        Box::pin(async move {
            check_key("runId", run).map_err(|_| not_a_child())?;
            let stored = self.worker.node.store.run(&self.worker.key.scope, run).await?;
            self.recall(stored.ok_or_else(not_a_child)?).await
        })
    }

    fn mark_collected(&self, run: &RunId) {
        self.collected.lock().push(run.clone());
    }

    fn children(&self, latest: usize) -> BoxFuture<'_, Result<Vec<Child>>> {
        Box::pin(async move {
            let Worker { node, key, run: parent, .. } = &self.worker;
            let runs = node.store.child_runs(key, &parent.thread_id, latest).await?;
            let first_of_latest = runs.len().saturating_sub(latest);
            let is_current = |link: &Link| link.report.is_none() || link.parent_run == parent.run_id;
            // One at a time, or their reads would queue ahead of every other tree's.
            let mut children = Vec::new();
            for (nth, run) in runs.into_iter().enumerate() {
                if nth >= first_of_latest || run.link.as_ref().is_some_and(is_current) {
                    children.push(self.recall(run).await?);
                }
            }
            Ok(children)
        })
    }

    fn files(&self) -> BoxFuture<'_, Result<Vec<FilePart>>> {
        Box::pin(self.worker.node.store.files_of(&self.worker.key.scope, &self.worker.run.thread_id))
    }

    fn read_file<'a>(&'a self, file: &'a FilePart) -> BoxFuture<'a, Result<Attachment>> {
        Box::pin(self.worker.node.read_file(&self.worker.key, file))
    }

    fn steer(&self, run: RunId, text: String) -> BoxFuture<'_, Result<()>> {
        let call_id = self.call_id.clone();
        Box::pin(self.worker.ask(None, move |tree, _| tree.steer_child(&call_id, &run, text)))
    }

    fn cancel(&self, run: RunId) -> BoxFuture<'_, Result<()>> {
        let call_id = self.call_id.clone();
        Box::pin(self.worker.ask(None, move |tree, _| tree.cancel_child(&call_id, &run)))
    }
}
