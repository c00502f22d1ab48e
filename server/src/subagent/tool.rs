//! Makes a tool of a roster.

use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    Background, Caller, Completion, Parent, Specialist, SubagentCall,
    background::{OnComplete, Saved},
    input::{self, Input},
    specialist::Entry,
};
use crate::{
    ChildSettled, Error, ErrorCode, IntoTool, MappedTool, Mirror, Result, Settlement, SubagentResult, Tool,
    ToolContext, ToolKind, define_tool,
};

const GUIDANCE: &str = "Hand a task to a specialist, and get back its answer. The specialist sees nothing of this \
    conversation, so put the goal, the facts and the form of answer that you want in `task`. To run independent tasks at \
    the same time, make several calls in one turn. Do not delegate what you can answer at once.";

/// A tool that lets a model hand a task to one child of a roster. `Context` is what its mappers need.
#[must_use]
pub struct SubagentTool<Context = ()> {
    id: String,
    description: String,
    background: Option<Background<Context>>,
    roster: IndexMap<String, Entry<Context>>,
    problems: Vec<String>,
}

/// Starts a subagent tool. Its id, such as `support.delegate.v1`, is how running children find it after a restart.
pub fn define_subagent_tool(id: impl Into<String>) -> SubagentTool {
    SubagentTool::new(id.into(), GUIDANCE.to_owned())
}

impl SubagentTool {
    /// Sets the type of the context that mappers and `on_complete` are handed. Call it before `agent` and `background`.
    pub fn context<C>(self) -> SubagentTool<C> {
        let mut tool = SubagentTool::new(self.id, self.description);
        if !self.roster.is_empty() || self.background.is_some() {
            tool.problems.push("`.context()` must come before its agents and background settings".to_owned());
        }
        tool
    }
}

impl<C> SubagentTool<C> {
    fn new(id: String, description: String) -> Self {
        Self { id, description, background: None, roster: IndexMap::new(), problems: Vec::new() }
    }
}

impl<C: Serialize + DeserializeOwned + Send + Sync + 'static> SubagentTool<C> {
    /// Replaces the default guidance. The roster's descriptions still follow it.
    pub fn description(self, description: impl Into<String>) -> Self {
        Self { description: description.into(), ..self }
    }

    /// Adds a child, under the key that the model chooses it by.
    pub fn agent<I, D, M>(mut self, key: impl Into<String>, specialist: Specialist<C, I, D, M>) -> Self {
        let key = key.into();
        if key.trim().is_empty() || self.roster.insert(key.clone(), specialist.entry).is_some() {
            self.problems.push(format!("the roster key {key:?} is empty or used twice. Give each child its own"));
        }
        self
    }

    /// Lets the model run any child in the background.
    pub fn allow_background(self) -> Self {
        self.background(Background::new())
    }

    /// Lets the model run any child in the background, on these terms.
    pub fn background(self, background: Background<C>) -> Self {
        Self { background: Some(background), ..self }
    }

    /// Makes the tool's context from an agent's runtime context, for each call.
    pub fn map_context<R: Send + Sync + 'static>(self, map: impl Fn(&R) -> C + Send + Sync + 'static) -> MappedTool<R> {
        self.build().map_context(map)
    }

    /// The finished tool. Clone it to share it between agents, or add to it, such as with [`Tool::needs_approval`].
    pub fn build(self) -> Tool<impl DeserializeOwned + 'static, C> {
        let this = Arc::new(self);
        let (caller, settler) = (this.clone(), this.clone());
        let keys: Vec<&str> = this.roster.keys().map(String::as_str).collect();
        let backgrounds = this.roster.values().any(|entry| this.backgrounds(entry).next().is_some());
        let roster = this.roster.iter().map(|(key, entry)| (key.clone(), entry.agent.name().to_owned())).collect();

        let tool =
            define_tool(this.describe(), move |input: Input, ctx: ToolContext<C>| caller.clone().call(input, ctx))
                .id(&this.id)
                .kind(ToolKind::Subagent(roster))
                .advertise_input(input::schema(&keys, backgrounds))
                .replay_safe()
                .read_only()
                .on_child_settled(move |settled| settler.clone().settle(settled));
        let tool = this.roster.values().fold(tool, |tool, entry| tool.may_run(&entry.agent));
        let empty = keys.is_empty().then(|| "its roster is empty. Add a child with `.agent(...)`".to_owned());
        this.problems.iter().cloned().chain(empty).fold(tool, Tool::problem)
    }

    fn describe(&self) -> String {
        let can_background = |entry| self.backgrounds(entry).next().is_some();
        let is_mixed = !self.roster.values().all(can_background);
        let lines = self.roster.iter().map(|(key, entry)| {
            let note = if is_mixed && can_background(entry) { " (can run in the background)" } else { "" };
            format!("\n- {key}{note}: {}", entry.description)
        });
        format!("{}\n\nSpecialists:{}", self.description, lines.collect::<String>())
    }

    /// The entry's settings, then the tool's.
    fn backgrounds<'a>(&'a self, entry: &'a Entry<C>) -> impl Iterator<Item = &'a Background<C>> {
        entry.background.iter().chain(&self.background)
    }

    fn on_complete(&self, key: &str) -> Option<&OnComplete<C>> {
        let own = self.roster.get(key).and_then(|entry| entry.background.as_ref());
        own.into_iter().chain(&self.background).find_map(|background| background.on_complete.as_ref())
    }

    async fn call(self: Arc<Self>, input: Input, ctx: ToolContext<C>) -> Result<SubagentResult> {
        let agents = ctx.agents();
        // A replay re-attaches, and does not run the mappers again.
        match agents.started().first() {
            Some(child) if child.background => return Ok(child.clone().receipt()),
            Some(child) => return agents.wait(&child.run_id).await?.into_result(),
            None => {}
        }

        let (entry, in_background) = (self.choose(&input)?, input.run_in_background);
        let call = describe_call(input, &ctx)?;
        let mut child = entry.delegation(&call).await?.mirror(Mirror::Data);
        if !in_background {
            return agents.run("", child).await?.into_result();
        }
        if self.backgrounds(entry).any(|background| background.cancel_with_parent) {
            child = child.cancel_with_parent();
        }
        if self.on_complete(&call.agent).is_some() {
            child = child.save(Saved { task: call.task, description: call.description, context: &*call.context });
        }
        Ok(agents.start("", child).await?.receipt())
    }

    fn choose(&self, input: &Input) -> Result<&Entry<C>> {
        let refuse = |message: String| Err(Error::new(ErrorCode::InvalidToolCall, message));
        match self.roster.get(&input.agent) {
            None => {
                let keys = self.roster.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
                refuse(format!("There is no such agent. Choose one of: {keys}."))
            }
            Some(entry) if input.run_in_background && self.backgrounds(entry).next().is_none() => refuse(format!(
                "{} cannot run in the background, and nothing was started. Call it again without runInBackground.",
                input.agent
            )),
            Some(entry) => Ok(entry),
        }
    }

    async fn settle(self: Arc<Self>, ChildSettled { saved, outcome, parent, .. }: ChildSettled) -> Result<Settlement> {
        let Some(on_complete) = self.on_complete(&outcome.agent) else {
            return Ok(Some(outcome.default_trigger()).into());
        };
        let Saved { task, description, context } = serde_json::from_value(saved)?;
        Ok(on_complete(Completion { task, description, context, outcome, parent }).await?.into())
    }
}

fn describe_call<C: Send + Sync + 'static>(input: Input, ctx: &ToolContext<C>) -> Result<SubagentCall<C>> {
    Ok(SubagentCall {
        agent: input.agent,
        task: input.task,
        thread_id: input.thread_id.map(Into::into),
        description: input.description,
        context: ctx.context().clone(),
        parent: Parent {
            thread_id: ctx.thread_id().clone(),
            run_id: ctx.run_id().clone(),
            tool_call_id: ctx.tool_call_id().to_owned(),
            tool_name: ctx.tool_name().to_owned(),
        },
        caller: Caller { scope: ctx.scope().clone(), identity: ctx.identity()?, client_data: ctx.client_data()? },
        signal: ctx.signal().clone(),
    })
}

impl<R> IntoTool<R> for SubagentTool {
    fn into_tool(self) -> MappedTool<R> {
        self.build().into_tool()
    }
}
