//! Traces and metrics. Both are drawn from what a tree has committed, so they agree with the audit record.
#![cfg_attr(not(all(feature = "otel", feature = "prometheus")), allow(dead_code, reason = "each feature reads a part"))]

#[cfg(feature = "prometheus")]
mod metrics;
#[cfg(feature = "otel")]
mod traces;
mod witness;

use std::time::Duration;

#[cfg(feature = "prometheus")]
pub use self::metrics::Metrics;
#[cfg(feature = "otel")]
pub use self::traces::Traces;
pub(crate) use self::witness::Witness;
use crate::{
    protocol::{Millis, RunId, Scope, ToolPart, Usage},
    tree::RunRecord,
};

/// A piece of a run's work that has ended.
pub(crate) struct Finished<'a> {
    scope: &'a Scope,
    run: &'a RunRecord,
    /// The run that nothing delegated, from which this one descends.
    origin: &'a RunId,
    /// That of a request, or of a run's last one.
    provider: Option<&'a str>,
    started_at: Millis,
    ended_at: Millis,
    work: Work<'a>,
}

enum Work<'a> {
    Run,
    Request { model: &'a str, usage: Usage, failed: bool },
    Call(&'a ToolPart),
}

/// Where telemetry goes. It must never block.
pub(crate) trait Observer: Send + Sync {
    fn finished(&self, work: &Finished<'_>);

    fn committed(&self, _took: Duration, _recoveries: u64) {}

    /// A tree came into memory (1) or left it (-1).
    fn held(&self, _change: i8) {}

    /// Sends what is still buffered. This alone may block.
    fn flush(&self) {}
}
