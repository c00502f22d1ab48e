//! Usage, and the budgets that requests reserve from before they start.

use std::mem::take;

use super::{Attempt, Effect, Tree, Want};
use crate::protocol::{AuditKind, Error, RunId, Usage};

impl Tree {
    pub(super) fn charge(&mut self, id: &RunId, attempt: Attempt) {
        let reserved = self.edit_run(id).reserved.take();
        let usage = attempt.usage.or(reserved).unwrap_or_default();
        self.spend(id, usage);
        let started_at = attempt.started_at.unwrap_or(self.now);
        let (model, provider) = (attempt.model, attempt.provider.map(str::to_owned));
        self.audit_run(id, AuditKind::Attempted { model, provider, started_at, usage, error: attempt.error });
    }

    /// A request that was cut off never says what it used, so it is charged all that it might have.
    pub(super) fn forfeit_reservation(&mut self, id: &RunId) {
        if let Some(reserved) = self.runs[id].record.reserved.take() {
            self.spend(id, reserved);
            self.audit_run(id, AuditKind::Forfeited { usage: reserved });
        }
    }

    fn spend(&mut self, id: &RunId, usage: Usage) {
        self.edit_run(id).usage += usage;
        self.record.spent += usage;
        self.credit_threads(id, usage);
    }

    pub(super) fn credit_descendant(&mut self, parent: &RunId, usage: Usage) {
        self.edit_run(parent).descendant_usage += usage;
        self.credit_threads(parent, usage);
    }

    fn credit_threads(&mut self, id: &RunId, usage: Usage) {
        let run = &self.runs[id].record;
        // A direct send to a child has no parent run to pass its usage up.
        let root = (run.link.is_none() && run.thread_id != self.root).then(|| self.root.clone());
        for thread in [run.thread_id.clone()].into_iter().chain(root) {
            self.edit_thread(&thread).summary.usage += usage;
        }
    }

    /// Grants the reservations that fit, and fails the runs that never could. Returns whether it failed any.
    pub(super) fn grant(&mut self) -> bool {
        let mut failed = false;
        for (step, want) in take(&mut self.wants) {
            if !self.is_in_flight(&step) {
                continue;
            }
            let id = &step.run_id;
            let output_tokens = self.affordable(id, want, Usage::default());
            if output_tokens == 0 {
                self.fail(id, Error::spent_budget("does not cover another model request"));
                failed = true;
            } else if self.affordable(id, want, self.reserved()) < output_tokens {
                self.runs[id].awaits_budget = true;
                self.unsettled.insert(id.clone());
                self.wants.push_back((step, want));
            } else {
                let cost =
                    want.price.map(|(input, output)| input * want.input_tokens as f64 + output * output_tokens as f64);
                let reserved = Usage { input_tokens: want.input_tokens, output_tokens, cost, ..Usage::default() };
                self.edit_run(id).reserved = Some(reserved);
                self.runs[id].awaits_budget = false;
                self.pending.effects.push(Effect::Granted { step, output_tokens });
            }
        }
        failed
    }

    fn reserved(&self) -> Usage {
        let mut total = Usage::default();
        self.in_flight.iter().filter_map(|id| self.runs[id].record.reserved).for_each(|reserved| total += reserved);
        total
    }

    /// How much of the wanted output fits every budget, with `held` set aside in the tree's.
    fn affordable(&self, id: &RunId, want: Want, mut held: Usage) -> u64 {
        let run = &self.runs[id].record;
        let limits = &run.terms.limits;
        held += self.record.spent;
        let budgets = [
            (run.usage, limits.max_run_tokens(), limits.max_run_cost()),
            (held, limits.max_tree_tokens(), limits.max_tree_cost()),
        ];
        budgets.into_iter().fold(want.output_tokens, |output, (used, tokens, cost)| {
            let by_tokens = tokens.saturating_sub(used.tokens()).saturating_sub(want.input_tokens);
            let (input_price, output_price) = want.price.unwrap_or_default();
            let left = cost - used.cost.unwrap_or(0.0) - input_price * want.input_tokens as f64;
            let by_cost = match output_price > 0.0 {
                true => (left / output_price) as u64,
                false if left < 0.0 => 0,
                false => u64::MAX,
            };
            output.min(by_tokens).min(by_cost)
        })
    }
}
