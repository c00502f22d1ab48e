//! Tools, and how an agent mounts them.

use std::{marker::PhantomData, sync::Arc};

use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use ts_rs::TS;

use super::{
    Agent, AgentDef, AnyContext, CallEnv, Callback, ChildSettled, DataType, Delegation, FinishDecision, FinishHook,
    Finishing, Settlement, Shape, ToolContext, ToolFn, ToolSource, callback,
    context::{downcast, read},
    delegate,
    remote::unkept_bound,
};
use crate::{model::ToolSpec, protocol::Result};

/// What a tool is, to hooks and to the TypeScript contract.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ToolKind {
    /// The app's own code.
    #[default]
    Server,
    /// A browser answers it.
    Client,
    /// It hands one task to one child of this roster: pairs of a key and an agent's name.
    Subagent(Vec<(String, String)>),
    /// It may start many children of this roster.
    Workflow(Vec<(String, String)>),
    /// It reports on children that another tool started.
    Lifecycle,
}

type Predicate = Arc<dyn Fn(&Value) -> Result<bool> + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct ToolDef {
    pub(crate) id: Option<String>,
    pub(crate) kind: ToolKind,
    pub(crate) description: String,
    pub(crate) input: DataType,
    pub(crate) output: DataType,
    pub(crate) data: Shape,
    /// Absent on a client tool.
    pub(crate) handler: Option<Callback<(Value, CallEnv), Value>>,
    pub(crate) approval: Option<Predicate>,
    pub(crate) replay_safe: bool,
    pub(crate) read_only: bool,
    pub(crate) agents: Vec<Arc<AgentDef>>,
    pub(crate) channels: Vec<String>,
    /// The roster keys whose output type a call may replace.
    pub(crate) open_outputs: Vec<String>,
    pub(crate) on_child_settled: Vec<Callback<ChildSettled, Settlement>>,
    pub(crate) before_finish: Option<FinishHook>,
    pub(crate) companions: Vec<(String, Arc<ToolDef>)>,
    /// Mistakes in the definition, reported when the app is built.
    pub(crate) problems: Vec<String>,
}

impl ToolDef {
    pub(crate) fn source(&self) -> ToolSource {
        match self.kind {
            ToolKind::Server => ToolSource::Server,
            ToolKind::Client => ToolSource::Client,
            ToolKind::Subagent(_) | ToolKind::Workflow(_) | ToolKind::Lifecycle => ToolSource::Subagent,
        }
    }

    fn schema_type(&mut self, what: &str, schema: Value) -> DataType {
        DataType::from_schema(schema).unwrap_or_else(|problem| {
            self.problems.push(format!("its {what} schema is wrong: {problem}"));
            DataType::default()
        })
    }
}

/// Something that a model can call. `Context` is what it needs from its agent's runtime context.
#[must_use]
pub struct Tool<Input = Value, Context = ()> {
    def: Arc<ToolDef>,
    types: PhantomData<fn(Input, Context)>,
}

impl<I, C> Clone for Tool<I, C> {
    fn clone(&self) -> Self {
        Self { def: self.def.clone(), types: PhantomData }
    }
}

/// Makes a tool of an async function from a typed input to a typed output.
pub fn define_tool<I, O, C, D, A>(description: impl Into<String>, function: impl ToolFn<I, O, C, D, A>) -> Tool<I, C>
where
    I: DeserializeOwned + JsonSchema + TS + Send + 'static,
    O: Serialize + TS + 'static,
    C: Send + Sync + 'static,
    D: Serialize + TS + 'static,
{
    let function = Arc::new(function);
    let handler = callback(
        |(input, env): (Value, CallEnv)| Ok((read::<I>("input", &input)?, ToolContext::new(env)?)),
        move |(input, ctx)| {
            let function = function.clone();
            async move { Ok(serde_json::to_value(function.call(input, ctx).await?)?) }
        },
    );
    let mut output = DataType::default();
    output.shape = Shape::of::<O>();
    let def = ToolDef { input: DataType::for_model::<I>(), output, data: Shape::of::<D>(), ..ToolDef::default() };
    Tool::new(description, ToolDef { handler: Some(handler), ..def })
}

/// Makes a tool whose input is described at run time, by a JSON Schema that every call is checked against.
pub fn define_json_tool<C: Send + Sync + 'static, D: Serialize + TS + 'static, A>(
    description: impl Into<String>,
    input_schema: Value,
    function: impl ToolFn<Value, Value, C, D, A>,
) -> Tool<Value, C> {
    define_tool(description, function)
        .with(|def| (def.input, def.output) = (def.schema_type("input", input_schema), DataType::default()))
}

/// Declares a tool that the browser answers. Its output is checked against `Output`.
pub fn define_client_tool<Input, Output>(description: impl Into<String>) -> Tool<Input>
where
    Input: DeserializeOwned + JsonSchema + TS + 'static,
    Output: DeserializeOwned + TS + 'static,
{
    let def = ToolDef { input: DataType::for_model::<Input>(), output: DataType::of::<Output>(), ..ToolDef::default() };
    Tool::new(description, ToolDef { kind: ToolKind::Client, data: Shape::of::<()>(), ..def })
}

/// Declares a tool that the browser answers, whose input is described at run time.
pub fn define_json_client_tool(description: impl Into<String>, input_schema: Value) -> Tool {
    define_client_tool::<Value, Value>(description)
        .with(|def| (def.input, def.output) = (def.schema_type("input", input_schema), DataType::default()))
}

impl<I: DeserializeOwned + 'static, C: Send + Sync + 'static> Tool<I, C> {
    fn new(description: impl Into<String>, def: ToolDef) -> Self {
        Self { def: Arc::new(ToolDef { description: description.into(), ..def }), types: PhantomData }
    }

    fn with(mut self, change: impl FnOnce(&mut ToolDef)) -> Self {
        change(Arc::make_mut(&mut self.def));
        self
    }

    /// Gives it an id that no other tool of the app has. Its children find it by that, even if it is renamed.
    pub fn id(self, id: impl Into<String>) -> Self {
        self.with(|def| def.id = Some(id.into()))
    }

    /// Makes every call wait for a person.
    pub fn needs_approval(self) -> Self {
        self.needs_approval_if(|_| true)
    }

    /// Makes the calls that match wait for a person.
    pub fn needs_approval_if(self, predicate: impl Fn(&I) -> bool + Send + Sync + 'static) -> Self {
        self.with(|def| def.approval = Some(Arc::new(move |input| Ok(predicate(&read("input", input)?)))))
    }

    /// Lets a call that a crash cut off run again. Otherwise the model is told that its outcome is unknown.
    pub fn replay_safe(self) -> Self {
        self.with(|def| def.replay_safe = true)
    }

    /// Declares that it changes nothing, so every permission mode allows it.
    pub fn read_only(self) -> Self {
        self.with(|def| def.read_only = true)
    }

    /// Shows the model this schema in place of the input type's own. Input is still checked against the type.
    pub fn advertise_input(self, schema: Value) -> Self {
        self.with(|def| def.input.schema = schema)
    }

    /// Describes the output of a JSON tool for the TypeScript contract. A browser's answer is checked against it.
    pub fn output_schema(self, schema: Value) -> Self {
        self.with(|def| def.output = def.schema_type("output", schema))
    }

    /// Declares an agent that the tool may start through [`ToolContext::agents`].
    pub fn may_run<Id, D, M, R>(self, agent: &Agent<Id, D, M, R>) -> Self {
        self.with(|def| def.agents.push(agent.def.clone()))
    }

    /// As [`Tool::may_run`], with the limits and ceilings that `narrow` puts on each delegation. An app is not built if
    /// they would reach a remote agent, which cannot keep them.
    pub fn may_run_within<Id, D, M, R>(
        self,
        agent: &Agent<Id, D, M, R>,
        narrow: impl FnOnce(Delegation) -> Delegation,
    ) -> Self {
        let problem = unkept_bound(&agent.def, &narrow(delegate(&agent.untyped(), "")));
        self.may_run(agent).with(|def| def.problems.extend(problem))
    }

    /// Declares a channel that the tool delivers to, so that an app which lacks it is not built.
    pub fn may_deliver(self, channel: impl Into<String>) -> Self {
        self.with(|def| def.channels.push(channel.into()))
    }

    /// Declares that a call may replace this roster key's output type, so the TypeScript contract leaves it `unknown`.
    pub fn open_output(self, key: impl Into<String>) -> Self {
        self.with(|def| def.open_outputs.push(key.into()))
    }

    /// Marks a tool whose results are only its children's outcomes. `after_tool_result` sees each of those once, and
    /// so is not shown the tool's own result as well.
    pub fn kind(self, kind: ToolKind) -> Self {
        self.with(|def| def.kind = kind)
    }

    /// Decides what a background child that this tool started sends when it settles. The default is
    /// [`ChildOutcome::default_trigger`](crate::ChildOutcome::default_trigger).
    ///
    /// It may be called again after a crash or an error, but what it returns is committed once. A tool may have
    /// several, which fail apart: all their deliveries are committed, with the first trigger.
    pub fn on_child_settled<Fut>(self, function: impl Fn(ChildSettled) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<Settlement>> + Send,
    {
        self.with(|def| def.on_child_settled.push(callback(Ok, function)))
    }

    /// Is asked before any run of an agent that has this tool completes.
    pub fn before_finish<Fut>(self, hook: impl Fn(Finishing) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<FinishDecision>> + Send,
    {
        self.with(|def| def.before_finish = Some(callback(Ok, hook)))
    }

    /// Mounts another tool wherever this one is, named `<this tool's name>_<suffix>`.
    pub fn companion<Other>(self, suffix: impl Into<String>, tool: Tool<Other>) -> Self {
        self.with(|def| def.companions.push((suffix.into(), tool.def)))
    }

    /// Records a mistake in the definition, which fails the app when it is built.
    pub fn problem(self, problem: impl Into<String>) -> Self {
        self.with(|def| def.problems.push(problem.into()))
    }

    /// Makes the tool's context from an agent's runtime context, for each call.
    pub fn map_context<R: Send + Sync + 'static>(self, map: impl Fn(&R) -> C + Send + Sync + 'static) -> MappedTool<R> {
        let map: MapContext = Arc::new(move |context| Ok(Arc::new(map(&*downcast(context)?))));
        MappedTool { def: self.def, map: Some(map), types: PhantomData }
    }
}

type MapContext = Arc<dyn Fn(AnyContext) -> Result<AnyContext> + Send + Sync>;

/// A tool that is ready for an agent whose runtime context is `Runtime`.
#[must_use]
pub struct MappedTool<Runtime> {
    def: Arc<ToolDef>,
    map: Option<MapContext>,
    types: PhantomData<fn(Runtime)>,
}

/// What an agent whose runtime context is `Runtime` can take as a tool.
#[diagnostic::on_unimplemented(
    message = "this agent cannot take `{Self}` as a tool",
    note = "a function becomes a tool with `define_tool(description, function)`",
    note = "an agent becomes one with `define_subagent_tool(id).agent(key, specialist(&agent, description))`",
    note = "a tool with a context needs `.map_context(...)` from the agent's `.runtime_context(...)`, here `{Runtime}`"
)]
pub trait IntoTool<Runtime> {
    /// Converts it.
    fn into_tool(self) -> MappedTool<Runtime>;
}

impl<R> IntoTool<R> for MappedTool<R> {
    fn into_tool(self) -> Self {
        self
    }
}

impl<I, R> IntoTool<R> for Tool<I, ()> {
    fn into_tool(self) -> MappedTool<R> {
        MappedTool { def: self.def, map: None, types: PhantomData }
    }
}

/// A tool under its name on one agent.
#[derive(Clone)]
pub(crate) struct MountedTool {
    pub(crate) def: Arc<ToolDef>,
    pub(crate) spec: Arc<ToolSpec>,
    map: Option<MapContext>,
}

impl MountedTool {
    /// The tool, then its companions.
    pub(super) fn all<R>(name: String, tool: MappedTool<R>) -> Vec<Self> {
        let mount = |name, def: &Arc<ToolDef>, map| {
            let mut input_schema = def.input.schema.clone();
            // OpenAI refuses every request that offers a tool without them, even if it has no arguments.
            if let Some(keywords) = input_schema.as_object_mut() {
                keywords.entry("properties").or_insert_with(|| json!({}));
            }
            let spec = ToolSpec { name, description: def.description.clone(), input_schema };
            Self { def: def.clone(), spec: Arc::new(spec), map }
        };
        let companions = tool.def.companions.iter().map(|(suffix, def)| mount(format!("{name}_{suffix}"), def, None));
        [mount(name.clone(), &tool.def, tool.map.clone())].into_iter().chain(companions).collect()
    }

    pub(crate) fn context(&self, runtime: AnyContext) -> Result<AnyContext> {
        self.map.as_ref().map_or_else(|| Ok(Arc::new(()) as AnyContext), |map| map(runtime))
    }
}
