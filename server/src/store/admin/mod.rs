//! What only admins read and remove.

mod lists;
mod purge;
mod tree;
mod usage;

pub(crate) use purge::Root;

use crate::{
    protocol::{AdminRun, Millis},
    tree::RunRecord,
};

/// A run's id starts with the time at which it was accepted, so `runs_by_id` also finds runs by time.
fn first_run_id_at(time: Millis) -> String {
    format!("run_{:011x}", time.clamp(0, (1 << 44) - 1))
}

impl From<RunRecord> for AdminRun {
    fn from(record: RunRecord) -> Self {
        Self {
            run: record.to_wire(),
            thread_id: record.thread_id,
            agent: record.agent,
            background: record.link.as_ref().is_some_and(|link| link.background),
            parent_run_id: record.link.map(|link| link.parent_run),
            detail: record.error.and_then(|error| error.detail),
        }
    }
}
