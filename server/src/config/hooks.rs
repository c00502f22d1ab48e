//! `hooks_url`: mappers, tool hooks and `on_complete`, answered by the app's backend.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{Builder, Key, backend};
use crate::{
    Agent, Background, Completion, Error, Result, RunContext, Specialist, SubagentCall, ToolCall, ToolDecision,
    TriggerInput, outbound::Endpoint,
};

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all(deserialize = "snake_case", serialize = "camelCase"))]
pub(super) enum AgentHook {
    /// Allows, rewrites or denies each call.
    BeforeToolCall,
    /// Sees each result, and each child's outcome, and may replace it.
    AfterToolResult,
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all(deserialize = "snake_case", serialize = "camelCase"))]
pub(super) enum RosterHook {
    /// Writes the text that the child reads.
    Task,
    /// Gives the child another identity.
    Identity,
    /// Gives the child other clientData.
    ClientData,
    /// Decides what wakes the parent when a background child settles.
    OnComplete,
}

/// The endpoint that answers hooks.
#[derive(Clone)]
pub(super) struct Hooks(Endpoint);

/// What replaces a tool's result.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Replacement {
    Output(Value),
    Error(String),
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Verdict {
    Input(Value),
    Deny(String),
}

impl Builder<'_> {
    pub(super) fn hooks_endpoint(&mut self) -> Option<Hooks> {
        let file = self.file;
        let (url, secret) = (file.hooks_url.as_deref()?, file.hooks_secret_env.as_deref());
        self.signed_endpoint(&Key::default(), ("hooks_url", url), ("hooks_secret_env", secret)).map(Hooks)
    }

    /// The endpoint, for a table that lists hooks.
    fn hooks_for<T>(&mut self, at: &Key, listed: &[T]) -> Option<Hooks> {
        if !listed.is_empty() && self.file.hooks_url.is_none() {
            self.report(
                &at.join("hooks"),
                "Nothing answers these hooks. Add `hooks_url` above the file's first table.",
            );
        }
        self.hooks.clone()
    }

    pub(super) fn hook_agent(&mut self, at: &Key, mut agent: Agent, listed: &[AgentHook]) -> Agent {
        let Some(hooks) = self.hooks_for(at, listed) else { return agent };
        if listed.contains(&AgentHook::BeforeToolCall) {
            let hooks = hooks.clone();
            agent = agent.before_tool_call(move |call| hooks.clone().before_tool_call(call));
        }
        if listed.contains(&AgentHook::AfterToolResult) {
            agent = agent.after_tool_result(move |call, result| hooks.clone().after_tool_result(call, result));
        }
        agent
    }

    /// Adds the mappers that an entry of the roster of `tool` lists.
    pub(super) fn hook_child(&mut self, at: &Key, tool: &str, child: Specialist, listed: &[RosterHook]) -> Specialist {
        let Some(hooks) = self.hooks_for(at, listed) else { return child };
        listed.iter().fold(child, |child, &hook| {
            let (hooks, tool) = (hooks.clone(), tool.to_owned());
            match hook {
                RosterHook::Task => child.task(move |call| hooks.clone().map(hook, tool.clone(), call)),
                RosterHook::Identity => child.identity(move |call| hooks.clone().map(hook, tool.clone(), call)),
                RosterHook::ClientData => child.client_data(move |call| hooks.clone().map(hook, tool.clone(), call)),
                RosterHook::OnComplete => child,
            }
        })
    }

    /// Adds `on_complete`, if an entry of the roster of `tool` lists it.
    pub(super) fn hook_background(&self, tool: &str, background: Background, listed: &[RosterHook]) -> Background {
        let Some(hooks) = self.hooks.clone().filter(|_| listed.contains(&RosterHook::OnComplete)) else {
            return background;
        };
        let tool = tool.to_owned();
        background.on_complete(move |completion| hooks.clone().on_complete(tool.clone(), completion))
    }
}

impl Hooks {
    /// The reply is `{value}`. Anything else fails the hook, so that a wrong URL never reads as consent.
    async fn ask<T: DeserializeOwned>(&self, hook: impl Serialize, mut body: Value) -> Result<T> {
        // A call is asked about again when a person edits it, so its id would not tell two questions apart.
        let id = format!("hook_{}", uuid::Uuid::now_v7().simple());
        body["type"] = json!(hook);
        let hook = &body["type"];
        let reply = backend::call(&self.0, &id, &body).await?;
        let value = serde_json::from_str::<Value>(&reply).ok().and_then(|mut it| it.get_mut("value").map(Value::take));
        let value =
            value.ok_or_else(|| Error::private(format!("the reply to hook {hook} is not {{\"value\": ...}}")))?;
        serde_json::from_value(value)
            .map_err(|error| Error::private(format!("the reply to hook {hook} is wrong: {error}")))
    }

    async fn before_tool_call(self, call: ToolCall) -> Result<ToolDecision> {
        Ok(match self.ask(AgentHook::BeforeToolCall, describe_call(&call)).await? {
            None => ToolDecision::Allow,
            Some(Verdict::Input(input)) => ToolDecision::Rewrite(input),
            Some(Verdict::Deny(reason)) => ToolDecision::Deny(reason),
        })
    }

    async fn after_tool_result(self, call: ToolCall, result: Result<Value>) -> Result<Value> {
        let mut body = describe_call(&call);
        match &result {
            Ok(output) => body["output"] = output.clone(),
            Err(error) => body["error"] = json!(error.info()),
        }
        match self.ask(AgentHook::AfterToolResult, body).await? {
            None => result,
            Some(Replacement::Output(output)) => Ok(output),
            Some(Replacement::Error(message)) => Err(Error::public(message)),
        }
    }

    async fn map<T: DeserializeOwned>(self, hook: RosterHook, tool: String, call: SubagentCall) -> Result<T> {
        let SubagentCall { agent, task, thread_id, description, parent, caller, .. } = call;
        let mut body = json!({ "tool": tool, "agent": agent, "task": task, "parent": parent, "caller": caller });
        add_present(&mut body, [("threadId", json!(thread_id)), ("description", json!(description))]);
        self.ask(hook, body).await
    }

    async fn on_complete(self, tool: String, completion: Completion) -> Result<Option<TriggerInput>> {
        let Completion { task, description, outcome, parent, .. } = completion;
        let mut body = json!({
            "tool": tool, "agent": outcome.agent, "task": task, "parent": describe_run(&parent),
            "threadId": outcome.thread_id, "runId": outcome.run_id, "status": outcome.status, "text": outcome.text,
            "usage": outcome.usage, "defaultTrigger": { "notification": outcome.default_trigger().notification },
        });
        let optional =
            [("description", json!(description)), ("output", json!(outcome.output)), ("error", json!(outcome.error))];
        add_present(&mut body, optional);
        self.ask(RosterHook::OnComplete, body).await
    }
}

fn add_present<const N: usize>(body: &mut Value, fields: [(&str, Value); N]) {
    fields.into_iter().filter(|(_, value)| !value.is_null()).for_each(|(name, value)| body[name] = value);
}

fn describe_run(run: &RunContext) -> Value {
    json!({
        "scope": run.scope, "identity": run.identity, "clientData": run.client_data,
        "agent": run.agent, "threadId": run.thread_id, "runId": run.run_id,
    })
}

fn describe_call(call: &ToolCall) -> Value {
    let mut body = describe_run(&call.run);
    (body["tool"], body["toolCallId"]) = (json!(call.name), json!(call.id));
    (body["source"], body["input"]) = (json!(call.source), call.input.clone());
    body
}
