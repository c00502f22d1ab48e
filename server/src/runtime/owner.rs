//! The one task that decides everything in a tree: it applies inputs, commits, and only then acts.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::{mpsc, oneshot},
    time::sleep,
};

use super::{
    Node,
    feed::Feed,
    live_threads::LiveThreads,
    tasks::Tasks,
    trees::{Letter, Mail, Mailbox},
    work::{Ack, Input},
};
use crate::{
    protocol::{ErrorCode, Millis, Result, ThreadId},
    telemetry::Witness,
    tree::{Changes, Effect, EntryBody, Event, Named, Order, Reply, Request, ThreadRecord, Tree, TreeKey},
};

/// How long running tools get after a shutdown begins.
const GRACE: Millis = 25_000;
/// How long blocked tools stay in memory, in case the person answers at once.
const LINGER: Duration = Duration::from_secs(1);
/// Bounds how long a busy tree can put off its commit.
const MAX_BATCH: usize = 256;

pub(super) struct Owner {
    /// First, so that it is dropped before `threads` is.
    #[cfg(feature = "postgres")]
    lease: Option<Box<super::cluster::Lease>>,
    node: Arc<Node>,
    key: TreeKey,
    tree: Tree,
    threads: LiveThreads,
    tasks: Tasks,
    witness: Option<Witness>,
    /// Boxed, since a channel sets aside room for 32.
    inputs: mpsc::UnboundedReceiver<Box<Input>>,
    /// To run after the next commit. Dropping one tells its caller that nothing was stored.
    acks: Vec<Ack>,
    /// The same, for clients.
    replies: Vec<(oneshot::Sender<Result<Reply>>, Result<Reply>)>,
    /// Set once a shutdown has begun.
    leave_by: Option<Millis>,
}

impl Owner {
    pub(super) async fn load(node: &Arc<Node>, key: &TreeKey) -> Result<Self> {
        let rows = node.store.load(key).await?;
        let threads = LiveThreads::new(node.clone(), key.scope.clone());
        let tree = Tree::load(key.root.clone(), rows, node.clock.now(), fastrand::u64(..), threads.seal());
        let (sender, inputs) = mpsc::unbounded_channel();
        let tasks = Tasks::new(node.clone(), key.clone(), sender);
        Ok(Self {
            #[cfg(feature = "postgres")]
            lease: None,
            node: node.clone(),
            key: key.clone(),
            tree,
            threads,
            tasks,
            witness: Witness::new(&node.registry.app.observers, &key.scope),
            inputs,
            acks: Vec::new(),
            replies: Vec::new(),
            leave_by: None,
        })
    }

    #[cfg(feature = "postgres")]
    pub(super) fn under(self, lease: super::cluster::Lease) -> Self {
        Self { lease: Some(Box::new(lease)), ..self }
    }

    /// Returns when the tree can leave memory.
    pub(super) async fn run(mut self, mailbox: &mut Mailbox) -> Result<()> {
        loop {
            self.drain(mailbox).await?;
            self.commit().await?;
            let is_idle = !self.tree.is_working() && mailbox.is_empty();
            let is_closing = self.leave_by.is_some();
            if (is_idle && self.tasks.is_empty()) || (is_closing && !self.tasks.any_busy(&self.tree)) {
                break;
            }
            let deadline = self.tree.next_deadline().filter(|_| !is_closing);
            tokio::select! {
                biased;
                () = self.node.closing.cancelled(), if !is_closing => self.suspend(),
                () = self.node.clock.sleep_until(self.leave_by.unwrap_or_default()), if is_closing => return Ok(()),
                Some(mail) = mailbox.recv() => self.open(mail).await?,
                Some(input) = self.inputs.recv() => self.hear(*input).await?,
                () = self.node.clock.sleep_until(deadline.unwrap_or_default()), if deadline.is_some() => {}
                () = async { sleep(LINGER).await }, if is_idle => break,
            }
            // Lets the siblings of whatever woke it report too, and share its commit.
            tokio::task::yield_now().await;
        }
        self.tasks.park();
        Ok(())
    }

    /// Requests go first, so that a stop is never behind the work that it would prevent.
    async fn drain(&mut self, mailbox: &mut Mailbox) -> Result<()> {
        for _ in 0..MAX_BATCH {
            if let Ok(mail) = mailbox.try_recv() {
                self.open(mail).await?;
            } else if let Ok(input) = self.inputs.try_recv() {
                self.hear(*input).await?;
            } else {
                break;
            }
        }
        if self.leave_by.is_none() {
            self.tree.at(self.node.clock.now()).event(Event::Tick);
        }
        Ok(())
    }

    fn suspend(&mut self) {
        self.leave_by = Some(self.node.clock.now() + GRACE);
        self.tree.suspend();
        self.tasks.keep_only_calls();
    }

    async fn open(&mut self, mail: Mail) -> Result<()> {
        match mail.map(|letter| *letter) {
            _ if self.leave_by.is_some() => Ok(()),
            Some(Letter { request, reply }) => {
                self.obey(request, |owner, result| owner.replies.push((reply, result))).await
            }
            #[cfg(feature = "postgres")]
            None if self.lease.is_some() => Box::pin(self.obey_other_nodes()).await,
            None => Ok(()),
        }
    }

    #[cfg(feature = "postgres")]
    async fn obey_other_nodes(&mut self) -> Result<()> {
        let Some(lease) = &self.lease else { return Ok(()) };
        for crate::store::postgres::Taken { id, sender, request } in lease.requests().await {
            let answer =
                |owner: &mut Self, reply| _ = owner.lease.as_mut().map(|lease| lease.answer(id, sender, reply));
            match request {
                Ok(request) => self.obey(request, answer).await?,
                Err(error) => answer(self, Err(error)),
            }
        }
        Ok(())
    }

    async fn obey(&mut self, request: Request, answer: impl FnOnce(&mut Self, Result<Reply>)) -> Result<()> {
        let named = self.read_named(&request).await?;
        let deletes = matches!(request.order, Order::Delete | Order::Expire { .. });
        let result = self.tree.at(self.node.clock.now()).request(request, named);
        answer(self, result);
        // A deletion takes every row of its commit with it, so nothing may follow it there.
        if deletes { self.commit().await } else { Ok(()) }
    }

    async fn hear(&mut self, input: Input) -> Result<()> {
        match input {
            // Its calls could not start, yet would be stored as begun.
            Input::Event(Event::StepFinished { .. }) if self.leave_by.is_some() => {}
            Input::Event(event) => {
                self.tasks.note(&event);
                self.tree.at(self.node.clock.now()).event(event);
            }
            Input::Ask { thread, apply } => {
                let named = match thread {
                    Some(id) => self.read_thread(&id).await?,
                    None => None,
                };
                self.acks.push(apply(self.tree.at(self.node.clock.now()), named));
            }
            Input::Listen(listener) => {
                self.tree.at(self.node.clock.now()).acted_on(&listener.call_id, listener.seen);
                self.tasks.listen(listener);
            }
            Input::Wait(waiter) => self.acks.extend(self.tasks.wait(waiter, &self.tree)),
        }
        Ok(())
    }

    /// A thread that the tree does not hold has no change waiting for a commit, so the store is current.
    async fn read_thread(&mut self, id: &ThreadId) -> Result<Option<ThreadRecord>> {
        match self.tree.thread(id) {
            Some(thread) => Ok(Some(thread.clone())),
            None if *id == self.key.root => Ok(None),
            None => self.node.store.thread(&self.key.scope, id).await,
        }
    }

    async fn read_named(&mut self, request: &Request) -> Result<Named> {
        let (id, message_id) = (&request.thread_id, request.order.message_id());
        let regenerates = matches!(request.order, Order::Regenerate { .. });
        if (regenerates || message_id.is_some()) && self.tree.has_unstored_entries(id) {
            self.commit().await?;
        }
        let mut named = Named { thread: self.read_thread(id).await?, ..Named::default() };
        let (store, scope) = (&self.node.store, &self.key.scope);
        let Some(thread) = &named.thread else { return Ok(named) };
        if let Some(message_id) = message_id {
            named.receipt = store.receipt(scope, id, message_id).await?;
        }
        if let Some(prompt) = thread.last_prompt.filter(|_| regenerates) {
            let entries = store.entries(scope, id, prompt + 1..i64::MAX).await?.into_iter();
            named.tail =
                EntryBody::assemble(entries.map(|it| it.body).filter(|it| matches!(it, EntryBody::Message(_))));
        }
        Ok(named)
    }

    async fn commit(&mut self) -> Result<()> {
        let (changes, effects) = self.tree.take();
        if self.is_due(&changes) {
            let began = std::time::Instant::now();
            self.store(&changes).await.inspect_err(|error| {
                if error.code == ErrorCode::OutcomeUnknown {
                    self.replies.drain(..).for_each(|(to, _)| drop(to.send(Err(error.clone()))));
                }
            })?;
            self.witness.iter_mut().for_each(|witness| witness.committed(&changes, &effects, &self.tree, began));
            if !changes.deliveries.is_empty() {
                self.node.outbox_changed.notify_one();
            }
            self.publish(changes);
        }
        let acted = self.act(effects).await;
        // Whatever has failed since, these are stored, and must not be sent again.
        self.replies.drain(..).for_each(|(to, reply)| drop(to.send(reply)));
        acted
    }

    async fn act(&mut self, effects: Vec<Effect>) -> Result<()> {
        #[cfg(feature = "postgres")]
        self.lease.iter().try_for_each(|lease| lease.check())?;
        self.witness.iter_mut().for_each(|witness| witness.starting(&effects, &self.tree));
        for effect in effects {
            self.perform(effect).await?;
        }
        self.tasks.release_listeners(&self.tree);
        self.acks.drain(..).for_each(|ack| ack());
        Ok(())
    }

    /// Under a lease, an answer that changes nothing is fenced too, since another node may have the tree by now.
    fn is_due(&self, changes: &Changes) -> bool {
        #[cfg(feature = "postgres")]
        if self.lease.as_ref().is_some_and(|lease| lease.has_answers() || !self.replies.is_empty()) {
            return true;
        }
        !changes.is_empty()
    }

    async fn store(&mut self, changes: &Changes) -> Result<()> {
        #[cfg(feature = "postgres")]
        if let Some(lease) = &mut self.lease {
            return Box::pin(lease.commit(&self.node.store, changes)).await;
        }
        if changes.deleted {
            Box::pin(self.threads.before_deletion(&self.key)).await?;
        }
        self.node.store.commit(&self.key, changes, self.node.trees_held()).await
    }

    fn publish(&mut self, changes: Changes) {
        #[cfg(feature = "postgres")]
        if let Some(lease) = &mut self.lease {
            return lease.publish(changes, &mut self.threads, &self.tree);
        }
        self.threads.publish(changes, &self.tree, Feed::publish);
    }

    async fn perform(&mut self, effect: Effect) -> Result<()> {
        match effect {
            Effect::Step(_) | Effect::Call(_) | Effect::Report(_) if self.leave_by.is_some() => {}
            Effect::Step(job) => {
                #[cfg(feature = "postgres")]
                if let Some(lease) = &mut self.lease {
                    Box::pin(lease.before_step(&job.run.thread_id)).await?;
                }
                let (transcript, draft) = self.threads.begin_step(&job).await?;
                self.tasks.start_step(*job, transcript, draft);
            }
            Effect::Call(job) => self.tasks.start_call(*job),
            Effect::Report(job) => self.tasks.start_report(*job),
            Effect::Cancel(task) => self.tasks.cancel(&task),
            Effect::Granted { step, output_tokens } => self.tasks.grant(step, output_tokens),
            Effect::Reported(outcome) => self.tasks.release_waiters(&outcome),
            Effect::Settled(run) => {
                self.tasks.forget_run(&run.id);
                self.node.announce_settled(&self.key.scope, &run);
            }
        }
        Ok(())
    }
}
