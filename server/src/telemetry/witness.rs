//! Reads one tree's commits for the work that ended in them.

use std::{collections::HashMap, sync::Arc, time::Instant};

use super::{Finished, Observer, Work};
use crate::{
    protocol::{AuditKind, Millis, RunId, Scope},
    tree::{Changes, Effect, EntryBody, RunRecord, Stage, Tree},
};

pub(crate) struct Witness {
    observers: Vec<Arc<dyn Observer>>,
    scope: Scope,
    /// When each running call began.
    calls: HashMap<String, Millis>,
    /// The provider of each run's latest model request.
    providers: HashMap<RunId, Option<String>>,
}

impl Witness {
    /// There is none without observers, so telemetry that is off costs one branch a commit.
    pub(crate) fn new(observers: &[Arc<dyn Observer>], scope: &Scope) -> Option<Self> {
        observers.iter().for_each(|observer| observer.held(1));
        (!observers.is_empty()).then(|| Self {
            observers: observers.to_vec(),
            scope: scope.clone(),
            calls: HashMap::new(),
            providers: HashMap::new(),
        })
    }

    /// `began` is when the commit did.
    pub(crate) fn committed(&mut self, changes: &Changes, effects: &[Effect], tree: &Tree, began: Instant) {
        let (took, now) = (began.elapsed(), tree.now());
        let settled =
            || effects.iter().filter_map(|it| if let Effect::Settled(run) = it { Some(&**run) } else { None });
        // The tree has let go of the runs that retired in this commit.
        let changed: HashMap<_, _> = settled().chain(&changes.runs).map(|run| (&run.id, run)).collect();
        let find = |id: &RunId| changed.get(id).copied().or_else(|| tree.run(id));
        let tell = |run: &RunRecord, provider: Option<&str>, started_at: Millis, ended_at: Millis, work: Work<'_>| {
            let mut origin = &run.id;
            let mut link = run.link.as_ref();
            while let Some(up) = link {
                origin = &up.parent_run;
                link = find(origin).and_then(|parent| parent.link.as_ref());
            }
            let finished = Finished { scope: &self.scope, run, origin, provider, started_at, ended_at, work };
            self.observers.iter().for_each(|observer| observer.finished(&finished));
        };

        let mut recoveries = 0;
        for event in &changes.audit {
            match (&event.kind, event.run_id.as_ref().and_then(find)) {
                (AuditKind::Attempted { model, provider, usage, error, started_at }, Some(run)) => {
                    let request = Work::Request { model, usage: *usage, failed: error.is_some() };
                    tell(run, provider.as_deref(), *started_at, event.at, request);
                    self.providers.insert(run.id.clone(), provider.clone());
                }
                (AuditKind::Recovered { .. }, _) => recoveries += 1,
                _ => {}
            }
        }
        for entry in &changes.entries {
            if let EntryBody::Call(call) = &entry.body
                && call.stage == Stage::Done
                && let Some(started_at) = self.calls.remove(&call.part.tool_call_id)
                && let Some(run) = find(&call.run_id)
            {
                tell(run, None, started_at, now, Work::Call(&call.part));
            }
        }
        for run in settled() {
            let provider = self.providers.remove(&run.id).flatten();
            tell(run, provider.as_deref(), run.created_at, run.ended_at.unwrap_or(now), Work::Run);
        }
        self.observers.iter().for_each(|observer| observer.committed(took, recoveries));
    }

    /// A call that is replayed began no later than the children that it had started.
    pub(crate) fn starting(&mut self, effects: &[Effect], tree: &Tree) {
        for effect in effects {
            if let Effect::Call(job) = effect {
                let children = job.children.iter().filter_map(|child| tree.run(&child.run_id));
                self.calls
                    .insert(job.call_id.clone(), children.map(|run| run.created_at).fold(tree.now(), Millis::min));
            }
        }
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.observers.iter().for_each(|observer| observer.held(-1));
    }
}
