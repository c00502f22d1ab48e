//! What clients ask of a tree: sends, triggers, regenerations and renames.

use std::sync::Arc;

use super::{
    Caller, EntryBody, MessageKind, MessageRecord, Named, Order, Reply, Request, Start, Terms, ThreadRecord, Tree,
};
use crate::protocol::{
    AuditKind, Error, ErrorCode, MessageId, Part, Result, RunId, RunStatus, SendInput, ThreadId, ThreadSummary,
    TriggerInput, Usage, WhenBusy, json_size::footprint,
};

const MAX_QUEUED: usize = 100;
const MAX_QUEUED_BYTES: usize = 16 << 20;

impl Tree {
    /// Applies a client's request. A refused one changes nothing.
    pub(crate) fn request(&mut self, request: Request, named: Named) -> Result<Reply> {
        self.user = request.user.clone();
        let reply = self.obey(request, named);
        self.user = None;
        self.advance();
        reply
    }

    fn obey(&mut self, request: Request, named: Named) -> Result<Reply> {
        let Request { thread_id: id, agent, order, .. } = request;
        let raced = || Error::new(ErrorCode::Unavailable, "Another request created this thread first. Try again.");
        match named.thread {
            Some(thread) if *thread.root() != self.root => return Err(raced()),
            Some(thread) => self.hold_thread(thread),
            None => {}
        }
        let creates = matches!(order, Order::Send { create: true, .. });
        match self.thread(&id).map(|thread| &thread.summary) {
            None if creates => {
                let created_by = self.user.clone();
                let summary = ThreadSummary { thread_id: id.clone(), agent, created_by, ..Default::default() };
                self.create_thread(ThreadRecord { summary, ..Default::default() });
            }
            None => return Err(Error::thread_not_found()),
            Some(thread) if thread.agent != agent => return Err(Error::agent_mismatch(&agent)),
            // The sender was authorized for a new thread, not for this one.
            Some(thread) if creates && thread.created_by != self.user => return Err(raced()),
            Some(_) => {}
        }
        if let Some(run) = named.receipt.or_else(|| self.queued_receipt(&id, order.message_id()?)) {
            return Ok(Reply::Accepted(run));
        }

        match order {
            Order::Send { input, start, .. } => self.send(&id, input, start).map(Reply::Accepted),
            Order::Trigger { input, start } => self.trigger(&id, input, start).map(Reply::Accepted),
            Order::Regenerate { start } => self.regenerate(&id, start, named.tail).map(Reply::Accepted),
            Order::Stop(stop) => Ok(Reply::Stopped(self.stop(&id, &stop))),
            Order::Answer { action_id, answer } => self.answer(&action_id, answer).map(|()| Reply::Done),
            Order::Claim { action_id, claimant } => self.claim(&action_id, claimant).map(|()| Reply::Done),
            Order::Rename { title } => {
                self.audit(&id, None, AuditKind::Renamed { title: title.clone() });
                let summary = &mut self.edit_thread(&id).summary;
                summary.title = Some(title);
                Ok(Reply::Renamed(Box::new(summary.clone())))
            }
            Order::Expire { before } => self.delete_if_unused(&id, before).map(|()| Reply::Done),
            Order::Delete => self.delete(&id).map(|()| Reply::Done),
        }
    }

    pub(super) fn create_thread(&mut self, mut record: ThreadRecord) {
        let id = record.id().clone();
        record.summary.created_at = self.now;
        self.hold_thread(record);
        self.edit_thread(&id);
        self.pending.new_threads.insert(id);
    }

    fn queued(&self, thread: &ThreadId) -> impl Iterator<Item = &MessageRecord> {
        self.threads[thread].queue.iter().flat_map(|run| &self.runs[run].record.inbox)
    }

    fn queued_receipt(&self, thread: &ThreadId, id: &MessageId) -> Option<RunId> {
        self.queued(thread).find(|it| it.message.id == *id).map(|it| it.message.run_id.clone())
    }

    pub(super) fn check_room(&self, thread: &ThreadId) -> Result<()> {
        let sent = || self.queued(thread).filter(|it| it.child().is_none()).map(|it| &it.message);
        let client_data = self.threads[thread].queue.iter().map(|run| &self.runs[run].record.caller.client_data);
        let attached = sent().flat_map(|it| it.metadata.iter().chain(it.trigger.iter().flat_map(|it| &it.data)));
        let texts = sent().flat_map(|it| &it.parts).filter_map(Part::as_text).map(str::len);
        let full = if sent().count() >= MAX_QUEUED {
            format!("The thread already has {MAX_QUEUED} queued messages.")
        } else if client_data.chain(attached).map(footprint).chain(texts).sum::<usize>() >= MAX_QUEUED_BYTES {
            format!("The thread already has {} MiB of queued messages.", MAX_QUEUED_BYTES >> 20)
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorCode::LimitReached, full))
    }

    /// A direct request to a child stays under what its ancestors allowed.
    fn terms_for(&self, thread: &ThreadId, start: &Start) -> Result<Arc<Terms>> {
        let Some(lineage) = &self.threads[thread].record.lineage else {
            return Ok(Arc::new(Terms { limits: start.limits, ceiling: start.ceiling.clone(), ..Terms::default() }));
        };
        if lineage.mapped {
            return Err(Error::direct_execution());
        }
        let limits = lineage.terms.limits.narrowed(&start.limits);
        Ok(Arc::new(Terms { limits, ..(*lineage.terms).clone() }))
    }

    /// A send or an app trigger renews what the tree may start and spend.
    fn open_span(&mut self) {
        (self.record.child_starts, self.record.spent) = (0, Usage::default());
    }

    fn send(&mut self, thread: &ThreadId, input: SendInput, start: Start) -> Result<RunId> {
        let terms = self.terms_for(thread, &start)?;
        let active = self.threads[thread].queue.front().cloned();
        if active.is_some() && input.when_busy == Some(WhenBusy::Reject) {
            return Err(Error::new(ErrorCode::ThreadBusy, "The thread is busy."));
        }
        self.check_room(thread)?;
        self.open_span();

        let identity = start.caller.identity.clone();
        let when_busy = match (&active, input.when_busy) {
            (Some(active), None) if self.runs[active].record.status == RunStatus::Waiting => {
                self.supersede(active);
                Some(WhenBusy::Steer)
            }
            (_, chosen) => chosen,
        };
        let run = match (active, when_busy) {
            // In another user's run, the message would be obeyed with their authority.
            (Some(active), Some(WhenBusy::Steer)) if self.runs[&active].record.caller.user == start.caller.user => {
                active
            }
            (Some(active), Some(WhenBusy::Interrupt)) => {
                let unread = self.take_unread(&active);
                self.stop_run(&active);
                let run = self.jump_queue(thread, start.caller, terms);
                unread.into_iter().for_each(|message| self.post(&run, message));
                run
            }
            _ => self.queue_run(thread, start.caller, terms),
        };
        let message_id = self.post_prompt(&run, input);
        self.audit_run(&run, AuditKind::Sent { message_id, identity });
        Ok(run)
    }

    fn trigger(&mut self, thread: &ThreadId, input: TriggerInput, start: Start) -> Result<RunId> {
        let terms = self.terms_for(thread, &start)?;
        self.check_room(thread)?;
        self.open_span();
        let trigger = self.trigger_message(input, MessageKind::Trigger);
        let kind = AuditKind::Triggered { message_id: trigger.message.id.clone(), child_run_id: None };
        let run = self.wake(thread, trigger, start.caller, terms);
        self.audit_run(&run, kind);
        Ok(run)
    }

    /// Joins the active run, or starts one.
    pub(super) fn wake(
        &mut self,
        thread: &ThreadId,
        trigger: MessageRecord,
        caller: Arc<Caller>,
        terms: Arc<Terms>,
    ) -> RunId {
        let active = self.threads[thread].queue.front().cloned();
        let run = active.unwrap_or_else(|| self.queue_run(thread, caller, terms));
        self.post(&run, trigger);
        run
    }

    fn regenerate(&mut self, thread: &ThreadId, start: Start, mut tail: Vec<MessageRecord>) -> Result<RunId> {
        let terms = self.terms_for(thread, &start)?;
        let Some(prompt) = self.threads[thread].record.last_prompt else {
            return Err(Error::invalid("The thread has no user's message to answer again."));
        };
        self.open_span();
        // News of an earlier turn's child is not part of the answer, and must still reach the model.
        let belongs_to_answer = |record: &MessageRecord| match &record.kind {
            MessageKind::Step | MessageKind::Reminder => true,
            MessageKind::Notice { position, .. } => *position > prompt,
            MessageKind::Summary(summary) => summary.through > prompt,
            MessageKind::Prompt | MessageKind::Trigger => false,
        };

        let mut unread = Vec::new();
        if let Some(active) = self.threads[thread].queue.front().cloned() {
            unread = self.take_unread(&active);
            self.cancel(&active);
        }
        self.abandon_children(thread, prompt);
        tail.extend(self.pending.entries.iter().filter_map(|((id, position, _), body)| match body {
            EntryBody::Message(record) if id == thread && *position > prompt => Some(record.clone()),
            _ => None,
        }));

        let mut replaced = Vec::new();
        for mut record in tail.into_iter().filter(|record| !record.replaced) {
            if belongs_to_answer(&record) {
                record.summary().into_iter().for_each(|summary| self.withdraw_summary(thread, summary));
                record.replaced = true;
                replaced.push(record.message.id.clone());
            } else if record.withheld && record.child().is_some() {
                // The answer had collected it.
                record.withheld = false;
            } else {
                continue;
            }
            self.pending.entries.insert((thread.clone(), record.message.position, 0), EntryBody::Message(record));
        }
        let run = self.jump_queue(thread, start.caller, terms);
        unread.into_iter().filter(|record| !belongs_to_answer(record)).for_each(|record| self.post(&run, record));
        self.audit_run(&run, AuditKind::Regenerated { replaced });
        Ok(run)
    }
}
