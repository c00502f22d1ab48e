//! A checked app, in which code is found by name.

use std::{collections::HashMap, sync::Arc};

use indexmap::IndexMap;

use super::{AgentDef, App, MountedTool, ToolDef};
use crate::{
    model::ModelHandle,
    protocol::{Error, ErrorCode, Result},
    tree::Terms,
};

const NAME_RULE: &str = "Use 1 to 64 letters, digits, underscores or hyphens";

pub(crate) struct Registry {
    pub(crate) app: App,
    /// Every agent that can run: the registered ones, and all that their tools declare.
    pub(crate) agents: IndexMap<String, Arc<AgentDef>>,
}

impl Registry {
    /// Reports every mistake in the app at once.
    pub(crate) fn build(app: App) -> Result<Self> {
        let mut check = Check::default();
        if app.agents.is_empty() {
            check.problems.push("It has no agents. Add one with `.agent(...)`".to_owned());
        }
        for (index, (agent, _)) in app.agents.iter().enumerate() {
            if app.agents[..index].iter().any(|(other, _)| Arc::ptr_eq(agent, other)) {
                check.problems.push(format!("Agent \"{}\" is registered twice. Register it once", agent.name));
            }
            check.agent(agent, app.limits.has_cost_budget());
        }
        check.channels(&app);
        check.problems.extend(super::remote::problems(&app));
        if check.problems.is_empty() {
            return Ok(Self { app, agents: check.agents });
        }
        let mut problems = indexmap::IndexSet::<String>::from_iter(check.problems).into_iter();
        let lines: String = problems.by_ref().map(|problem| format!("\n- {problem}.")).collect();
        Err(Error::invalid(format!("The app cannot be built:{lines}")))
    }

    /// For work that is due to run.
    pub(crate) fn agent(&self, name: &str) -> Result<&Arc<AgentDef>> {
        let missing =
            || Error::new(ErrorCode::DefinitionMissing, format!("The app no longer has the agent \"{name}\"."));
        self.agents.get(name).ok_or_else(missing)
    }

    /// Of every agent that can run.
    #[cfg(feature = "postgres")]
    pub(crate) fn agent_names(&self) -> impl Iterator<Item = &str> {
        self.agents.keys().map(String::as_str)
    }

    /// For a client's request. Returns the agent, and whether it takes root threads.
    pub(crate) fn registered(&self, name: &str) -> Result<(&Arc<AgentDef>, bool)> {
        let found = self.app.agents.iter().find(|(agent, _)| agent.name == name);
        found
            .map(|(agent, root)| (agent, *root))
            .ok_or_else(|| Error::new(ErrorCode::AgentNotFound, "There is no such agent."))
    }

    /// Whether models and providers accept this as a tool's name, and URLs as an agent's.
    pub(crate) fn is_name(name: &str) -> bool {
        (1..=64).contains(&name.len()) && name.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '_' | '-'))
    }
}

impl AgentDef {
    /// Its model, or one of its listed choices.
    pub(crate) fn model_named(&self, choice: Option<&str>) -> Result<&ModelHandle> {
        let model = choice.map_or(self.model.as_ref(), |name| self.model_choices.get(name));
        model.ok_or_else(|| Error::new(ErrorCode::DefinitionMissing, "The agent no longer has the chosen model."))
    }

    /// The tools that a run may use.
    pub(crate) fn tools_under<'a>(&'a self, terms: &'a Terms) -> impl Iterator<Item = &'a MountedTool> {
        self.tools.values().filter(|tool| terms.tools.as_ref().is_none_or(|names| names.contains(&tool.spec.name)))
    }

    pub(crate) fn tool(&self, name: &str) -> Result<&MountedTool> {
        let missing =
            || Error::new(ErrorCode::DefinitionMissing, format!("The agent no longer has the tool \"{name}\"."));
        self.tools.get(name).ok_or_else(missing)
    }
}

#[derive(Default)]
struct Check {
    agents: IndexMap<String, Arc<AgentDef>>,
    /// The agents that have been checked under a cost budget.
    priced: Vec<String>,
    tool_ids: HashMap<String, Arc<ToolDef>>,
    problems: Vec<String>,
}

impl Check {
    fn agent(&mut self, agent: &Arc<AgentDef>, under_cost_budget: bool) {
        let name = &agent.name;
        let needs_price = under_cost_budget || agent.limits.has_cost_budget();
        match self.agents.get(name) {
            Some(other) if !Arc::ptr_eq(agent, other) => {
                let mend = "Rename one, or finish defining the agent before you put it in a roster";
                return self.problems.push(format!("Two different agents are named \"{name}\". {mend}"));
            }
            Some(_) if !needs_price || self.priced.contains(name) => return,
            _ => drop(self.agents.insert(name.clone(), agent.clone())),
        }

        let mut problems = agent.problems.clone();
        if !Registry::is_name(name) {
            problems.push(format!("its name is not valid. {NAME_RULE}"));
        }
        if agent.model.is_none() && agent.remote.is_none() {
            problems.push("it has no model. Give it one with `.model(...)`".to_owned());
        }
        if needs_price {
            self.priced.push(name.clone());
            let unpriced = agent.model.iter().chain(agent.model_choices.values()).filter(|model| model.price.is_none());
            problems.extend(
                unpriced.map(|model| format!("a cost limit applies, but {} has no price. Set one", model.name())),
            );
        }
        let invalid = agent.commands.keys().filter(|command| !Registry::is_name(command));
        problems.extend(invalid.map(|command| format!("the command name \"{command}\" is not valid. {NAME_RULE}")));
        self.problems.extend(problems.into_iter().map(|problem| format!("Agent \"{name}\": {problem}")));

        for (tool_name, tool) in &agent.tools {
            let problems = self.tool(tool_name, &tool.def);
            self.problems
                .extend(problems.into_iter().map(|it| format!("Tool \"{tool_name}\" of agent \"{name}\": {it}")));
            tool.def.agents.iter().for_each(|child| self.agent(child, needs_price));
        }
    }

    fn channels(&mut self, app: &App) {
        for name in app.channels.keys().filter(|name| !Registry::is_name(name) || matches!(&***name, "origin" | "all"))
        {
            self.problems.push(format!("The channel name \"{name}\" is not valid. {NAME_RULE}, but not origin or all"));
        }
        for (name, tool) in self.agents.values().flat_map(|agent| &agent.tools) {
            for channel in tool.def.channels.iter().filter(|channel| !app.channels.contains_key(*channel)) {
                let mend = "Add that channel to the app";
                self.problems.push(format!("Tool \"{name}\" delivers to \"{channel}\", which is missing. {mend}"));
            }
        }
    }

    fn tool(&mut self, name: &str, tool: &Arc<ToolDef>) -> Vec<String> {
        let mut problems = tool.problems.clone();
        if !Registry::is_name(name) {
            problems.push(format!("its name is not valid. {NAME_RULE}"));
        }
        if problems.is_empty() && tool.input.schema.get("type").is_none_or(|kind| kind != "object") {
            problems.push(
                "models call tools with an object. Make its input a struct, or a schema of type \"object\"".to_owned(),
            );
        }
        match &tool.id {
            Some(id) if id.is_empty() || id.trim() != id => {
                problems.push(format!("its id {id:?} must not be empty or have spaces around it"));
            }
            Some(id) if !Arc::ptr_eq(self.tool_ids.entry(id.clone()).or_insert_with(|| tool.clone()), tool) => {
                problems.push(format!("a different tool also has the id \"{id}\". Give each its own"));
            }
            _ => {}
        }
        problems
    }
}
