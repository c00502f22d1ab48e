//! What users define: agents, tools, hooks and commands, and the contexts that their code is handed.

mod admin;
mod app;
mod channel;
mod children;
mod command;
mod context;
mod data_type;
mod definition;
mod delegation;
mod hooks;
mod host;
mod outcome;
mod registry;
mod remote;
mod tool;
mod tool_fn;
mod validator;

pub use admin::{AdminGrant, Retention};
pub use app::{App, Operation, RunSettled};
pub use channel::{Channel, ChannelError};
pub use children::Agents;
pub use command::CommandContext;
pub(crate) use context::{AnyContext, CallEnv, RunEnv, downcast};
pub use context::{RunContext, ToolContext};
pub(crate) use data_type::{DataType, Shape};
pub(crate) use definition::AgentDef;
pub use definition::{Agent, define_agent};
pub use delegation::{Delegation, delegate};
pub(crate) use hooks::{CallFacts, FinishHook};
pub use hooks::{FinishDecision, Finishing, ToolCall, ToolDecision, ToolSource, ToolUse};
pub(crate) use host::{CommandHost, Host};
pub use outcome::{ChildSettled, Settlement};
pub(crate) use registry::Registry;
pub use remote::define_remote_agent;
pub(crate) use remote::local_bound;
pub use tool::{
    IntoTool, MappedTool, Tool, ToolKind, define_client_tool, define_json_client_tool, define_json_tool, define_tool,
};
pub(crate) use tool::{MountedTool, ToolDef};
pub use tool_fn::ToolFn;
pub use validator::Validator;

use crate::protocol::Result;

/// A user's async function with its types erased.
pub(crate) type Callback<In, Out> =
    std::sync::Arc<dyn Fn(In) -> futures_util::future::BoxFuture<'static, Result<Out>> + Send + Sync>;

/// Erases a user's async function. `decode` makes its typed argument, and runs inside the future as the function does,
/// so that whoever guards the future against panics guards both.
pub(crate) fn callback<In, Arg, Out, Fut>(
    decode: impl Fn(In) -> Result<Arg> + Send + Sync + 'static,
    function: impl Fn(Arg) -> Fut + Send + Sync + 'static,
) -> Callback<In, Out>
where
    In: Send + 'static,
    Fut: Future<Output = Result<Out>> + Send,
{
    let shared = std::sync::Arc::new(move |input| decode(input).map(&function));
    std::sync::Arc::new(move |input| {
        let call = shared.clone();
        Box::pin(async move {
            let future = call(input)?;
            future.await
        })
    })
}
