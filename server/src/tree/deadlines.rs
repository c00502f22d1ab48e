//! A child's deadline, whose clock runs only while the child can work.

use super::{Phase, Tree};
use crate::protocol::{Error, ErrorCode, Millis, RunId, RunStatus};

impl Tree {
    /// When the owner should next send [`Event::Tick`](super::Event::Tick).
    pub(crate) fn next_deadline(&self) -> Option<Millis> {
        self.deadlines.first().map(|(due, _)| *due)
    }

    pub(super) fn run_clock(&mut self, id: &RunId) {
        let run = &mut self.runs[id];
        let is_queued = run.record.phase == Phase::Stepping && (run.step.is_none() || run.awaits_budget);
        let should_run = run.record.link.is_some() && run.record.status == RunStatus::Running && !is_queued;
        match run.clock {
            None if should_run => {
                let allowed =
                    Millis::try_from(run.record.terms.limits.max_child_time().as_millis()).unwrap_or(Millis::MAX);
                let due = self.now.saturating_add(allowed - run.record.worked);
                run.clock = Some((self.now, due));
                self.deadlines.insert((due, id.clone()));
            }
            Some((_, due)) if !should_run => {
                self.bank_time(id);
                self.runs[id].clock = None;
                self.deadlines.remove(&(due, id.clone()));
            }
            _ => {}
        }
    }

    /// Adds the time worked so far to the record, so that a restart does not renew the deadline.
    pub(super) fn bank_time(&mut self, id: &RunId) {
        let run = &mut self.runs[id];
        if let Some((since, _)) = &mut run.clock {
            run.record.worked += self.now - std::mem::replace(since, self.now);
        }
    }

    pub(super) fn expire(&mut self) {
        let due = self.deadlines.iter().take_while(|(due, _)| *due <= self.now);
        for id in due.map(|(_, id)| id.clone()).collect::<Vec<_>>() {
            let allowed = humantime::format_duration(self.runs[&id].record.terms.limits.max_child_time());
            self.fail(&id, Error::new(ErrorCode::TimedOut, format!("The run passed its deadline of {allowed}.")));
        }
    }
}
