//! Tools from [MCP](https://modelcontextprotocol.io) servers, over stdio or streamable HTTP.

mod connection;
mod output;
mod sessions;
mod transport;

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};

pub use self::transport::Program;
use self::{sessions::Sessions, transport::Transport};
use crate::{Result, Tool, ToolContext, Validator, define_json_tool};

/// Where a server is. It is reached by [`McpServer::tools`], and again by the next call whenever it has gone.
#[must_use]
pub struct McpServer {
    transport: Transport,
    timeout: Duration,
    shared: bool,
}

impl McpServer {
    /// A program that speaks over its standard input and output.
    pub fn stdio(program: Program) -> Self {
        Self::new(Transport::Stdio(program))
    }

    /// A server at a URL, with headers for every request.
    pub fn http(url: &str, headers: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        Transport::http(url, headers).map(Self::new)
    }

    fn new(transport: Transport) -> Self {
        Self { transport, timeout: Duration::from_secs(60), shared: false }
    }

    /// Bounds each call. The default is 1 minute.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    /// Lets all scopes use one session, for a server that remembers nothing between calls. By default each has its own.
    pub fn shared(self) -> Self {
        Self { shared: true, ..self }
    }

    /// Connects, and gives each tool with the server's name for it. Mount only those that the agent needs.
    ///
    /// A server's hints are not trusted, so no tool is read-only or replay-safe until you say so.
    pub async fn tools(self) -> Result<Vec<(String, Tool)>> {
        let (sessions, listed) = Sessions::open(self).await?;
        let sessions = Arc::new(sessions);
        Ok(listed.iter().map(|listed| (listed.name.to_string(), define(&sessions, listed))).collect())
    }
}

fn define(sessions: &Arc<Sessions>, listed: &rmcp::model::Tool) -> Tool {
    let (sessions, name) = (sessions.clone(), listed.name.to_string());
    let call = move |input: Value, ctx: ToolContext| sessions.of(ctx.scope()).call(name.clone(), input);
    let usable = |schema: &Value| Validator::new(schema.clone()).is_ok();
    let mut input = json!(listed.input_schema);
    input["type"] = "object".into();
    // A schema that cannot be checked here, as with a lookahead in a pattern, is left to the server.
    let checked = if usable(&input) { input.clone() } else { json!({ "type": "object" }) };
    let tool =
        define_json_tool(listed.description.as_deref().unwrap_or_default(), checked, call).advertise_input(input);
    match listed.output_schema.as_ref().map(|schema| json!(schema)).filter(usable) {
        Some(schema) => tool.output_schema(schema),
        None => tool,
    }
}
