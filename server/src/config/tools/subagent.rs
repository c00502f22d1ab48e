//! `kind = "subagent"`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mount, mount, roster::Roster};
use crate::{
    Background, SubagentTool, Tool,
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
    /// Makes every delegation wait for a person.
    #[serde(default)]
    approval: bool,
    /// The roster: one table for each child, by the key that the model chooses it by.
    pub(super) agents: Roster,
}

impl Builder<'_> {
    pub(super) fn subagent_tool(&mut self, at: &Key, name: &str, keys: &SubagentKeys) -> Option<Mount> {
        let mut tool = define_subagent_tool(self.tool_id(at, name, keys.id.as_deref()))
            .apply(keys.description.as_ref(), SubagentTool::description);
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
        Some(mount(name, tool.build().apply_if(keys.approval, Tool::needs_approval)))
    }
}
