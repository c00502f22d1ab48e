//! The effects of one tree that are under way. Dropping this ends them.

use std::{collections::HashMap, sync::Arc};

use tokio::{
    sync::{OnceCell, mpsc},
    task::AbortHandle,
};
use tokio_util::sync::CancellationToken;

use super::{
    Node,
    feed::DraftWriter,
    work::{self, Ack, Input, Listener, Waiter, Worker},
};
use crate::{
    agent::RunEnv,
    protocol::RunId,
    tree::{CallJob, ChildOutcome, Entry, Event, ReportJob, RunFacts, StepId, StepJob, TaskId, Tree, TreeKey},
};

pub(super) struct Tasks {
    node: Arc<Node>,
    key: TreeKey,
    owner: mpsc::UnboundedSender<Box<Input>>,
    running: HashMap<TaskId, Task>,
    /// Each unsettled run's runtime context, built once.
    envs: HashMap<RunId, Arc<OnceCell<RunEnv>>>,
    /// By the child that they wait for.
    waiters: HashMap<RunId, Vec<Waiter>>,
    listeners: Vec<Listener>,
}

enum Task {
    Step { handle: AbortHandle, grants: Option<mpsc::UnboundedSender<u64>> },
    Call { handle: AbortHandle, signal: CancellationToken },
    Report(AbortHandle),
}

impl Task {
    fn cancel(self) {
        match self {
            Self::Step { handle, .. } | Self::Report(handle) => handle.abort(),
            Self::Call { signal, .. } => signal.cancel(),
        }
    }
}

impl Tasks {
    pub(super) fn new(node: Arc<Node>, key: TreeKey, owner: mpsc::UnboundedSender<Box<Input>>) -> Self {
        Self {
            node,
            key,
            owner,
            running: HashMap::new(),
            envs: HashMap::new(),
            waiters: HashMap::new(),
            listeners: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.running.is_empty()
    }

    /// Whether any tool is running code of its own, as opposed to waiting for a child.
    pub(super) fn any_busy(&self, tree: &Tree) -> bool {
        let waits = |call: &str| self.waiters.values().flatten().any(|it| it.call_id == call && !it.reply.is_closed());
        self.running.keys().any(|task| matches!(task, TaskId::Call(id) if tree.is_busy(id) && !waits(id)))
    }

    pub(super) fn start_step(&mut self, job: StepJob, transcript: Vec<Arc<Entry>>, draft: DraftWriter) {
        let (grants, granted) = job.run.terms.limits.has_budget().then(mpsc::unbounded_channel).unzip();
        let (id, worker) = (TaskId::Step(job.step.clone()), self.worker(&job.run));
        let handle = tokio::spawn(work::step(worker, job, transcript, draft, granted)).abort_handle();
        self.running.insert(id, Task::Step { handle, grants });
    }

    pub(super) fn start_call(&mut self, job: CallJob) {
        let (id, worker, signal) = (TaskId::Call(job.call_id.clone()), self.worker(&job.run), CancellationToken::new());
        let handle = tokio::spawn(work::call(worker, job, signal.clone())).abort_handle();
        self.running.insert(id, Task::Call { handle, signal });
    }

    pub(super) fn start_report(&mut self, job: ReportJob) {
        // The parent's run may have settled long ago, and then nothing would clear a cached context.
        let env = self.envs.get(&job.parent.run_id).cloned().unwrap_or_default();
        let (id, worker) = (TaskId::Report(job.outcome.run_id.clone()), self.worker_with(&job.parent, env));
        self.running.insert(id, Task::Report(tokio::spawn(work::report(worker, job)).abort_handle()));
    }

    fn worker(&mut self, run: &RunFacts) -> Worker {
        let env = self.envs.entry(run.run_id.clone()).or_default().clone();
        self.worker_with(run, env)
    }

    fn worker_with(&self, run: &RunFacts, env: Arc<OnceCell<RunEnv>>) -> Worker {
        Worker { node: self.node.clone(), key: self.key.clone(), owner: self.owner.clone(), run: run.clone(), env }
    }

    /// Forgets the task that an event ends.
    pub(super) fn note(&mut self, event: &Event) {
        self.running.remove(&match event {
            Event::StepFinished { step, .. } | Event::StepFailed { step, .. } => TaskId::Step(step.clone()),
            Event::CallFinished { call_id, .. } => TaskId::Call(call_id.clone()),
            Event::Reported { run_id, .. } => TaskId::Report(run_id.clone()),
            _ => return,
        });
    }

    pub(super) fn cancel(&mut self, id: &TaskId) {
        self.running.remove(id).into_iter().for_each(Task::cancel);
    }

    pub(super) fn grant(&mut self, step: StepId, output_tokens: u64) {
        if let Some(Task::Step { grants: Some(grants), .. }) = self.running.get(&TaskId::Step(step)) {
            let _ = grants.send(output_tokens);
        }
    }

    pub(super) fn forget_run(&mut self, run: &RunId) {
        self.envs.remove(run);
    }

    /// Holds a waiter until its child reports. Any other is answered after the next commit.
    pub(super) fn wait(&mut self, waiter: Waiter, tree: &Tree) -> Option<Ack> {
        match tree.run(&waiter.child).and_then(|run| run.as_child_of(&waiter.thread_id)).map(|child| child.outcome) {
            Some(None) => {
                let waiters = self.waiters.entry(waiter.child.clone()).or_default();
                waiters.retain(|earlier| !earlier.reply.is_closed());
                waiters.push(waiter);
                None
            }
            outcome => Some(Box::new(move || drop(waiter.reply.send(outcome.flatten())))),
        }
    }

    pub(super) fn release_waiters(&mut self, outcome: &ChildOutcome) {
        for waiter in self.waiters.remove(&outcome.run_id).unwrap_or_default() {
            let _ = waiter.reply.send(Some(outcome.clone()));
        }
    }

    pub(super) fn listen(&mut self, listener: Listener) {
        self.listeners.push(listener);
    }

    /// To be called only when all of the tree is stored.
    pub(super) fn release_listeners(&mut self, tree: &Tree) {
        for listener in std::mem::take(&mut self.listeners).into_iter().filter(|it| !it.reply.is_closed()) {
            match tree.outcomes_after(&listener.call_id, listener.seen) {
                Some(outcomes) => drop(listener.reply.send(outcomes)),
                None => self.listeners.push(listener),
            }
        }
    }

    /// Steps and reports are simply done again after a restart.
    pub(super) fn keep_only_calls(&mut self) {
        self.running.extract_if(|id, _| !matches!(id, TaskId::Call(_))).for_each(|(_, task)| task.cancel());
    }

    /// Drops blocked tools without their signal: they have not been stopped, and will be replayed.
    pub(super) fn park(&mut self) {
        for (_, task) in self.running.drain() {
            let (Task::Step { handle, .. } | Task::Call { handle, .. } | Task::Report(handle)) = task;
            handle.abort();
        }
    }
}

impl Drop for Tasks {
    fn drop(&mut self) {
        self.running.drain().for_each(|(_, task)| task.cancel());
    }
}
