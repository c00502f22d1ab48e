//! `[limits]`, and an agent's own.

use schemars::JsonSchema;
use serde::Deserialize;

use super::values::{Apply, Span};
use crate::Limits;

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct LimitKeys {
    /// How many levels of children a root may have. The default is 5.
    depth: Option<u32>,
    /// How many children a tree may start between one send and the next. The default is 100.
    descendants: Option<u32>,
    /// How many model requests a tree's children may have in flight. The default is 16.
    #[schemars(range(min = 1))]
    concurrent_children: Option<u32>,
    /// How long a child may work, less time queued, down or awaiting a person. The default is "10m".
    child_deadline: Option<Span>,
    /// How many model requests a run may make. The default is 50.
    #[schemars(range(min = 1))]
    steps: Option<u32>,
    /// How many tools a run may call. The default is 200.
    tool_calls: Option<u32>,
    /// How many tokens a run's own requests may use.
    run_tokens: Option<u64>,
    /// What a run's own requests may cost. Its model needs a `price`.
    #[schemars(range(min = 0))]
    run_cost: Option<f64>,
    /// How many tokens a tree may use between one send and the next.
    tree_tokens: Option<u64>,
    /// What a tree may cost between one send and the next. Its models need a `price`.
    #[schemars(range(min = 0))]
    tree_cost: Option<f64>,
    /// How many characters of a child's answer its parent is handed. The default is 16,000.
    child_text: Option<usize>,
    /// How often a run may be resumed without making progress. The default is 5.
    resumes: Option<u32>,
}

impl LimitKeys {
    pub(super) fn build(&self) -> Limits {
        Limits::new()
            .apply(self.depth, Limits::depth)
            .apply(self.descendants, Limits::descendants)
            .apply(self.concurrent_children, Limits::concurrent_children)
            .apply(self.child_deadline.map(Into::into), Limits::child_deadline)
            .apply(self.steps, Limits::steps)
            .apply(self.tool_calls, Limits::tool_calls)
            .apply(self.run_tokens, Limits::run_tokens)
            .apply(self.run_cost, Limits::run_cost)
            .apply(self.tree_tokens, Limits::tree_tokens)
            .apply(self.tree_cost, Limits::tree_cost)
            .apply(self.child_text, Limits::child_text)
            .apply(self.resumes, Limits::resumes)
    }

    pub(super) fn bounds_cost(&self) -> bool {
        self.run_cost.is_some() || self.tree_cost.is_some()
    }
}
