//! What the outside world has been told and has done, kept apart from the tree's own accounts.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    protocol::{ActionId, AuditKind, MessageId, RunId},
    tree::{Changes, Limits, RunFacts},
};

#[derive(Clone, Default)]
pub(super) struct Ledger {
    pub(super) sent: BTreeSet<MessageId>,
    pub(super) answered: BTreeSet<ActionId>,
    pub(super) cancelled: BTreeSet<RunId>,
    /// Children that a stop reached, and whose notices may therefore wake nobody.
    pub(super) silenced: BTreeSet<RunId>,
    /// Calls that may not start yet.
    pub(super) unapproved: BTreeSet<String>,
    pub(super) begun: BTreeSet<String>,
    /// Background children whose callback has answered, and whether it sent a trigger.
    pub(super) reported: BTreeMap<RunId, bool>,
    /// Children that were collected, or whose answer was regenerated. They need no notice.
    pub(super) excused: BTreeSet<RunId>,
    /// Messages that a step was shown.
    pub(super) shown: BTreeSet<MessageId>,
    /// Messages, regenerations and waking notices. Each may start one run.
    pub(super) causes: usize,
    starts_in_span: u32,
    tokens_in_span: u64,
    tokens_by_run: BTreeMap<RunId, u64>,
}

impl Ledger {
    pub(super) fn read(&mut self, changes: &Changes, limits: &Limits) {
        for event in &changes.audit {
            match event.kind {
                AuditKind::Sent { .. } | AuditKind::Triggered { .. } | AuditKind::Regenerated { .. }
                    if event.user.is_some() =>
                {
                    (self.starts_in_span, self.tokens_in_span) = (0, 0);
                    self.causes += 1;
                }
                AuditKind::Delegated { .. } => self.starts_in_span += 1,
                _ => {}
            }
            assert!(self.starts_in_span <= limits.max_descendants(), "promise 8: too many children started");
        }
        if changes.deleted {
            *self = Self::default();
        }
    }

    pub(super) fn spend(&mut self, run: &RunFacts, tokens: u64, limits: &Limits) {
        self.tokens_in_span += tokens;
        assert!(self.tokens_in_span <= limits.max_tree_tokens(), "promise 8: the tree passed its budget");
        let by_run = self.tokens_by_run.entry(run.run_id.clone()).or_default();
        *by_run += tokens;
        assert!(*by_run <= run.terms.limits.max_run_tokens(), "promise 8: a run passed its budget");
    }
}
