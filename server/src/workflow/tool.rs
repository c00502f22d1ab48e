//! Makes a workflow tool of a roster.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use ts_rs::TS;

use super::{ScriptLimits, execution::Execution, sandbox::Cue, signatures};
use crate::{
    Error, ErrorCode, IntoTool, MappedTool, Result, Specialist, Tool, ToolContext, ToolKind, define_tool,
    subagent::{Roster, bounds_methods},
};

const GUIDANCE: &str = "Run JavaScript that hands tasks to specialists: to fan out with Promise.all, to feed one's \
    result to the next, or to loop and branch. A specialist sees nothing but its `task`. You get back only what the \
    script returns, as JSON. A specialist that fails throws an Error with a `code`, which you may catch. There is no \
    console, network, file, timer, Date or randomness.";

const MAX_CODE_BYTES: usize = 256 << 10;

/// A tool that lets a model call a roster's children from JavaScript. `Context` is what its mappers need.
#[must_use]
pub struct WorkflowTool<Context = ()> {
    id: String,
    description: String,
    script_limits: ScriptLimits,
    roster: Roster<Context>,
}

#[derive(Deserialize, JsonSchema, TS)]
struct WorkflowInput {
    /// The body of an async function. Use `await`, and `return` the result.
    code: String,
}

/// Starts a workflow tool. Its id, such as `support.workflow.v1`, must be unique in the app.
pub fn define_workflow_tool(id: impl Into<String>) -> WorkflowTool {
    let (script_limits, roster) = Default::default();
    WorkflowTool { id: id.into(), description: GUIDANCE.to_owned(), script_limits, roster }
}

impl WorkflowTool {
    /// Sets the type of the context that mappers are handed. Call it before `agent`.
    pub fn context<C>(self) -> WorkflowTool<C> {
        let Self { id, description, script_limits, roster } = self;
        WorkflowTool { id, description, script_limits, roster: roster.with_context() }
    }
}

impl<C: Send + Sync + 'static> WorkflowTool<C> {
    /// Replaces the default guidance. The children's signatures still follow it.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Adds a child. Its key names its function, with `_` for each `-`.
    pub fn agent<I, D, M>(mut self, key: impl Into<String>, specialist: Specialist<C, I, D, M>) -> Self {
        self.roster.add(key.into(), specialist);
        self
    }

    /// Replaces the default bounds on the script itself.
    pub fn script_limits(self, script_limits: ScriptLimits) -> Self {
        Self { script_limits, ..self }
    }

    bounds_methods!(roster);

    /// Makes the tool's context from an agent's runtime context, for each call.
    pub fn map_context<R: Send + Sync + 'static>(self, map: impl Fn(&R) -> C + Send + Sync + 'static) -> MappedTool<R> {
        self.build().map_context(map)
    }

    /// The finished tool. Clone it to share it between agents, or add to it as to any [`Tool`].
    pub fn build(self) -> Tool<impl DeserializeOwned + 'static, C> {
        let this = Arc::new(self);
        let (caller, roster) = (this.clone(), &this.roster);
        let description = format!("{}\n\n{}", this.description, signatures::describe(roster));
        let call = move |input: WorkflowInput, ctx: ToolContext<C>| caller.clone().call(input, ctx);
        let tool = roster.declare(define_tool(description, call).id(&this.id), ToolKind::Workflow);
        // Which children a script will call is not known until it runs.
        let tool = if roster.keys_that_ask().is_empty() { tool } else { tool.needs_approval() };
        signatures::problems(roster).into_iter().fold(tool, Tool::problem)
    }

    async fn call(self: Arc<Self>, input: WorkflowInput, ctx: ToolContext<C>) -> Result<Value> {
        if input.code.len() > MAX_CODE_BYTES {
            let message = format!("The script is longer than its limit of {} KiB.", MAX_CODE_BYTES >> 10);
            return Err(Error::new(ErrorCode::LimitReached, message));
        }
        let functions = self.roster.entries.keys().map(|key| (signatures::function_name(key), key.clone())).collect();
        let start = Cue::Start { code: unfenced(&input.code).to_owned(), functions };
        Execution::new(&self.roster, &ctx).run(start, self.script_limits).await
    }
}

/// Models wrap code in a Markdown fence out of habit.
fn unfenced(code: &str) -> &str {
    let body = || Some(code.trim().strip_prefix("```")?.strip_suffix("```")?.split_once('\n')?.1);
    body().unwrap_or(code)
}

impl<R> IntoTool<R> for WorkflowTool {
    fn into_tool(self) -> MappedTool<R> {
        self.build().into_tool()
    }
}
