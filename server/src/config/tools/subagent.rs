//! `kind = "subagent"`.

use std::{collections::BTreeMap, future::ready};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Mount, mount,
    roster::{BoundKeys, Roster, bounded},
};
use crate::{
    Background, Deliver, SubagentTool,
    config::{Builder, Key, hooks::RosterHook, values::Apply},
    define_subagent_tool,
};

#[derive(Deserialize, JsonSchema)]
pub(in crate::config) struct SubagentKeys {
    /// How running children find the tool after a restart, even if it is renamed. The default is its name.
    id: Option<String>,
    /// Replaces the default guidance on delegating. The roster's descriptions still follow it.
    description: Option<String>,
    /// Lets the model run children in the background.
    #[serde(default)]
    background: bool,
    /// Makes a stop of the parent cancel its background children.
    #[serde(default)]
    cancel_with_parent: bool,
    /// Adds the tools NAME_status, NAME_wait, NAME_cancel and NAME_send.
    #[serde(default)]
    lifecycle_tools: bool,
    /// Fails a run that would finish with a background child uncollected, or a failed one not made good.
    #[serde(default)]
    fail_closed: bool,
    /// The targets that the model's `deliver` argument may name, such as "ops", "slack:C0123" or "slack:*".
    #[serde(default)]
    deliver: Vec<String>,
    /// More such targets, each list for one scope alone.
    #[serde(default)]
    deliver_by_scope: BTreeMap<String, Vec<String>>,
    #[serde(flatten)]
    bounds: BoundKeys,
    /// The roster: one table for each child, by the key that the model chooses it by.
    pub(super) agents: Roster,
}

impl Builder<'_> {
    pub(super) fn subagent_tool(&mut self, at: &Key, name: &str, keys: &SubagentKeys) -> Option<Mount> {
        let tool = define_subagent_tool(self.tool_id(at, name, keys.id.as_deref()))
            .apply(keys.description.as_ref(), SubagentTool::description)
            .apply_if(keys.lifecycle_tools, SubagentTool::lifecycle_tools)
            .apply_if(keys.fail_closed, SubagentTool::fail_closed)
            .apply(self.deliver(at, keys), SubagentTool::deliver);
        let mut tool = bounded!(tool, keys.bounds, self.document);
        for (key, entry, mut child) in self.roster(at, name, &keys.agents) {
            if entry.background.unwrap_or(keys.background) {
                let is_tied = entry.cancel_with_parent.unwrap_or(keys.cancel_with_parent);
                let background = Background::new().apply_if(is_tied, Background::cancel_with_parent);
                child = child.background(self.hook_background(name, background, &entry.hooks));
            } else if entry.hooks.contains(&RosterHook::OnComplete) {
                let at = at.join("agents").join(key).join("hooks");
                self.report(&at, "Only a background child calls on_complete. Add `background = true`.");
            }
            tool = tool.agent(key, child);
        }
        Some(mount(name, tool.build()))
    }

    fn deliver(&mut self, at: &Key, keys: &SubagentKeys) -> Option<Deliver> {
        let by_scope = keys.deliver_by_scope.clone();
        if keys.deliver.is_empty() && by_scope.is_empty() {
            return None;
        }
        if !keys.agents.values().any(|entry| entry.background.unwrap_or(keys.background)) {
            self.report(at, "Only a background child delivers. Add `background = true`.");
        }
        self.check_targets(&at.join("deliver"), &keys.deliver);
        by_scope.iter().for_each(|(scope, own)| self.check_targets(&at.join("deliver_by_scope").join(scope), own));
        Some(Deliver::to(&keys.deliver).apply_if(!by_scope.is_empty(), |deliver| {
            deliver.per_scope(move |scope| ready(Ok(by_scope.get(&*scope).cloned().unwrap_or_default())))
        }))
    }
}
