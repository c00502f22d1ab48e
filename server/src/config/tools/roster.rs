//! `[tools.NAME.agents.KEY]`: the children that a tool may call.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    PermissionMode, Specialist, Visibility,
    config::{
        Builder, Key,
        hooks::RosterHook,
        limits::LimitKeys,
        values::{Apply, Table},
    },
    specialist,
};

pub(in crate::config) type Roster = Table<EntryKeys>;

// What a tool or one of its entries narrows for each child.
#[derive(Deserialize, JsonSchema)]
pub(super) struct BoundKeys {
    /// Has a person approve before a child starts. In a workflow, that is asked once for each script.
    #[serde(default)]
    pub(super) approval: bool,
    /// Narrows the limits of each child and its descendants.
    #[serde(default)]
    pub(super) limits: LimitKeys,
    /// Narrows what each child's tools may do without asking.
    pub(super) permission_mode: Option<PermissionMode>,
    /// Narrows the directory that each child's tools are handed.
    pub(super) working_directory: Option<PathBuf>,
}

/// Applies [`BoundKeys`] to a tool or an entry, whose builders have the same methods and no common trait.
macro_rules! bounded {
    ($builder:expr, $keys:expr, $document:expr) => {
        $builder
            .apply_if($keys.approval, |it| it.needs_approval())
            .limits($keys.limits.build())
            .apply($keys.permission_mode, |it, mode| it.permission_mode(mode))
            .apply($keys.working_directory.as_ref(), |it, path| it.working_directory($document.resolve(path)))
    };
}
pub(super) use bounded;

#[derive(Deserialize, JsonSchema)]
pub(in crate::config) struct EntryKeys {
    /// The name of one of `[agents]`. The default is this entry's key.
    agent: Option<String>,
    /// Tells the parent's model when to choose this child. The default is the agent's own description.
    description: Option<String>,
    /// Tags its threads.
    category: Option<String>,
    /// Whether ordinary lists show its threads. The default is "hidden".
    visibility: Option<Visibility>,
    /// Whether the model may run this child in the background. The default is the tool's.
    pub(super) background: Option<bool>,
    /// Whether a stop of the parent cancels it in the background. The default is the tool's.
    pub(super) cancel_with_parent: Option<bool>,
    #[serde(flatten)]
    bounds: BoundKeys,
    /// The `[models]` that a call's `model` argument may choose from.
    #[serde(default)]
    pub(in crate::config) allow_models: Vec<String>,
    /// The child's tools that a call's `tools` argument may narrow it to.
    #[serde(default)]
    allow_tools: Vec<String>,
    /// The modes that a call's `permissionMode` argument may narrow it to.
    #[serde(default)]
    allow_permission_modes: Vec<PermissionMode>,
    /// Lets a call's `outputSchema` argument replace the child's output type.
    #[serde(default)]
    allow_output_schema: bool,
    /// Puts the files of the parent's thread on each task.
    #[serde(default)]
    files: bool,
    /// Has the child read the parent's conversation before its task.
    #[serde(default)]
    conversation: bool,
    /// What `hooks_url` is asked about each delegation.
    #[serde(default)]
    pub(in crate::config) hooks: Vec<RosterHook>,
}

impl EntryKeys {
    /// The name of its agent.
    pub(in crate::config) fn agent<'a>(&'a self, key: &'a str) -> &'a str {
        self.agent.as_deref().unwrap_or(key)
    }
}

impl Builder<'_> {
    /// The entries of the roster of the tool at `at`, each with its key.
    pub(super) fn roster<'r>(
        &mut self,
        at: &Key,
        tool: &str,
        roster: &'r Roster,
    ) -> Vec<(&'r str, &'r EntryKeys, Specialist)> {
        let at = at.join("agents");
        if roster.is_empty() {
            self.report(&at, format!("The roster is empty. Add a child as [{at}.NAME]."));
        }
        let entries = roster.iter();
        entries.filter_map(|(key, it)| Some((key.as_str(), it, self.child(&at.join(key), tool, key, it)?))).collect()
    }

    /// The id under which a tool's running children find it. No other tool may have it.
    pub(super) fn tool_id(&mut self, at: &Key, name: &str, id: Option<&str>) -> String {
        let id = id.unwrap_or(name);
        let tools = self.document.value()["tools"].as_object().into_iter().flatten();
        let twin = tools.take_while(|(other, _)| *other != name).find(|(_, keys)| keys["id"] == id);
        if let Some((twin, _)) = twin {
            self.report(&at.join("id"), format!("[tools.{twin}] has this id too. Give each tool its own."));
        } else if id.is_empty() || id.trim() != id {
            self.report(&at.join("id"), "An id must not be empty or have spaces around it.");
        }
        id.to_owned()
    }

    fn child(&mut self, at: &Key, tool: &str, key: &str, keys: &EntryKeys) -> Option<Specialist> {
        let agent = self.agent(&at.join("agent"), keys.agent(key))?;
        let file = self.file;
        let Some(description) = keys.description.as_ref().or(file.agents[agent.name()].description.as_ref()) else {
            self.report(at, "Add a `description`, which tells the parent's model when to choose this child.");
            return None;
        };
        let child: Specialist = specialist(&agent, description);
        let child =
            child.apply(keys.category.as_ref(), Specialist::category).apply(keys.visibility, Specialist::visibility);
        for (index, name) in keys.allow_models.iter().enumerate() {
            self.model(&at.join("allow_models").join(index), name);
        }
        let child = bounded!(child, keys.bounds, self.document)
            .allow_models(&keys.allow_models)
            .allow_tools(&keys.allow_tools)
            .allow_permission_modes(keys.allow_permission_modes.clone())
            .apply_if(keys.allow_output_schema, Specialist::allow_output_schema)
            .apply_if(keys.files, Specialist::with_files)
            .apply_if(keys.conversation, Specialist::with_conversation);
        Some(self.hook_child(at, tool, child, &keys.hooks))
    }
}
