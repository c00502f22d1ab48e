//! Agents.

use std::{marker::PhantomData, path::PathBuf, sync::Arc};

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use ts_rs::TS;

use super::{
    AnyContext, CallFacts, Callback, CommandContext, DataType, FinishDecision, FinishHook, Finishing, IntoTool,
    MountedTool, RunContext, RunEnv, Shape, ToolCall, ToolDecision, ToolUse, callback, command::CommandDef,
    context::read,
};
use crate::{
    model::{AgUi, ModelHandle, Settings},
    protocol::Result,
    tree::{Ceiling, Limits, PermissionMode},
};

type ApprovalPolicy = Arc<dyn Fn(ToolUse<'_>) -> bool + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct AgentDef {
    pub(crate) name: String,
    pub(crate) model: Option<ModelHandle>,
    /// Where it runs, if it has no model here.
    pub(crate) remote: Option<AgUi>,
    pub(crate) model_choices: IndexMap<String, ModelHandle>,
    pub(crate) settings: Settings,
    pub(crate) instructions: Option<Callback<RunEnv, String>>,
    pub(crate) tools: IndexMap<String, MountedTool>,
    pub(crate) commands: IndexMap<String, CommandDef>,
    pub(crate) identity: DataType,
    pub(crate) client_data: DataType,
    pub(crate) metadata: DataType,
    pub(crate) output: Option<DataType>,
    pub(crate) runtime_context: Option<Callback<RunEnv, AnyContext>>,
    pub(crate) before_tool_call: Vec<Callback<CallFacts, ToolDecision>>,
    pub(crate) after_tool_result: Vec<Callback<(CallFacts, Result<Value>), Value>>,
    pub(crate) before_finish: Vec<FinishHook>,
    pub(crate) approval_policies: Vec<ApprovalPolicy>,
    pub(crate) limits: Limits,
    pub(crate) ceiling: Ceiling,
    /// Mistakes in the definition, reported when the app is built.
    pub(crate) problems: Vec<String>,
}

/// A model with instructions and tools. Its type parameters follow from the methods that you call.
#[must_use]
pub struct Agent<Identity = Value, ClientData = Value, Metadata = Value, Context = ()> {
    pub(super) def: Arc<AgentDef>,
    types: PhantomData<fn(Identity, ClientData, Metadata, Context)>,
}

/// Starts an agent. Its name is its id in URLs, in stored threads and in the TypeScript contract.
pub fn define_agent(name: impl Into<String>) -> Agent {
    Agent { def: Arc::new(AgentDef { name: name.into(), ..AgentDef::default() }), types: PhantomData }
}

impl<I, D, M, C> Clone for Agent<I, D, M, C> {
    fn clone(&self) -> Self {
        Self { def: self.def.clone(), types: PhantomData }
    }
}

impl<I, D, M, C> Agent<I, D, M, C> {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.def.name
    }

    /// The names of its tools.
    pub fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.def.tools.keys().map(String::as_str)
    }

    /// The names of the models that a delegation may choose for it.
    pub fn model_choices(&self) -> impl Iterator<Item = &str> {
        self.def.model_choices.keys().map(String::as_str)
    }

    /// The JSON Schema of its output type, if it has one.
    pub fn output_json_schema(&self) -> Option<&Value> {
        self.def.output.as_ref().map(|output| &output.schema)
    }

    /// The same agent, for code that handles any. Values given to it are checked at run time instead.
    pub fn untyped(&self) -> Agent {
        Agent { def: self.def.clone(), types: PhantomData }
    }

    fn with<I2, D2, M2, C2>(mut self, change: impl FnOnce(&mut AgentDef)) -> Agent<I2, D2, M2, C2> {
        change(Arc::make_mut(&mut self.def));
        Agent { def: self.def, types: PhantomData }
    }
}

impl<I, D, M, C> Agent<I, D, M, C>
where
    I: DeserializeOwned + 'static,
    D: DeserializeOwned + 'static,
    C: Send + Sync + 'static,
{
    /// Sets its model.
    pub fn model(self, model: impl Into<ModelHandle>) -> Self {
        self.with(|def| def.model = Some(model.into()))
    }

    /// Lists another model, which a delegation may choose by name.
    pub fn model_choice(self, name: impl Into<String>, model: impl Into<ModelHandle>) -> Self {
        self.with(|def| drop(def.model_choices.insert(name.into(), model.into())))
    }

    /// Sets how its model samples.
    pub fn settings(self, settings: Settings) -> Self {
        self.with(|def| def.settings = settings)
    }

    /// Sets its system message.
    pub fn instructions(self, instructions: impl Into<String>) -> Self {
        let text = instructions.into();
        self.with(|def| def.instructions = Some(callback(Ok, move |_| std::future::ready(Ok(text.clone())))))
    }

    /// Computes its system message before each step.
    pub fn instructions_with<Fut>(self, compute: impl Fn(RunContext<I, D, C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<String>> + Send,
    {
        self.with(|def| def.instructions = Some(callback(RunEnv::typed, compute)))
    }

    /// Sets the type of the identity that it works for.
    pub fn identity<T: DeserializeOwned>(self) -> Agent<T, D, M, C> {
        self.with(|def| def.identity = DataType::checked::<T>())
    }

    /// Sets the type of the clientData that each send must carry.
    pub fn client_data<T: DeserializeOwned + TS + 'static>(self) -> Agent<I, T, M, C> {
        self.with(|def| def.client_data = DataType::of::<T>())
    }

    /// Sets the type of the metadata that a message may carry.
    pub fn metadata<T: DeserializeOwned + TS + 'static>(self) -> Agent<I, D, T, C> {
        self.with(|def| def.metadata = DataType::of::<T>())
    }

    /// Makes its final answer JSON of this type. One that does not fit is sent back twice, and then the run fails.
    pub fn output<T: DeserializeOwned + JsonSchema + TS + 'static>(self) -> Self {
        self.with(|def| def.output = Some(DataType::for_model::<T>()))
    }

    /// As [`Agent::output`], for a type that a JSON Schema describes.
    pub fn output_schema(self, schema: Value) -> Self {
        self.with_schema("output", schema, |def, output| def.output = Some(output))
    }

    /// As [`Agent::client_data`], for a type that a JSON Schema describes.
    pub fn client_data_schema(self, schema: Value) -> Self {
        self.with_schema("clientData", schema, |def, client_data| def.client_data = client_data)
    }

    /// As [`Agent::metadata`], for a type that a JSON Schema describes.
    pub fn metadata_schema(self, schema: Value) -> Self {
        self.with_schema("metadata", schema, |def, metadata| def.metadata = metadata)
    }

    fn with_schema(self, what: &str, schema: Value, set: impl FnOnce(&mut AgentDef, DataType)) -> Self {
        self.with(|def| match DataType::from_schema(schema) {
            Ok(data_type) => set(def, data_type),
            Err(problem) => def.problems.push(format!("its {what} schema is wrong: {problem}")),
        })
    }

    /// Builds a value for each run, and again if the run is resumed, for its instructions, hooks and tools.
    pub fn runtime_context<T, Fut>(
        self,
        build: impl Fn(RunContext<I, D>) -> Fut + Send + Sync + 'static,
    ) -> Agent<I, D, M, T>
    where
        T: Send + Sync + 'static,
        Fut: Future<Output = Result<T>> + Send,
    {
        let erased = move |run| futures_util::TryFutureExt::map_ok(build(run), |it| Arc::new(it) as AnyContext);
        self.with(|def| def.runtime_context = Some(callback(RunEnv::typed, erased)))
    }

    /// Adds a tool, under the name that the model calls it by.
    pub fn tool(self, name: impl Into<String>, tool: impl IntoTool<C>) -> Self {
        self.with(|def| {
            for tool in MountedTool::all(name.into(), tool.into_tool()) {
                if let Some(other) = def.tools.insert(tool.spec.name.clone(), tool) {
                    def.problems.push(format!("it has two tools named \"{}\". Rename one", other.spec.name));
                }
            }
        })
    }

    /// Adds a trusted server action that clients call by name. No model is involved.
    pub fn command<In, Out, Fut>(
        self,
        name: impl Into<String>,
        function: impl Fn(In, CommandContext<I>) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        In: DeserializeOwned + TS + 'static,
        Out: Serialize + TS + 'static,
        Fut: Future<Output = Result<Out>> + Send,
    {
        let handler = callback(
            |(input, ctx): (Value, CommandContext)| Ok((read("input", &input)?, ctx.typed()?)),
            move |(input, ctx)| futures_util::FutureExt::map(function(input, ctx), |it| Ok(serde_json::to_value(it?)?)),
        );
        let (name, command) =
            (name.into(), CommandDef { input: DataType::of::<In>(), output: Shape::of::<Out>(), handler });
        self.with(|def| {
            if def.commands.insert(name.clone(), command).is_some() {
                def.problems.push(format!("it has two commands named \"{name}\". Rename one"));
            }
        })
    }

    /// Sees each valid call before it runs or asks for approval, and again if a person edits it. An error fails the call.
    pub fn before_tool_call<Fut>(self, hook: impl Fn(ToolCall<I, D, C>) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<ToolDecision>> + Send,
    {
        self.with(|def| def.before_tool_call.push(callback(CallFacts::typed, hook)))
    }

    /// Sees each tool's result, and each child's outcome, before anything else does. What it returns takes their place.
    ///
    /// A child's outcome arrives as a [`SubagentResult`](crate::protocol::SubagentResult) or an error. Return it
    /// changed, or a string to be the child's text, or any other value to be its `output`.
    pub fn after_tool_result<Fut>(
        self,
        hook: impl Fn(ToolCall<I, D, C>, Result<Value>) -> Fut + Send + Sync + 'static,
    ) -> Self
    where
        Fut: Future<Output = Result<Value>> + Send,
    {
        let decode = |(call, result): (CallFacts, Result<Value>)| Ok((call.typed()?, result));
        self.with(|def| def.after_tool_result.push(callback(decode, move |(call, result)| hook(call, result))))
    }

    /// Is asked before each run completes.
    pub fn before_finish<Fut>(self, hook: impl Fn(Finishing) -> Fut + Send + Sync + 'static) -> Self
    where
        Fut: Future<Output = Result<FinishDecision>> + Send,
    {
        self.with(|def| def.before_finish.push(callback(Ok, hook)))
    }

    /// Makes the calls that match need approval: its own, and those of all its descendants.
    pub fn approval_policy(self, policy: impl Fn(ToolUse<'_>) -> bool + Send + Sync + 'static) -> Self {
        self.with(|def| def.approval_policies.push(Arc::new(policy)))
    }

    /// Narrows the limits of its runs and their descendants.
    pub fn limits(self, limits: Limits) -> Self {
        self.with(|def| def.limits = limits)
    }

    /// Narrows the permission mode of its runs and their descendants.
    pub fn permission_mode(self, mode: PermissionMode) -> Self {
        self.with(|def| def.ceiling.mode = Some(mode))
    }

    /// Narrows the working directory of its runs and their descendants. A child's may be relative to its parent's.
    pub fn working_directory(self, directory: impl Into<PathBuf>) -> Self {
        self.with(|def| def.ceiling.directory = Some(directory.into()))
    }
}

impl CallFacts {
    fn typed<I: DeserializeOwned, D: DeserializeOwned, C: Send + Sync + 'static>(self) -> Result<ToolCall<I, D, C>> {
        let Self { run, name, id, source, input } = self;
        Ok(ToolCall { run: run.typed()?, name, id, source, input })
    }
}
