//! Carries a child's status and outcome to its parent, exactly once.

use super::{
    CardPlace, Effect, EntryBody, MessageKind, MessageRecord, Parcel, Phase, Report, ReportJob, RunRecord, TaskId,
    Tree, cut_and_mark, text::preview_of,
};
use crate::protocol::{
    AuditKind, DelegationStatus, DeliveryMessage, Error, RunId, RunStatus, SubagentToolData, Target, TriggerInput,
};

impl Tree {
    pub(super) fn awaits_report(&self, id: &RunId) -> bool {
        let unreported = |run: &RunRecord| run.link.as_ref().is_some_and(|link| link.report.is_none());
        self.run(id).is_some_and(|run| run.phase == Phase::Settled && unreported(run))
    }

    /// A child has settled. Its report is made at once unless the parent's code must see it first.
    pub(super) fn begin_report(&mut self, id: &RunId) {
        let run = &self.runs[id].record;
        let Some(link) = &run.link else { return };
        let (parent, usage) = (link.parent_run.clone(), run.total_usage());
        if !link.background && !self.is_running(&link.call_id) {
            self.report(id, Report { text: String::new(), ..raw_report(run) }, None);
        } else if !link.is_plain() {
            self.pending.tasks.push(TaskId::Report(id.clone()));
            self.tell_parent(id);
        } else {
            self.report(id, raw_report(run), None);
        }
        self.credit_descendant(&parent, usage);
    }

    pub(super) fn report_job(&self, id: &RunId) -> Option<ReportJob> {
        let run = self.run(id).filter(|_| self.awaits_report(id))?;
        let link = run.link.clone()?;
        let parent = (&self.runs[&link.parent_run].record).into();
        let input = self.calls.get(&link.call_id).map(|call| call.record.part.input.clone()).unwrap_or_default();
        Some(ReportJob {
            parent,
            input,
            outcome: run.outcome(&link, raw_report(run)),
            link,
            max_text: run.terms.limits.max_child_text(),
        })
    }

    /// Stores a child's report together with its trigger, which is why neither can be lost or doubled.
    pub(super) fn report(&mut self, id: &RunId, mut report: Report, trigger: Option<TriggerInput>) {
        self.record.reports += 1;
        report.order = self.record.reports;
        let run = self.edit_run(id);
        report.text = cut_and_mark(&report.text, run.terms.limits.max_child_text());
        run.answer = String::new();
        let Some(link) = &mut run.link else { return };
        link.report = Some(report.clone());
        link.collected |= !link.background;
        let link = link.clone();
        let outcome = run.outcome(&link, report);

        self.pending.effects.push(Effect::Reported(Box::new(outcome)));
        self.runs[&link.parent_run].unreported.remove(id);
        if let Some(call) = self.calls.get_mut(&link.call_id).filter(|_| !link.background) {
            call.blockers.remove(id);
            call.reported.insert((self.record.reports, id.clone()));
        }
        self.tell_parent(id);

        let Some(trigger) = trigger else { return };
        let kind = MessageKind::Notice { child: id.clone(), position: link.position, quiet: link.quiet };
        let mut notice = self.trigger_message(TriggerInput { message_id: None, ..trigger }, kind);
        let kind = AuditKind::Triggered { message_id: notice.message.id.clone(), child_run_id: Some(id.clone()) };
        self.audit_run(&link.parent_run, kind);
        if link.quiet && self.threads[&link.parent_thread].queue.is_empty() {
            notice.message.run_id = link.parent_run;
            self.append(&link.parent_thread, notice);
        } else {
            let parent = &self.runs[&link.parent_run].record;
            self.wake(&link.parent_thread, notice, parent.caller.clone(), parent.terms.clone());
        }
    }

    /// These are committed with the child's report, and so only once.
    pub(super) fn post_deliveries(&mut self, id: &RunId, deliveries: Vec<(Target, DeliveryMessage)>) {
        let Some(parent_thread) = self.runs[id].record.link.as_ref().map(|it| it.parent_thread.clone()) else { return };
        for (target, message) in deliveries {
            let parent_thread = parent_thread.clone();
            let parcel = Parcel { id: self.mint("dlv"), parent_thread, target, message, at: self.now };
            self.pending.deliveries.push(parcel);
        }
    }

    /// Ends a child whose outcome nobody wants any more. No hook has seen its text, so its report has none.
    pub(super) fn abandon(&mut self, id: &RunId) {
        self.cancel(id);
        if self.awaits_report(id) {
            self.pending.effects.push(Effect::Cancel(TaskId::Report(id.clone())));
            let report = Report { text: String::new(), output: None, ..raw_report(&self.runs[id].record) };
            self.report(id, report, None);
        }
    }

    /// A call's result carries these children's outcomes, so the triggers that the model has not seen are withdrawn.
    pub(super) fn collect(&mut self, call_id: &str, children: &[RunId]) {
        if children.is_empty() {
            return;
        }
        let run = self.calls[call_id].record.run_id.clone();
        let thread = self.calls[call_id].thread_id.clone();
        let is_carried =
            |message: &mut MessageRecord| message.child().is_some_and(|(child, _)| children.contains(child));
        for notice in self.edit_run(&run).inbox.extract_if(.., is_carried).collect::<Vec<_>>() {
            // News of an earlier turn's child is kept, in case a regeneration replaces the result that carries it.
            if notice.child().map(|(_, position)| position) < self.threads[&thread].record.last_prompt {
                self.append(&thread, MessageRecord { withheld: true, hidden: true, ..notice });
            }
        }
        children.iter().for_each(|child| self.mark_collected(child));
    }

    pub(super) fn mark_collected(&mut self, child: &RunId) {
        if self.runs.contains_key(child)
            && let Some(link) = &mut self.edit_run(child).link
        {
            link.collected = true;
        }
    }

    /// A child changed in a way that may unblock its parent.
    pub(super) fn tell_parent(&mut self, id: &RunId) {
        let Some(link) = &self.runs[id].record.link else { return };
        self.unsettled.insert(link.parent_run.clone());
        // A later run of the parent's thread may be waiting for it.
        self.unsettled.extend(self.threads[&link.parent_thread].queue.front().cloned());
        self.show_card(id);
    }

    /// Mirrors a child onto its parent's transcript.
    pub(super) fn show_card(&mut self, id: &RunId) {
        let run = &self.runs[id];
        let Some(link) = &run.record.link else { return };
        let Some(place) = link.card.clone() else { return };
        let report = link.report.as_ref();
        let card = SubagentToolData {
            agent: link.label.clone(),
            agent_id: link.registered.then(|| run.record.agent.clone()),
            thread_id: run.record.thread_id.clone(),
            run_id: id.clone(),
            tool_call_id: link.call_id.clone(),
            status: report.map_or(DelegationStatus::Running, |_| delegation_status(run.record.status)),
            title: self.threads[&run.record.thread_id].record.summary.title.clone(),
            background: link.background,
            waiting: self.waits(id),
            activity: run.open_calls.first().map(|(_, call)| self.calls[call].record.part.name().to_owned()),
            result_preview: report.and_then(|report| preview_of(&report.text)),
            output: report.and_then(|report| report.output.clone()),
            error: report.and_then(|report| report.error.clone().or(run.record.error.as_ref().map(Error::info))),
            usage: run.record.total_usage(),
            started_at: run.record.created_at,
            ended_at: report.and(run.record.ended_at),
        };
        match place {
            CardPlace::Listed { message_id, slot } => {
                let key = (link.parent_thread.clone(), link.position, slot);
                self.pending.entries.insert(key, EntryBody::Card { message_id, card });
            }
            CardPlace::Data if self.calls.contains_key(&card.tool_call_id) => {
                let mirroring = report.is_none();
                let record = &mut self.edit_call(&card.tool_call_id).record;
                (record.mirroring, record.part.data) = (mirroring, serde_json::to_value(card).ok());
            }
            CardPlace::Data => {}
        }
    }
}

fn raw_report(run: &RunRecord) -> Report {
    Report {
        status: delegation_status(run.status),
        text: run.answer.clone(),
        output: run.output.clone(),
        error: run.error.as_ref().map(Error::info),
        order: 0,
    }
}

fn delegation_status(status: RunStatus) -> DelegationStatus {
    match status {
        RunStatus::Completed => DelegationStatus::Completed,
        RunStatus::Failed => DelegationStatus::Failed,
        RunStatus::Cancelled => DelegationStatus::Cancelled,
        RunStatus::Queued | RunStatus::Running | RunStatus::Waiting => DelegationStatus::Running,
    }
}
