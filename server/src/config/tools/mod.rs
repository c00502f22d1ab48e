//! `[tools.NAME]`, with one file for each kind.

mod client;
mod http;
mod mcp;
mod roster;
mod subagent;
mod workflow;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::roster::Roster;
use super::{Builder, Key};
use crate::{Agent, JsonObject, Tool};

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum ToolKeys {
    /// Hands a task to one child of a roster.
    Subagent(subagent::SubagentKeys),
    /// Runs a model's JavaScript, in which a roster's children are functions.
    Workflow(workflow::WorkflowKeys),
    /// Is answered by your backend.
    Http(http::HttpKeys),
    /// Stands for some tools of an MCP server.
    Mcp(Box<mcp::McpKeys>),
    /// Is answered by the browser.
    Client(client::ClientKeys),
}

impl ToolKeys {
    pub(super) fn roster(&self) -> Option<&Roster> {
        match self {
            Self::Subagent(keys) => Some(&keys.agents),
            Self::Workflow(keys) => Some(&keys.agents),
            _ => None,
        }
    }

    /// The names of the agents that it may start.
    pub(super) fn children(&self) -> impl Iterator<Item = &str> {
        self.roster().into_iter().flat_map(|roster| roster.iter()).map(|(key, entry)| entry.agent(key))
    }
}

/// Adds a built tool to an agent. Tools differ in type, and one entry may stand for several.
pub(super) type Mount = Arc<dyn Fn(Agent) -> Agent + Send + Sync>;

fn mount<Input: 'static>(name: &str, tool: Tool<Input>) -> Mount {
    let name = name.to_owned();
    Arc::new(move |agent| agent.tool(&name, tool.clone()))
}

impl<'a> Builder<'a> {
    /// A tool of the file. It is built once, however many agents list it.
    pub(super) fn tool(&mut self, name: &'a str) -> Option<Mount> {
        if !self.tools.contains_key(name) {
            let (file, at) = (self.file, Key::new("tools").join(name));
            self.check_name(&at, name);
            let tool = match &file.tools[name] {
                ToolKeys::Subagent(keys) => self.subagent_tool(&at, name, keys),
                ToolKeys::Workflow(keys) => self.workflow_tool(&at, name, keys),
                ToolKeys::Http(keys) => self.http_tool(&at, name, keys),
                // It was built beforehand, unless it has a mistake.
                ToolKeys::Mcp(_) => None,
                ToolKeys::Client(keys) => self.client_tool(&at, name, keys),
            };
            self.tools.insert(name, tool);
        }
        self.tools[name].clone()
    }

    /// A roster's children take no threads of their own, so one that no parent can call could never run.
    pub(super) fn report_unlisted_rosters(&mut self) {
        let file = self.file;
        let listed = || file.agents.values().flat_map(|agent| &agent.tools).filter_map(|name| file.tools.get(name));
        let can_run = |child| file.is_root(child) || listed().flat_map(ToolKeys::children).any(|it| it == child);
        for (name, tool) in file.tools.iter() {
            if !tool.children().all(can_run) {
                let message =
                    format!("No agent can call this. Add {name:?} to the `tools` of the agent that delegates.");
                self.report(&Key::new("tools").join(name), message);
            }
        }
    }

    /// The schema of a tool's `input`. With none, the tool takes no arguments.
    fn input_schema(&mut self, at: &Key, input: Option<&JsonObject>) -> Option<Value> {
        let Some(input) = input else { return Some(json!({ "type": "object", "properties": {} })) };
        if input.get("type").is_none_or(|kind| kind != "object") {
            let mend = "Write `{ type = \"object\", properties = { ... } }`";
            self.report(&at.join("input"), format!("Models call tools with an object. {mend}."));
            return None;
        }
        self.schema(&at.join("input"), Some(input))
    }
}
