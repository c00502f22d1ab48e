//! Stands in for a tree's owner: it commits, keeps the effects that are under way, and crashes.

use fastrand::Rng;

use super::{ledger::Ledger, moves::Move, promises, store::Store};
use crate::{
    protocol::{Millis, Part, Result, ThreadId, Usage},
    tree::*,
};

pub(super) struct World {
    pub(super) root: ThreadId,
    pub(super) start: Start,
    pub(super) store: Store,
    /// None while it is out of memory.
    pub(super) tree: Option<Tree>,
    pub(super) work: Work,
    /// Work that was cancelled, and whose report may already be on its way.
    pub(super) stale: Work,
    pub(super) ledger: Ledger,
    /// The ledger as of the last commit, which a crash goes back to.
    committed: Ledger,
    pub(super) suspended: bool,
    pub(super) now: Millis,
    pub(super) dice: Rng,
    pub(super) serial: u64,
}

#[derive(Default)]
pub(super) struct Work {
    pub(super) steps: Vec<Step>,
    pub(super) calls: Vec<CallJob>,
    pub(super) reports: Vec<ReportJob>,
}

#[derive(Clone)]
pub(super) struct Step {
    pub(super) job: StepJob,
    pub(super) budget: Budget,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Budget {
    Unasked,
    Asked,
    /// With what the attempt will report that it used.
    Granted(Option<Usage>),
}

pub(super) const INPUT_TOKENS: u64 = 10;

impl World {
    pub(super) fn new(seed: u64) -> Self {
        let mut dice = Rng::with_seed(seed);
        let mut limits = Limits::new()
            .depth(dice.u32(1..=4))
            .descendants(dice.u32(2..=12))
            .concurrent_children(dice.u32(1..=3))
            .steps(dice.u32(2..=8))
            .tool_calls(dice.u32(3..=12))
            .resumes(dice.u32(1..=5));
        if dice.u8(..3) == 0 {
            limits = limits.tree_tokens(dice.u64(40..400)).run_tokens(dice.u64(30..200));
        }
        let ceiling = Ceiling { mode: dice.bool().then_some(PermissionMode::Ask), directory: Some("/app".into()) };
        Self {
            root: "root".into(),
            start: Start { limits, ceiling, ..Start::default() },
            store: Store::default(),
            tree: None,
            work: Work::default(),
            stale: Work::default(),
            ledger: Ledger::default(),
            committed: Ledger::default(),
            suspended: false,
            now: 1,
            dice,
            serial: 0,
        }
    }

    pub(super) fn tree(&mut self) -> &mut Tree {
        let Self { root, store, now, dice, .. } = self;
        let partial = |_: &ThreadId, id: &crate::MessageId| match id.ends_with(['0', '3', '7', 'a', 'd']) {
            true => vec![Part::Text { text: "Partial".into() }],
            false => Vec::new(),
        };
        let load = || Tree::load(root.clone(), store.load(root), *now, dice.u64(..), Box::new(partial));
        self.tree.get_or_insert_with(load).at(*now)
    }

    pub(super) fn thread(&mut self, id: &ThreadId) -> Option<ThreadRecord> {
        self.tree().thread(id).cloned().or_else(|| self.store.threads.get(id).filter(|_| *id != self.root).cloned())
    }

    pub(super) fn request(&mut self, id: &ThreadId, order: Order) -> Result<Reply> {
        let regenerates = matches!(order, Order::Regenerate { .. });
        if (regenerates || order.message_id().is_some()) && self.tree().has_unstored_entries(id) {
            self.commit();
        }
        let thread = self.thread(id);
        let prompt = thread.as_ref().and_then(|it| it.last_prompt).filter(|_| regenerates).unwrap_or(i64::MAX);
        let earlier = self.store.messages(id).find(|it| Some(&it.message.id) == order.message_id());
        let named = Named {
            receipt: earlier.map(|it| it.message.run_id.clone()),
            tail: self.store.messages(id).filter(|it| it.message.position > prompt).cloned().collect(),
            thread,
        };
        let request = Request { thread_id: id.clone(), agent: "agent".into(), user: Some("user".into()), order };
        self.tree().request(request, named)
    }

    pub(super) fn commit(&mut self) {
        let Some(tree) = &mut self.tree else { return };
        let (changes, effects) = tree.take();
        promises::finished_work_never_changes(&self.store, &changes);
        self.ledger.read(&changes, &self.start.limits);
        self.store.apply(changes);
        effects.into_iter().for_each(|effect| self.perform(effect));
        self.committed = self.ledger.clone();
        promises::hold(self);
    }

    fn perform(&mut self, effect: Effect) {
        let Self { work, stale, store, ledger, .. } = self;
        match effect {
            Effect::Step(_) | Effect::Call(_) if self.suspended => panic!("work started after a shutdown began"),
            Effect::Report(_) if self.suspended => {}
            Effect::Step(job) => {
                promises::request_is_valid(store, &job);
                ledger.shown.extend(store.messages(&job.run.thread_id).map(|it| it.message.id.clone()));
                let budget = if job.run.terms.limits.has_budget() { Budget::Unasked } else { Budget::Granted(None) };
                work.steps.push(Step { job: *job, budget });
            }
            Effect::Call(job) => {
                promises::call_may_start(store, ledger, &job);
                work.calls.push(*job);
            }
            Effect::Report(job) => work.reports.push(*job),
            Effect::Cancel(TaskId::Step(id)) => stale.steps.extend(work.steps.extract_if(.., |it| it.job.step == id)),
            Effect::Cancel(TaskId::Call(id)) => stale.calls.extend(work.calls.extract_if(.., |it| it.call_id == id)),
            Effect::Cancel(TaskId::Report(id)) => {
                stale.reports.extend(work.reports.extract_if(.., |it| it.outcome.run_id == id));
            }
            Effect::Granted { step, output_tokens } => {
                let Some(step) = work.steps.iter_mut().find(|it| it.job.step == step) else { return };
                let output_tokens = self.dice.u64(output_tokens / 2..=output_tokens);
                let usage = Usage { input_tokens: INPUT_TOKENS, output_tokens, ..Usage::default() };
                ledger.spend(&step.job.run, usage.tokens(), &self.start.limits);
                step.budget = Budget::Granted((self.dice.u8(..4) > 0).then_some(usage));
            }
            _ => {}
        }
    }

    pub(super) fn suspend(&mut self) -> Option<()> {
        self.commit();
        self.tree.as_mut()?.suspend();
        self.suspended = true;
        self.work = Work { calls: std::mem::take(&mut self.work.calls), ..Work::default() };
        self.commit();
        Some(())
    }

    /// Loses whatever was not committed. As in a real start, only a tree that was stored with work is loaded.
    pub(super) fn restart(&mut self) {
        (self.tree, self.work, self.stale, self.suspended) = Default::default();
        self.ledger = self.committed.clone();
        if self.store.tree.activity != Activity::Idle {
            self.tree();
        }
    }

    /// With willing models, tools and people, everything settles.
    pub(super) fn run_to_the_end(mut self) {
        if self.suspended {
            self.restart();
        }
        for _ in 0..2000 {
            self.commit();
            if !Move::WINDING_DOWN.into_iter().any(|kind| self.make(kind)) {
                return promises::nothing_is_left(&self);
            }
        }
        panic!("the tree never came to rest");
    }
}
