//! `kind = "workflow"`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Mount, mount,
    roster::{BoundKeys, Roster, bounded},
};
use crate::{
    ScriptLimits, WorkflowTool,
    config::{
        Builder, Key,
        hooks::RosterHook,
        values::{Apply, Span},
    },
    define_workflow_tool,
};

#[derive(Deserialize, JsonSchema)]
pub(in crate::config) struct WorkflowKeys {
    /// A name that no other tool has. The default is its own.
    id: Option<String>,
    /// Replaces the default guidance on writing scripts. The children's signatures still follow it.
    description: Option<String>,
    /// How long a script may run, waits excluded. The default is "5s".
    script_time: Option<Span>,
    /// How many MiB of memory a script may hold. The default is 64.
    #[schemars(range(min = 1))]
    script_memory_mib: Option<usize>,
    /// How many characters of JSON a script may return. The default is 64,000.
    script_output: Option<usize>,
    #[serde(flatten)]
    bounds: BoundKeys,
    /// The roster: one table for each child, by the name of its function.
    pub(super) agents: Roster,
}

impl Builder<'_> {
    pub(super) fn workflow_tool(&mut self, at: &Key, name: &str, keys: &WorkflowKeys) -> Option<Mount> {
        let defaults = ScriptLimits::default();
        let tool = define_workflow_tool(self.tool_id(at, name, keys.id.as_deref()))
            .apply(keys.description.as_ref(), WorkflowTool::description)
            .script_limits(ScriptLimits {
                time: keys.script_time.map_or(defaults.time, Into::into),
                memory: keys.script_memory_mib.map_or(defaults.memory, |mib| mib.saturating_mul(1 << 20)),
                output: keys.script_output.unwrap_or(defaults.output),
            });
        let mut tool = bounded!(tool, keys.bounds, self.document);
        for (key, entry, child) in self.roster(at, name, &keys.agents) {
            if entry.background == Some(true) || entry.hooks.contains(&RosterHook::OnComplete) {
                let message = "A workflow's children run in the foreground. Remove `background` and on_complete.";
                self.report(&at.join("agents").join(key), message);
            }
            tool = tool.agent(key, child);
        }
        Some(mount(name, tool.build()))
    }
}
