//! Starts children, and lets a parent's tools steer and cancel them.

use std::sync::Arc;

use super::{
    Caller, CardPlace, Child, ChildStart, Lineage, Link, MessageKind, MessageRecord, Mirror, Phase, Terms,
    ThreadChoice, ThreadRecord, Tree, entries::FIRST_CARD_SLOT, text::title_of,
};
use crate::protocol::{AuditKind, Error, ErrorCode, Result, RunId, Stop, ThreadId, ThreadSummary};

impl Tree {
    /// Starts a child for a call, or finds the one that the call already started under this key.
    pub(crate) fn start_child(
        &mut self,
        call_id: &str,
        start: ChildStart,
        named: Option<ThreadRecord>,
    ) -> Result<Child> {
        self.check_running(call_id)?;
        let id = match self.calls[call_id].children.get(&start.key) {
            Some(id) => id.clone(),
            None => self.delegate(call_id, start, named)?,
        };
        self.advance();
        self.runs[&id].record.as_child().ok_or_else(|| Error::private("a child has no link"))
    }

    /// Gives a child of the calling thread a message at its next step.
    pub(crate) fn steer_child(&mut self, call_id: &str, child: &RunId, text: String) -> Result<()> {
        let ended = || Error::public("That run has ended. Delegate again with its threadId for a follow-up.");
        let thread = self.unsettled_child(call_id, child)?.ok_or_else(ended)?;
        self.check_room(&thread)?;
        let identity = self.runs[&self.calls[call_id].record.run_id].record.caller.identity.clone();
        let message_id = self.post_prompt(child, text.into());
        self.audit_run(child, AuditKind::Sent { message_id, identity });
        self.advance();
        Ok(())
    }

    /// Cancels a child of the calling thread, unless it has ended.
    pub(crate) fn cancel_child(&mut self, call_id: &str, child: &RunId) -> Result<()> {
        if let Some(thread) = self.unsettled_child(call_id, child)? {
            self.stop(&thread, &Stop { run_id: Some(child.clone()), tree: None });
            self.advance();
        }
        Ok(())
    }

    /// The children that a run has started, oldest first.
    pub(crate) fn children_of(&self, run: &RunId) -> Vec<Child> {
        let ids = self.runs.get(run).into_iter().flat_map(|run| &run.children);
        ids.filter_map(|id| self.runs[id].record.as_child()).collect()
    }

    fn check_running(&self, call_id: &str) -> Result<()> {
        if self.is_running(call_id) { Ok(()) } else { Err(Error::new(ErrorCode::Cancelled, "The call has ended.")) }
    }

    fn unsettled_child(&self, call_id: &str, child: &RunId) -> Result<Option<ThreadId>> {
        self.check_running(call_id)?;
        let is_ours = |link: &Link| link.parent_thread == self.calls[call_id].thread_id;
        let run = self.run(child).filter(|run| run.phase != Phase::Settled && run.link.as_ref().is_some_and(is_ours));
        Ok(run.map(|run| run.thread_id.clone()))
    }

    fn delegate(&mut self, call_id: &str, start: ChildStart, named: Option<ThreadRecord>) -> Result<RunId> {
        let parent_id = self.calls[call_id].record.run_id.clone();
        let terms = Arc::new(self.child_terms(&parent_id, &start)?);
        self.count_start(&terms)?;
        let thread_id = self.child_thread(&parent_id, &start, named)?;

        let parent = &self.runs[&parent_id].record;
        let identity = parent.caller.identity.clone();
        let mapped = start.identity.is_some() || start.client_data.is_some();
        let caller = match mapped {
            false => parent.caller.clone(),
            true => Arc::new(Caller {
                identity: start.identity.clone().unwrap_or_else(|| identity.clone()),
                client_data: start.client_data.unwrap_or_else(|| parent.caller.client_data.clone()),
                user: parent.caller.user.clone(),
                origin: parent.caller.origin.clone(),
            }),
        };
        // A steering message would be obeyed under the mapped caller that it inherits.
        let is_mapped = |thread: &ThreadId| self.threads[thread].record.lineage.as_ref().is_some_and(|it| it.mapped);
        let mapped = mapped || is_mapped(&thread_id) || is_mapped(&parent.thread_id);
        let id = self.queue_run(&thread_id, caller, terms.clone());

        let thread = self.edit_thread(&thread_id);
        thread.lineage = Some(Lineage { label: start.label.clone(), mapped, terms });
        let metadata = thread.summary.metadata.get_or_insert_default();
        metadata.extend(start.metadata);
        let link =
            [("parentRunId", &*parent_id), ("parentToolCallId", call_id), ("childRunId", &id), ("agent", &start.label)];
        metadata.extend(link.map(|(key, value)| (key.to_owned(), value.into())));

        let message_id = self.calls[call_id].record.message_id.clone();
        let card = match start.mirror {
            Mirror::Hidden => None,
            Mirror::Data => Some(CardPlace::Data),
            Mirror::Listed => {
                let parent = self.edit_run(&parent_id);
                parent.children_started += 1;
                Some(CardPlace::Listed { message_id, slot: FIRST_CARD_SLOT + parent.children_started })
            }
        };
        let call = &self.calls[call_id];
        self.runs[&id].record.link = Some(Link {
            parent_thread: call.thread_id.clone(),
            parent_run: parent_id.clone(),
            call_id: call_id.to_owned(),
            position: call.position,
            tool: call.record.part.name().to_owned(),
            tool_id: start.tool_id,
            key: start.key,
            label: start.label,
            registered: start.registered,
            background: start.background,
            cancel_with_parent: start.cancel_with_parent,
            screened: start.screened,
            card,
            saved: start.saved,
            started_after: self.record.reports,
            ..Link::default()
        });
        self.tie_to_parent(&id);

        let kind = AuditKind::Delegated {
            agent: start.agent,
            child_thread_id: thread_id,
            child_run_id: id.clone(),
            task: start.task.text.clone(),
            identity,
            mapped_identity: start.identity,
            background: start.background,
        };
        self.audit_run(&parent_id, kind);
        if let Some((text, through)) = start.briefing {
            let thread = self.runs[&id].record.thread_id.clone();
            self.edit_thread(&thread).briefed = through;
            let briefing = self.user_message(None, text, MessageKind::Reminder);
            self.post(&id, MessageRecord { hidden: true, ..briefing });
        }
        self.post_prompt(&id, start.task);
        self.tell_parent(&id);
        Ok(id)
    }

    fn child_terms(&self, parent: &RunId, start: &ChildStart) -> Result<Terms> {
        let parent = &self.runs[parent].record;
        let mut terms = Terms {
            model: start.model.clone(),
            tools: start.tools.clone(),
            output_schema: start.output_schema.clone(),
            ..(*parent.terms).clone()
        };
        terms.ancestor_agents.push(parent.agent.clone());
        for (limits, ceiling) in &start.bounds {
            terms.limits = terms.limits.narrowed(limits);
            terms.ceiling = terms.ceiling.narrowed(ceiling)?;
        }
        Ok(terms)
    }

    /// A start counts even if it then fails, so that a model which keeps failing is stopped too.
    fn count_start(&mut self, terms: &Terms) -> Result<()> {
        let (starts, depth) = (terms.limits.max_descendants(), terms.limits.max_depth());
        let refuse =
            |reason: String| Err(Error::new(ErrorCode::LimitReached, format!("{reason} Do the work yourself.")));
        if self.record.child_starts >= starts {
            return refuse(format!("The limit of {starts} delegations has been reached."));
        }
        self.record.child_starts += 1;
        if terms.ancestor_agents.len() > depth as usize {
            return refuse(format!("The limit on delegation depth, {depth}, has been reached."));
        }
        Ok(())
    }

    fn child_thread(&mut self, parent: &RunId, start: &ChildStart, named: Option<ThreadRecord>) -> Result<ThreadId> {
        let parent = self.runs[parent].record.thread_id.clone();
        let existing = start.thread.id().and_then(|id| self.thread(id).cloned().or(named));
        let is_ours = |thread: &ThreadRecord| {
            thread.summary.parent_thread_id.as_ref() == Some(&parent) && thread.summary.agent == start.agent
        };
        let has_label = |thread: &ThreadRecord| thread.lineage.as_ref().is_some_and(|it| it.label == start.label);
        let id = match (&start.thread, existing) {
            (ThreadChoice::FollowUp(id), Some(thread)) if is_ours(&thread) && has_label(&thread) => {
                self.hold_thread(thread);
                return Ok(id.clone());
            }
            (ThreadChoice::FollowUp(_), _) => {
                let message = format!(
                    "That threadId is not one of your earlier \"{}\" threads. Omit threadId to start a new one.",
                    start.label
                );
                return Err(Error::new(ErrorCode::InvalidToolCall, message));
            }
            (ThreadChoice::Named(id), Some(thread)) if is_ours(&thread) => {
                self.hold_thread(thread);
                return Ok(id.clone());
            }
            (ThreadChoice::Named(id), Some(_)) => {
                let error = Error::public("The thread id chosen for this child belongs to another parent or agent.");
                return Err(error.with_detail(format!("the thread id is {id:?}")));
            }
            (ThreadChoice::Named(id), None) => id.clone(),
            (ThreadChoice::New, _) => self.mint("thr"),
        };

        let above = &self.threads[&parent].record;
        let summary = ThreadSummary {
            thread_id: id.clone(),
            agent: start.agent.clone(),
            title: start.title.as_deref().and_then(title_of),
            parent_thread_id: Some(parent.clone()),
            category: start.category.clone(),
            list_visibility: start.visibility,
            created_by: above.summary.created_by.clone(),
            ..ThreadSummary::default()
        };
        let ancestors = above.ancestors.iter().cloned().chain([parent]).collect();
        self.create_thread(ThreadRecord { summary, ancestors, ..ThreadRecord::default() });
        Ok(id)
    }

    /// Indexes a child under its parent's run and call.
    pub(super) fn tie_to_parent(&mut self, id: &RunId) {
        let Some(link) = self.runs[id].record.link.clone() else { return };
        let parent = &mut self.runs[&link.parent_run];
        parent.children.insert(id.clone());
        if link.report.is_none() {
            parent.unreported.insert(id.clone());
        }
        if let Some(call) = self.calls.get_mut(&link.call_id) {
            call.children.insert(link.key, id.clone());
            match link.report {
                _ if link.background => {}
                Some(report) => drop(call.reported.insert((report.order, id.clone()))),
                None => drop(call.blockers.insert(id.clone())),
            }
        }
    }
}
