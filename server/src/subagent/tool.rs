//! Makes a tool of a roster.

use std::{future::ready, sync::Arc};

use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Background, Choices, Completion, Input, Roster, Specialist,
    background::{OnComplete, Saved},
    bounds_methods, fail_closed, input, lifecycle,
    specialist::Entry,
};
use crate::{
    Child, ChildSettled, DelegationStatus, Deliver, Error, ErrorCode, IntoTool, MappedTool, Mirror, Result, Settlement,
    SubagentResult, Target, Tool, ToolContext, ToolKind, define_tool,
};

const GUIDANCE: &str = "Hand a task to a specialist, and get back its answer. The specialist sees nothing of this \
    conversation, so put the goal, the facts and the form of answer that you want in `task`. To run independent tasks at \
    the same time, make several calls in one turn. Do not delegate what you can answer at once.";

/// A tool that lets a model hand a task to one child of a roster. `Context` is what its mappers need.
#[must_use]
pub struct SubagentTool<Context = ()> {
    options: Options,
    background: Option<Background<Context>>,
    roster: Roster<Context>,
}

#[derive(Default)]
struct Options {
    id: String,
    description: String,
    lifecycle_tools: bool,
    fail_closed: bool,
    deliver: Option<Deliver>,
}

/// Starts a subagent tool. Its id, such as `support.delegate.v1`, is how running children find it after a restart.
pub fn define_subagent_tool(id: impl Into<String>) -> SubagentTool {
    let options = Options { id: id.into(), description: GUIDANCE.to_owned(), ..Options::default() };
    SubagentTool { options, background: None, roster: Roster::default() }
}

impl SubagentTool {
    /// Sets the type of the context that mappers and `on_complete` are handed. Call it before `agent` and `background`.
    pub fn context<C>(self) -> SubagentTool<C> {
        let mut roster = self.roster.with_context();
        if self.background.is_some() {
            roster.problems.push("`.context()` must come before its background settings".to_owned());
        }
        SubagentTool { options: self.options, background: None, roster }
    }
}

impl<C: Serialize + DeserializeOwned + Send + Sync + 'static> SubagentTool<C> {
    /// Replaces the default guidance. The roster's descriptions still follow it.
    pub fn description(mut self, description: impl Into<String>) -> Self {
        self.options.description = description.into();
        self
    }

    /// Adds a child, under the key that the model chooses it by.
    pub fn agent<I, D, M>(mut self, key: impl Into<String>, specialist: Specialist<C, I, D, M>) -> Self {
        self.roster.add(key.into(), specialist);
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

    /// Adds the tools `<name>_status`, `<name>_wait`, `<name>_cancel` and `<name>_send`.
    pub fn lifecycle_tools(mut self) -> Self {
        self.options.lifecycle_tools = true;
        self
    }

    /// Reminds once, and then fails, a run that would finish with a background child uncollected or a failed one not
    /// made good. If children may run in the background, it adds the lifecycle tools that collect them.
    pub fn fail_closed(mut self) -> Self {
        self.options.fail_closed = true;
        self
    }

    /// Lets the model have a background child's result delivered outside the app.
    pub fn deliver(mut self, deliver: Deliver) -> Self {
        self.options.deliver = Some(deliver);
        self
    }

    bounds_methods!(roster);

    /// Makes the tool's context from an agent's runtime context, for each call.
    pub fn map_context<R: Send + Sync + 'static>(self, map: impl Fn(&R) -> C + Send + Sync + 'static) -> MappedTool<R> {
        self.build().map_context(map)
    }

    /// The finished tool. Clone it to share it between agents, or add to it as to any [`Tool`].
    pub fn build(self) -> Tool<impl DeserializeOwned + 'static, C> {
        let this = Arc::new(self);
        let (caller, settler, options) = (this.clone(), this.clone(), &this.options);
        let asking = this.roster.keys_that_ask();
        let tool =
            define_tool(this.describe(), move |input: Input, ctx: ToolContext<C>| caller.clone().call(input, ctx))
                .id(&options.id)
                .advertise_input(this.input_schema())
                .needs_approval_if(move |input| asking.contains(&input.agent))
                .on_child_settled(move |settled| settler.clone().wake_parent(settled))
                .on_child_settled(|settled| ready(deliveries(&settled)));
        let mut tool = this.roster.declare(tool, ToolKind::Subagent);

        for target in options.deliver.iter().flat_map(Deliver::listed) {
            tool = match target {
                Ok(target) => tool.may_deliver(target.channel),
                Err(_) => tool.problem("each delivery target must be channel, channel:chat or channel:chat:thread"),
            };
        }
        if options.deliver.is_some() && !this.has_background() {
            tool = tool.problem("only background children deliver. Let it run children in the background");
        }
        if options.fail_closed {
            tool = tool.before_finish(|finishing| ready(fail_closed::decide(&finishing)));
        }
        let needs_lifecycle = options.lifecycle_tools || (options.fail_closed && this.has_background());
        if needs_lifecycle { lifecycle::add_to(tool, !this.roster.keys_that_ask().is_empty()) } else { tool }
    }

    fn describe(&self) -> String {
        let can_background = |entry| self.backgrounds(entry).next().is_some();
        let is_mixed = !self.roster.entries.values().all(can_background);
        let lines = self.roster.entries.iter().map(|(key, entry)| {
            let note = if is_mixed && can_background(entry) { " (can run in the background)" } else { "" };
            let sees = if entry.with_conversation { " (does see this conversation)" } else { "" };
            format!("\n- {key}{note}{sees}: {}", entry.description)
        });
        format!("{}\n\nSpecialists:{}", self.options.description, lines.collect::<String>())
    }

    fn input_schema(&self) -> Value {
        let mut optional = Choices::union(self.roster.entries.values().map(|entry| &entry.choices)).properties();
        if self.has_background() {
            let description = "Go on at once, and be notified when it is done. Do not poll or guess its result.";
            optional.insert("runInBackground".into(), json!({ "type": "boolean", "description": description }));
        }
        if let Some(deliver) = &self.options.deliver {
            optional.insert("deliver".into(), json!({ "type": "string", "description": deliver.describe() }));
        }
        input::schema(&self.roster.entries.keys().map(String::as_str).collect::<Vec<_>>(), optional)
    }

    fn has_background(&self) -> bool {
        self.roster.entries.values().any(|entry| self.backgrounds(entry).next().is_some())
    }

    /// The entry's settings, then the tool's.
    fn backgrounds<'a>(&'a self, entry: &'a Entry<C>) -> impl Iterator<Item = &'a Background<C>> {
        entry.background.iter().chain(&self.background)
    }

    fn on_complete(&self, key: &str) -> Option<&OnComplete<C>> {
        let own = self.roster.entries.get(key).and_then(|entry| entry.background.as_ref());
        own.into_iter().chain(&self.background).find_map(|background| background.on_complete.as_ref())
    }

    async fn call(self: Arc<Self>, input: Input, ctx: ToolContext<C>) -> Result<SubagentResult> {
        let agents = ctx.agents();
        // A replay re-attaches, and does not run the mappers again.
        let child = match agents.started().first() {
            Some(child) => child.clone(),
            // Boxed, so that its memory is free while the child works.
            None => Box::pin(self.begin(input, &ctx)).await?,
        };
        if child.background { Ok(child.receipt()) } else { agents.wait(&child.run_id).await?.into_result() }
    }

    async fn begin(&self, input: Input, ctx: &ToolContext<C>) -> Result<Child> {
        let (entry, in_background) = (self.roster.entry(&input.agent)?, input.run_in_background);
        if in_background && self.backgrounds(entry).next().is_none() {
            return Err(refusal(format!(
                "{} cannot run in the background, and nothing was started. Call it again without runInBackground.",
                input.agent
            )));
        }
        let deliver = self.targets(&input, ctx).await?;
        let mut child = self.roster.delegation(&input, ctx).await?.mirror(Mirror::Data);

        let calls_back = in_background && self.on_complete(&input.agent).is_some();
        if calls_back || self.options.fail_closed || !deliver.is_empty() {
            let context = if calls_back { serde_json::to_value(&**ctx.context())? } else { Value::Null };
            child = child.save(Saved { task: input.task, description: input.description, context, deliver });
        }
        if !in_background {
            return ctx.agents().spawn("", child).await;
        }
        if self.backgrounds(entry).any(|background| background.cancel_with_parent) {
            child = child.cancel_with_parent();
        }
        ctx.agents().start("", child).await
    }

    async fn targets(&self, input: &Input, ctx: &ToolContext<C>) -> Result<Vec<Target>> {
        match (&input.deliver, &self.options.deliver) {
            (None, _) => Ok(Vec::new()),
            (_, None) => Err(refusal("Nothing was started. This tool delivers nowhere, so omit deliver.")),
            _ if !input.run_in_background => Err(refusal("Nothing was started. deliver needs runInBackground.")),
            (Some(token), Some(deliver)) => deliver.resolve(token, ctx.scope(), ctx.origin()).await,
        }
    }

    async fn wake_parent(self: Arc<Self>, settled: ChildSettled) -> Result<Settlement> {
        let ChildSettled { saved, outcome, parent, .. } = settled;
        let Some(on_complete) = self.on_complete(&outcome.agent) else {
            return Ok(Some(outcome.default_trigger()).into());
        };
        let Saved { task, description, context, .. } = serde_json::from_value(saved)?;
        let context = serde_json::from_value(context)?;
        Ok(on_complete(Completion { task, description, context, outcome, parent }).await?.into())
    }
}

/// Whoever cancelled a child no longer wants news of it.
fn deliveries(ChildSettled { saved, outcome, .. }: &ChildSettled) -> Result<Settlement> {
    let saved: Option<Saved> = serde_json::from_value(saved.clone())?;
    let targets = saved.filter(|_| outcome.status != DelegationStatus::Cancelled).into_iter().flat_map(|it| it.deliver);
    Ok(targets.fold(Settlement::default(), |settlement, target| settlement.deliver(target, outcome.delivery_message())))
}

fn refusal(message: impl Into<String>) -> Error {
    Error::new(ErrorCode::InvalidToolCall, message)
}

impl<R> IntoTool<R> for SubagentTool {
    fn into_tool(self) -> MappedTool<R> {
        self.build().into_tool()
    }
}
