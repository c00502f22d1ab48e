//! What users, models, tools, clocks and machines may do, in any order.

use std::{collections::BTreeSet, time::Duration};

use fastrand::Rng;
use serde_json::json;

use super::{
    promises,
    world::{Budget, INPUT_TOKENS, World},
};
use crate::{
    protocol::{ActionKind, Error, MessageId, Part, RunId, SendInput, Stop, ThreadId, TriggerInput, WhenBusy},
    tree::*,
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Move {
    Send,
    Trigger,
    Stop,
    Regenerate,
    Delete,
    Answer,
    ModelAnswers,
    ModelCalls,
    ModelFalters,
    Delegate,
    SteerOrCancelChild,
    AwaitChild,
    ToolReturns,
    Callback,
    Tick,
    Park,
    Suspend,
    Crash,
}

impl Move {
    pub(super) const WEIGHTED: [(Self, usize); 18] = [
        (Self::Send, 18),
        (Self::Trigger, 4),
        (Self::Stop, 6),
        (Self::Regenerate, 3),
        (Self::Delete, 1),
        (Self::Answer, 10),
        (Self::ModelAnswers, 28),
        (Self::ModelCalls, 40),
        (Self::ModelFalters, 5),
        (Self::Delegate, 44),
        (Self::SteerOrCancelChild, 4),
        (Self::AwaitChild, 6),
        (Self::ToolReturns, 26),
        (Self::Callback, 16),
        (Self::Tick, 3),
        (Self::Park, 5),
        (Self::Suspend, 2),
        (Self::Crash, 7),
    ];
    pub(super) const WINDING_DOWN: [Self; 4] = [Self::Callback, Self::ModelAnswers, Self::ToolReturns, Self::Answer];
}

impl World {
    /// Makes the move if it can be made, and else one that can. Some inputs share a commit with the next.
    pub(super) fn play(&mut self, kind: Move, seed: u64) {
        self.dice = Rng::with_seed(seed);
        self.now += self.dice.i64(0..3);
        if self.suspended && !matches!(kind, Move::Delegate | Move::ToolReturns | Move::SteerOrCancelChild) {
            self.restart();
        }
        let mut tries = [kind, Move::ModelCalls, Move::Callback, Move::Delegate, Move::Send].into_iter();
        while tries.next().is_some_and(|kind| !self.make(kind) && !self.suspended) {}
        if self.dice.u8(..4) > 0 {
            self.commit();
        }
    }

    pub(super) fn make(&mut self, kind: Move) -> bool {
        match kind {
            Move::Send | Move::Trigger => self.send(kind),
            Move::Stop => self.stop(),
            Move::Regenerate => self.regenerate(),
            Move::Delete => self.delete(),
            Move::Answer => self.answer(),
            Move::ModelAnswers | Move::ModelCalls | Move::ModelFalters => self.model(kind),
            Move::Delegate => self.delegate(),
            Move::SteerOrCancelChild => self.steer_or_cancel(),
            Move::AwaitChild => self.await_child(),
            Move::ToolReturns => self.tool_returns(),
            Move::Callback => self.callback(),
            Move::Tick => self.tick(),
            Move::Park => self.park(),
            Move::Suspend => self.suspend(),
            Move::Crash => self.crash(),
        }
        .is_some()
    }

    fn one_in(&mut self, odds: u8) -> bool {
        self.dice.u8(..odds) == 0
    }

    fn unique(&mut self, prefix: &str) -> String {
        self.serial += 1;
        format!("{prefix}{}", self.serial)
    }

    fn some_thread(&mut self) -> ThreadId {
        let any = self.dice.choice(self.store.threads.keys()).cloned();
        any.filter(|_| self.one_in(3)).unwrap_or_else(|| self.root.clone())
    }

    fn some_run(&mut self) -> Option<RunId> {
        self.dice.choice(self.store.live_runs().map(|run| run.id.clone()).collect::<Vec<_>>())
    }

    fn held_runs(&mut self) -> Vec<RunRecord> {
        self.tree().runs.values().map(|run| run.record.clone()).collect()
    }

    fn send(&mut self, kind: Move) -> Option<()> {
        let (thread, mut start) = (self.some_thread(), self.start.clone());
        if thread != self.root {
            // The child's own agent sets no ceiling, so only its lineage can hold it to one.
            (start.ceiling, start.limits) = Default::default();
        }
        let nth = if self.one_in(8) { self.serial.saturating_sub(self.dice.u64(..4)) } else { self.serial + 1 };
        self.serial += 1;
        let id = MessageId::from(format!("{thread}/{nth}"));
        let modes = [WhenBusy::Queue, WhenBusy::Steer, WhenBusy::Interrupt, WhenBusy::Reject];
        let when_busy = modes.get(self.dice.usize(..6)).copied();
        let order = match kind {
            Move::Send => Order::Send {
                input: SendInput { message_id: Some(id.clone()), when_busy, .."Hello".into() },
                create: !self.store.threads.contains_key(&thread),
                start,
            },
            _ => Order::Trigger { input: TriggerInput { message_id: Some(id.clone()), .."News".into() }, start },
        };
        if self.request(&thread, order).is_ok() {
            self.ledger.sent.insert(id);
        }
        Some(())
    }

    fn stop(&mut self) -> Option<()> {
        let thread = self.some_thread();
        let stop = Stop { tree: self.one_in(4).then_some(true), run_id: self.some_run().filter(|_| self.one_in(3)) };
        let reached = promises::reach_of_stop(self.tree(), &thread, &stop);
        let is_unsettled = |id: &&RunId| self.tree().run(id).is_some_and(|run| !run.status.is_settled());
        let due: BTreeSet<RunId> = reached.runs.iter().filter(is_unsettled).cloned().collect();
        let Ok(Reply::Stopped(cancelled)) = self.request(&thread, Order::Stop(stop)) else { return None };
        assert_eq!(BTreeSet::from_iter(cancelled), due, "promise 7: a stop cancelled the wrong runs");
        self.ledger.cancelled.extend(due);
        self.ledger.silenced.extend(reached.silenced);
        Some(())
    }

    fn regenerate(&mut self) -> Option<()> {
        let thread = self.some_thread();
        // A commit starts steps, and so can move the last prompt.
        if self.tree().has_unstored_entries(&thread) {
            self.commit();
        }
        let prompt = self.thread(&thread)?.last_prompt?;
        self.request(&thread, Order::Regenerate { start: self.start.clone() }).ok()?;
        let runs = [self.held_runs(), self.store.runs.values().cloned().collect()].concat();
        let replaced =
            |run: &RunRecord| run.link.as_ref().is_some_and(|it| it.parent_thread == thread && it.position > prompt);
        for child in runs.into_iter().filter(replaced) {
            let held = self.tree().run(&child.id);
            assert!(held.is_none_or(|run| run.status.is_settled()), "promise 7: a replaced answer's child goes on");
            self.ledger.excused.insert(child.id);
        }
        Some(())
    }

    fn delete(&mut self) -> Option<()> {
        self.request(&self.root.clone(), Order::Delete).ok()?;
        self.commit();
        assert!(self.tree().runs.is_empty() && self.tree().calls.is_empty(), "promise 7: work outlived its tree");
        Some(())
    }

    fn answer(&mut self) -> Option<()> {
        let open = self.dice.choice(self.store.actions.values().filter(|it| it.open).collect::<Vec<_>>())?.clone();
        let (action, through) = (open.action, self.dice.choice(open.ancestors));
        let answer = match action.kind {
            ActionKind::Client => Resolution::Output(Ok(json!("From a browser"))),
            ActionKind::Approval if self.one_in(3) => Resolution::Deny { reason: None },
            ActionKind::Approval => {
                Resolution::Approve { edited_input: self.one_in(3).then(|| json!({ "edited": 1 })) }
            }
        };
        let approves = matches!(answer, Resolution::Approve { .. });
        let order = Order::Answer { action_id: action.action_id.clone(), answer };
        if self.request(&through.unwrap_or(action.thread_id), order).is_ok() {
            assert!(self.ledger.answered.insert(action.action_id), "an action took two answers");
            self.ledger.unapproved.retain(|call| !approves || *call != action.tool_call_id);
        }
        Some(())
    }

    fn model(&mut self, kind: Move) -> Option<()> {
        let steps = &self.work.steps;
        let able: Vec<_> = (0..steps.len()).filter(|it| steps[*it].budget != Budget::Asked).collect();
        let index = match self.stale.steps.pop().filter(|_| self.one_in(3)) {
            Some(stale) => {
                self.work.steps.push(stale);
                self.work.steps.len() - 1
            }
            None => self.dice.choice(able)?,
        };
        let (step, budget) = (self.work.steps[index].job.step.clone(), self.work.steps[index].budget);
        let is_stale = !self.tree().is_in_flight(&step);
        let Budget::Granted(usage) = budget else {
            self.work.steps[index].budget = Budget::Asked;
            self.work.steps.retain(|it| !is_stale || it.job.step != step);
            let want = Want { input_tokens: INPUT_TOKENS, output_tokens: self.dice.u64(1..40), ..Want::default() };
            self.tree().event(Event::Reserve { step, want });
            return Some(());
        };
        let mut ended = self.work.steps.swap_remove(index);
        let attempt = Attempt { usage, ..Attempt::default() };
        let event = match kind {
            Move::ModelFalters if self.dice.bool() => Event::StepFailed { step, error: Error::public("Failed.") },
            Move::ModelFalters => {
                if ended.job.run.terms.limits.has_budget() {
                    ended.budget = Budget::Unasked;
                }
                self.work.steps.extend((!is_stale).then_some(ended));
                Event::AttemptFailed { step, attempt }
            }
            _ => Event::StepFinished { step, attempt, reply: Box::new(self.reply(kind)) },
        };
        self.tree().event(event);
        Some(())
    }

    fn reply(&mut self, kind: Move) -> StepReply {
        let text = ["Answer", "Answer", " "].get(self.dice.usize(..4));
        let next = match (kind, self.dice.u8(..10)) {
            (Move::ModelCalls, _) => Next::Calls((0..self.dice.u8(1..=3)).map(|_| self.planned_call()).collect()),
            (_, 0) => Next::Finish(Verdict::Fail(Error::public("Refused."))),
            (_, 1) => Next::Finish(Verdict::Remind { reason: "hook".into(), text: "Go on.".into() }),
            _ => Next::Finish(Verdict::Complete { output: None }),
        };
        let parts = text.map(|text| Part::Text { text: (*text).into() }).into_iter().collect();
        StepReply { parts, replay: None, next }
    }

    fn planned_call(&mut self) -> PlannedCall {
        let id = self.unique("call");
        let (approval, client, replay_safe) = (self.one_in(5), self.one_in(10), !self.one_in(4));
        if approval {
            self.ledger.unapproved.insert(id.clone());
        }
        let plan = Some(Plan { approval, client, replay_safe }).filter(|_| !self.one_in(12));
        PlannedCall { id, name: "tool".into(), input: json!({}), plan: plan.ok_or_else(|| Error::public("Invalid.")) }
    }

    /// A running tool, or now and then one that has been cancelled and does not know it yet.
    fn some_call(&mut self) -> Option<CallJob> {
        let calls = if self.one_in(8) && !self.stale.calls.is_empty() { &self.stale.calls } else { &self.work.calls };
        self.dice.choice(calls).cloned()
    }

    fn delegate(&mut self) -> Option<()> {
        let call = self.some_call().filter(|call| call.answer.is_none())?;
        let thread = match self.dice.u8(..8) {
            0 => ThreadChoice::FollowUp(self.dice.choice(self.store.threads.keys())?.clone()),
            1 | 2 => ThreadChoice::Named(format!("{}/named", call.run.thread_id).into()),
            _ => ThreadChoice::New,
        };
        let named = thread.id().and_then(|id| self.thread(id));
        let wider = Limits::new().depth(9).descendants(99).concurrent_children(9).tree_tokens(u64::MAX).steps(99);
        let narrower = Limits::new().steps(3).depth(2).child_deadline(Duration::from_secs(60));
        let modes = [PermissionMode::ReadOnly, PermissionMode::Ask, PermissionMode::Auto];
        let directory = ["inner", "/", "..", "/elsewhere"].get(self.dice.usize(..24)).map(Into::into);
        let ceiling = Ceiling { mode: modes.get(self.dice.usize(..6)).copied(), directory };
        let key = self.dice.usize(..3);
        let start = ChildStart {
            key: key.to_string(),
            agent: "agent".into(),
            task: "Task".into(),
            background: self.dice.bool(),
            cancel_with_parent: self.one_in(3),
            screened: self.one_in(3),
            identity: self.one_in(8).then(|| json!("mapped")),
            mirror: [Mirror::Data, Mirror::Listed, Mirror::Hidden][key],
            bounds: vec![(if self.one_in(4) { narrower } else { wider }, ceiling)],
            thread,
            ..ChildStart::default()
        };
        let is_stopped = self.ledger.cancelled.contains(&call.run.run_id);
        let started = self.tree().start_child(&call.call_id, start, named);
        assert!(!is_stopped || started.is_err(), "promise 7: a stopped run started a child");
        Some(())
    }

    fn steer_or_cancel(&mut self) -> Option<()> {
        let (call, child, steers) = (self.some_call()?.call_id, self.some_run()?, self.dice.bool());
        let tree = self.tree();
        if steers { tree.steer_child(&call, &child, "Also".into()) } else { tree.cancel_child(&call, &child) }.ok()
    }

    fn await_child(&mut self) -> Option<()> {
        let call = self.some_call().filter(|call| call.answer.is_none())?;
        let children: Vec<_> = self.store.live_runs().filter_map(|run| run.as_child_of(&call.run.thread_id)).collect();
        let child = self.dice.choice(children)?.run_id;
        self.tree().await_children(&call.call_id, &[child]);
        Some(())
    }

    /// Most tools wait for their foreground children. A few give up on them.
    fn tool_returns(&mut self) -> Option<()> {
        let gives_up = self.one_in(6);
        let tree = self.tree.as_ref()?;
        let is_free = |call: &&CallJob| {
            gives_up || !tree.is_running(&call.call_id) || tree.calls[&call.call_id].blockers.is_empty()
        };
        let calls: Vec<_> = self.work.calls.iter().chain(self.stale.calls.last()).filter(is_free).cloned().collect();
        let CallJob { call_id, run, .. } = self.dice.choice(calls)?;
        self.work.calls.retain(|it| it.call_id != call_id);
        self.stale.calls.retain(|it| it.call_id != call_id);

        let children = self.store.runs.values().filter_map(|it| it.as_child_of(&run.thread_id));
        let ended: Vec<_> = children.filter(|it| it.background && it.outcome.is_some()).map(|it| it.run_id).collect();
        let collected = Vec::from_iter(self.dice.choice(ended).filter(|_| self.one_in(4)));
        if self.tree().is_running(&call_id) {
            self.ledger.excused.extend(collected.clone());
        }
        let result = if collected.is_empty() && self.one_in(5) { Err(Error::public("Failed.")) } else { Ok(json!(1)) };
        self.tree().event(Event::CallFinished { call_id, result, collected });
        Some(())
    }

    fn callback(&mut self) -> Option<()> {
        let ReportJob { outcome, link, .. } = match self.stale.reports.pop() {
            Some(stale) => stale,
            None => self.work.reports.swap_remove(self.dice.choice(0..self.work.reports.len())?),
        };
        let ChildOutcome { run_id, status, text, output, error, .. } = outcome;
        let trigger = (link.background && !self.one_in(8)).then(|| "A child settled.".into());
        if link.background && self.tree().awaits_report(&run_id) {
            self.ledger.causes += usize::from(!self.ledger.silenced.contains(&run_id));
            assert!(self.ledger.reported.insert(run_id.clone(), trigger.is_some()).is_none(), "promise 3: two reports");
        }

        let (is_silenced, runs_before) = (self.ledger.silenced.contains(&run_id), self.tree().runs.len());
        let report = Report { status, text, output, error, order: 0 };
        self.tree().event(Event::Reported { run_id, report, trigger: trigger.map(Box::new), deliveries: Vec::new() });
        assert!(!is_silenced || self.tree().runs.len() == runs_before, "promise 7: a stopped child woke its parent");
        Some(())
    }

    fn tick(&mut self) -> Option<()> {
        self.tree.as_ref()?;
        self.now += self.dice.i64(0..400_000);
        self.tree().event(Event::Tick);
        assert!(self.tree().next_deadline().is_none_or(|due| due >= self.now), "promise 8: a deadline was missed");
        Some(())
    }

    fn crash(&mut self) -> Option<()> {
        self.tree.as_ref()?;
        self.restart();
        Some(())
    }

    fn park(&mut self) -> Option<()> {
        self.commit();
        self.tree.as_ref().filter(|tree| !tree.is_working())?;
        self.restart();
        Some(())
    }
}
