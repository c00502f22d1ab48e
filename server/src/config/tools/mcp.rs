//! `kind = "mcp"`.

use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mount, ToolKeys};
use crate::{
    Result, Tool,
    config::{
        Builder, Key,
        problem::suggest,
        values::{Apply, Span, Table},
    },
    mcp::{McpServer, Program},
};

#[derive(Deserialize, JsonSchema)]
pub(in crate::config) struct McpKeys {
    /// A program that speaks MCP over stdio. It runs in the config's folder.
    command: Option<String>,
    /// The program's arguments.
    #[serde(default)]
    args: Vec<String>,
    /// The program's environment, beyond basics such as PATH and HOME.
    #[serde(default)]
    env: Table<String>,
    /// More of the program's environment, each with the variable of the server's own that holds its value.
    #[serde(default)]
    env_from: Table<String>,
    /// A server that speaks streamable HTTP.
    url: Option<String>,
    /// The environment variable with a bearer token for `url`.
    token_env: Option<String>,
    /// Headers for every request to `url`.
    #[serde(default)]
    headers: Table<String>,
    /// Headers for every request to `url`, each with the environment variable that holds its value.
    #[serde(default)]
    headers_env: Table<String>,
    /// The server's tools that agents may call. The model sees each as NAME_TOOL.
    allow: Vec<String>,
    /// The tools whose calls wait for a person, or true for all.
    #[serde(default)]
    approval: Selection,
    /// The tools that change nothing, or true for all.
    #[serde(default)]
    read_only: Selection,
    /// The tools whose calls may be sent again after a crash, or true for all.
    #[serde(default)]
    replay_safe: Selection,
    /// Lets all scopes use one session, for a server that remembers nothing between calls.
    #[serde(default)]
    shared: bool,
    /// How long a call may take. The default is "1m".
    timeout: Option<Span>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Selection {
    All(bool),
    Named(Vec<String>),
}

impl Default for Selection {
    fn default() -> Self {
        Self::All(false)
    }
}

impl Selection {
    fn has(&self, tool: &String) -> bool {
        match self {
            Self::All(all) => *all,
            Self::Named(names) => names.contains(tool),
        }
    }
}

impl Builder<'_> {
    /// Asks every server for its tools, all at once.
    pub(in crate::config) async fn connect_mcp_servers(&mut self) {
        let file = self.file;
        let listings = file.tools.iter().filter_map(|(name, tool)| {
            let ToolKeys::Mcp(keys) = tool else { return None };
            let server = self.mcp_server(&Key::new("tools").join(name), keys)?;
            Some(async move { (name, keys, server.tools().await) })
        });
        for (name, keys, listing) in join_all(listings.collect::<Vec<_>>()).await {
            let mount = self.mcp_tools(name, keys, listing);
            self.tools.insert(name, mount);
        }
    }

    fn mcp_server(&mut self, at: &Key, keys: &McpKeys) -> Option<McpServer> {
        let has_headers = keys.token_env.is_some() || !keys.headers.is_empty() || !keys.headers_env.is_empty();
        let has_program_keys = !keys.args.is_empty() || !keys.env.is_empty() || !keys.env_from.is_empty();
        let server = match (&keys.command, &keys.url) {
            (Some(command), None) if !has_headers => McpServer::stdio(Program {
                command: if command.contains(['/', '\\']) { self.document.resolve(command) } else { command.into() },
                args: keys.args.clone(),
                env: self.with_env(&at.join("env_from"), &keys.env, &keys.env_from),
                directory: Some(self.document.resolve(".")),
            }),
            (None, Some(url)) if !has_program_keys => {
                let mut headers = self.with_env(&at.join("headers_env"), &keys.headers, &keys.headers_env);
                let token = keys.token_env.as_ref().and_then(|name| self.env(&at.join("token_env"), name));
                headers.extend(token.map(|token| ("authorization".to_owned(), format!("Bearer {token}"))));
                self.accept(&at.join("url"), McpServer::http(url, headers))?
            }
            _ => {
                self.report(at, "Give either `command`, with any args and env, or `url`, with any token and headers.");
                return None;
            }
        };
        Some(server.apply(keys.timeout.map(Into::into), McpServer::timeout).apply_if(keys.shared, McpServer::shared))
    }

    fn mcp_tools(&mut self, name: &str, keys: &McpKeys, listing: Result<Vec<(String, Tool)>>) -> Option<Mount> {
        let at = Key::new("tools").join(name);
        let offered = listing.inspect_err(|error| {
            let cause = error.detail.as_ref().unwrap_or(&error.message);
            self.report(&at, format!("The MCP server gave no tools: {cause}. Check that it runs by itself."));
        });
        let offered: IndexMap<String, Tool> = offered.ok()?.into_iter().collect();
        if keys.allow.is_empty() {
            self.report(&at.join("allow"), format!("Name the tools to use. {}", suggest("", offered.keys())));
        }
        let selections =
            [("approval", &keys.approval), ("read_only", &keys.read_only), ("replay_safe", &keys.replay_safe)];
        for (key, selection) in selections {
            let Selection::Named(tools) = selection else { continue };
            for tool in tools.iter().filter(|tool| !keys.allow.contains(tool)) {
                self.report(&at.join(key), format!("{tool:?} is not in `allow`. {}", suggest(tool, &keys.allow)));
            }
        }

        let mut tools = Vec::new();
        for (index, allowed) in keys.allow.iter().enumerate() {
            let at = at.join("allow").join(index);
            let Some(tool) = offered.get(allowed) else {
                self.report(&at, format!("The server has no tool {allowed:?}. {}", suggest(allowed, offered.keys())));
                continue;
            };
            let mounted =
                format!("{name}_{}", allowed.replace(|it: char| !it.is_ascii_alphanumeric() && it != '-', "_"));
            self.check_name(&at, &mounted);
            let tool = Tool::clone(tool)
                .apply_if(keys.approval.has(allowed), Tool::needs_approval)
                .apply_if(keys.read_only.has(allowed), Tool::read_only)
                .apply_if(keys.replay_safe.has(allowed), Tool::replay_safe);
            tools.push((mounted, tool));
        }
        Some(Arc::new(move |agent| tools.iter().fold(agent, |agent, (name, tool)| agent.tool(name, tool.clone()))))
    }
}
