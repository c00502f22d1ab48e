//! `kind = "http"`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Mount, mount};
use crate::{
    Error, JsonObject, Result, Tool, ToolContext, Validator,
    config::{
        Builder, Key, backend,
        values::{Apply, Span},
    },
    define_json_tool,
    outbound::Endpoint,
};

#[derive(Deserialize, JsonSchema)]
pub(in crate::config) struct HttpKeys {
    /// Where each call is posted, as JSON. The reply's JSON is the output.
    url: String,
    /// Tells the model when to call it.
    description: String,
    /// A JSON Schema for its arguments.
    input: Option<JsonObject>,
    /// A JSON Schema that its reply must fit, and which types it in TypeScript.
    output: Option<JsonObject>,
    /// The environment variable with the Standard Webhooks secret that signs calls. Only a loopback URL may omit it.
    secret_env: Option<String>,
    /// Makes every call wait for a person.
    #[serde(default)]
    approval: bool,
    /// Lets a call that a crash cut off be sent again, with the same idempotency key.
    #[serde(default)]
    replay_safe: bool,
    /// Declares that it changes nothing, so every permission mode allows it.
    #[serde(default)]
    read_only: bool,
    /// How long a call may take. The default is "30s".
    timeout: Option<Span>,
    /// How large a reply may be. The default is 1,048,576.
    max_reply_bytes: Option<usize>,
}

impl Builder<'_> {
    pub(super) fn http_tool(&mut self, at: &Key, name: &str, keys: &HttpKeys) -> Option<Mount> {
        let input = self.input_schema(at, keys.input.as_ref());
        let output = self.schema(&at.join("output"), keys.output.as_ref());
        let endpoint = self
            .signed_endpoint(at, ("url", &keys.url), ("secret_env", keys.secret_env.as_deref()))?
            .apply(keys.timeout.map(Into::into), Endpoint::timeout)
            .apply(keys.max_reply_bytes, Endpoint::max_reply_bytes);
        let reply = output.clone().and_then(|schema| Validator::new(schema).ok());
        let function = move |input: Value, ctx: ToolContext| call(endpoint.clone(), reply.clone(), input, ctx);
        let tool = define_json_tool(&keys.description, input?, function)
            .apply(output, Tool::output_schema)
            .apply_if(keys.approval, Tool::needs_approval)
            .apply_if(keys.replay_safe, Tool::replay_safe)
            .apply_if(keys.read_only, Tool::read_only);
        Some(mount(name, tool))
    }
}

async fn call(endpoint: Endpoint, reply_type: Option<Validator>, input: Value, ctx: ToolContext) -> Result<Value> {
    let mut body = json!({
        "type": "tool", "tool": ctx.tool_name(), "input": input,
        "scope": ctx.scope(), "identity": ctx.identity::<Value>()?, "clientData": ctx.client_data::<Value>()?,
        "agent": ctx.agent(), "threadId": ctx.thread_id(), "runId": ctx.run_id(),
        "toolCallId": ctx.tool_call_id(), "idempotencyKey": ctx.tool_call_id(), "permissionMode": ctx.permission_mode(),
    });
    if let Some(directory) = ctx.working_directory() {
        body["workingDirectory"] = directory.to_string_lossy().into();
    }
    let reply = backend::call(&endpoint, ctx.tool_call_id(), &body).await?;
    // The tool has acted. To call a plain "OK" a failure would invite the model to act again.
    let output =
        serde_json::from_str(&reply).unwrap_or_else(|_| if reply.is_empty() { Value::Null } else { reply.into() });
    let misfit = "The tool ran, so do not repeat the call, but its reply does not fit its output schema.";
    let checked = reply_type.map_or(Ok(()), |reply_type| reply_type.check(&output));
    checked.map_err(|error| Error::public(misfit).with_detail(error.message))?;
    Ok(output)
}
