//! `[agents.NAME]`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    Builder, File, Key, document::read_text, hooks::AgentHook, limits::LimitKeys, remote::RemoteKeys, slips::MISPLACED,
    values::Apply,
};
use crate::{Agent, App, JsonObject, PermissionMode, define_agent, model::Settings};

#[derive(Deserialize, JsonSchema)]
pub(super) struct AgentKeys {
    /// Its system message.
    instructions: Option<String>,
    /// A Markdown file with its system message.
    instructions_file: Option<PathBuf>,
    /// What it is for. Roster entries that have no description use this.
    pub(super) description: Option<String>,
    /// The name of one of `[models]`. The default is "default".
    model: Option<String>,
    /// The AG-UI endpoint of an agent in another framework, in place of a model, instructions and tools.
    remote: Option<RemoteKeys>,
    /// The names of the `[tools]` that it may call.
    #[serde(default)]
    pub(super) tools: Vec<String>,
    /// Whether clients may start threads with it. The default is true unless it is in a roster.
    root: Option<bool>,
    /// A JSON Schema for its final answer, which is then returned as `output`.
    output: Option<JsonObject>,
    /// A JSON Schema for the clientData that each send must carry.
    client_data: Option<JsonObject>,
    /// A JSON Schema for the metadata that a message may carry.
    metadata: Option<JsonObject>,
    /// Randomness.
    #[schemars(range(min = 0))]
    temperature: Option<f64>,
    /// Nucleus sampling.
    #[schemars(range(min = 0))]
    top_p: Option<f64>,
    /// The most tokens that one reply may have.
    #[schemars(range(min = 1))]
    max_output_tokens: Option<u64>,
    /// Fields added to the body of its model requests.
    #[serde(default)]
    extra: JsonObject,
    /// Narrows the limits of its runs and their descendants.
    #[serde(default)]
    limits: LimitKeys,
    /// Narrows what its tools, and its descendants', may do without asking.
    permission_mode: Option<PermissionMode>,
    /// Narrows the directory that its tools, and its descendants', are handed.
    working_directory: Option<PathBuf>,
    /// What `hooks_url` is asked about its tool calls.
    #[serde(default)]
    pub(super) hooks: Vec<AgentHook>,
}

impl File {
    pub(super) fn is_root(&self, agent: &str) -> bool {
        let is_child = || self.tools.values().flat_map(|tool| tool.children()).any(|child| child == agent);
        self.agents[agent].root.unwrap_or_else(|| !is_child())
    }
}

impl<'a> Builder<'a> {
    pub(super) fn register_agents(&mut self, app: App) -> App {
        let file = self.file;
        let app = file.agents.keys().fold(app, |app, name| match self.agent(&Key::new("agents"), name) {
            Some(agent) if file.is_root(name) => app.agent(agent),
            Some(agent) => app.child_agent(agent),
            None => app,
        });
        if !self.has_problems() && !file.agents.keys().any(|name| file.is_root(name)) {
            self.report(&Key::new("agents"), "No agent takes threads. Add one, or give one `root = true`.");
        }
        app
    }

    /// The agent that a key names. It is built when first needed, so a reference may point forward.
    pub(super) fn agent(&mut self, at: &Key, name: &str) -> Option<Agent> {
        let (name, keys) = self.find(at, "agents", &self.file.agents, name)?;
        if let Some(start) = self.ancestry.iter().position(|ancestor| *ancestor == name) {
            let cycle = self.ancestry[start..].join(" -> ");
            self.report(
                at,
                format!("Delegation forms a cycle: {cycle} -> {name}. Remove one of these from its roster."),
            );
            return None;
        }
        if !self.agents.contains_key(name) {
            self.ancestry.push(name);
            let agent = self.build_agent(name, keys);
            self.ancestry.pop();
            self.agents.insert(name, agent);
        }
        self.agents.get(name).cloned()
    }

    fn build_agent(&mut self, name: &str, keys: &AgentKeys) -> Agent {
        let at = Key::new("agents").join(name);
        self.check_name(&at, name);
        let model = keys.model.as_deref().unwrap_or("default");
        let is_unpriced = self.file.models.get(model).is_some_and(|model| model.price.is_none());
        if is_unpriced && keys.remote.is_none() && (self.file.limits.bounds_cost() || keys.limits.bounds_cost()) {
            let mend = "Add `price = { input = 1.0, output = 4.0 }`, with what a million tokens cost";
            self.report(&Key::new("models").join(model), format!("A cost limit applies to this model. {mend}."));
        }
        for key in ["limits", "permission_mode", "working_directory", "hooks"] {
            if keys.extra.contains_key(key) {
                self.report(&at.join("extra").join(key), format!("This would go to the model's provider. {MISPLACED}"));
            }
        }
        let AgentKeys { temperature, top_p, max_output_tokens, .. } = *keys;
        let agent = match &keys.remote {
            Some(remote) => self.remote_agent(&at, name, remote),
            None => define_agent(name),
        };
        let model = (keys.remote.is_none() || keys.model.is_some()).then(|| self.model(&at.join("model"), model));
        let agent = agent
            .settings(Settings { temperature, top_p, max_output_tokens, extra: keys.extra.clone() })
            .limits(keys.limits.build())
            .apply(model.flatten(), Agent::model)
            .apply(self.instructions(&at, keys), Agent::instructions)
            .apply(self.schema(&at.join("output"), keys.output.as_ref()), Agent::output_schema)
            .apply(self.schema(&at.join("client_data"), keys.client_data.as_ref()), Agent::client_data_schema)
            .apply(self.schema(&at.join("metadata"), keys.metadata.as_ref()), Agent::metadata_schema)
            .apply(keys.permission_mode, Agent::permission_mode)
            .apply(keys.working_directory.as_ref().map(|it| self.document.resolve(it)), Agent::working_directory);
        let entries = self.file.tools.values().filter_map(|tool| tool.roster()).flat_map(|roster| roster.iter());
        let choices =
            entries.filter(|(key, entry)| entry.agent(key) == name).flat_map(|(_, entry)| &entry.allow_models);
        let agent = choices.fold(agent, |agent, choice| {
            agent.apply(self.models.get(&**choice).cloned(), |agent, model| agent.model_choice(choice, model))
        });
        let agent = self.hook_agent(&at, agent, &keys.hooks);

        keys.tools.iter().enumerate().fold(agent, |agent, (index, tool)| {
            let at = at.join("tools").join(index);
            if keys.tools[..index].contains(tool) {
                self.report(&at, format!("{tool:?} is listed twice. Remove one."));
                return agent;
            }
            if !self.file.tools.contains_key(tool) && self.file.agents.contains_key(tool) {
                let mend = "List a tool with `kind = \"subagent\"`, and give it the table";
                self.report(&at, format!("{tool:?} is an agent, not a tool. {mend} [tools.NAME.agents.{tool}]."));
                return agent;
            }
            let mount = self.find(&at, "tools", &self.file.tools, tool).and_then(|(tool, _)| self.tool(tool));
            agent.apply(mount, |agent, mount| mount(agent))
        })
    }

    fn instructions(&mut self, at: &Key, keys: &AgentKeys) -> Option<String> {
        let Some(path) = &keys.instructions_file else { return keys.instructions.clone() };
        let (at, path) = (at.join("instructions_file"), self.document.resolve(path));
        if keys.instructions.is_some() {
            self.report(&at, "An agent has one system message. Remove `instructions` or `instructions_file`.");
        }
        let mend = "Paths start from the config's folder";
        let text = read_text(&path)
            .inspect_err(|error| self.report(&at, format!("{} cannot be read: {error}. {mend}.", path.display())));
        text.ok().map(|text| text.trim().to_owned())
    }
}
