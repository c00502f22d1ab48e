use super::ToolContext;
use crate::protocol::Result;

/// An async function that can be a tool: it takes its input, and may also take a [`ToolContext`].
#[diagnostic::on_unimplemented(
    message = "this function cannot be a tool",
    note = "write `async fn(input: Input) -> subthread::Result<Output>`, or take `ctx: ToolContext` second",
    note = "the input is one struct, or `()` for none, and `?` turns any other error into a `subthread::Error`",
    note = "a closure needs its argument types written out, and its future must be `Send`"
)]
pub trait ToolFn<Input, Output, Context, Data, Arity>: Send + Sync + 'static {
    /// Calls it.
    fn call(&self, input: Input, ctx: ToolContext<Context, Data>) -> impl Future<Output = Result<Output>> + Send;
}

impl<F, Fut, I, O> ToolFn<I, O, (), (), [(); 1]> for F
where
    F: Fn(I) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<O>> + Send,
{
    fn call(&self, input: I, _: ToolContext) -> impl Future<Output = Result<O>> + Send {
        self(input)
    }
}

impl<F, Fut, I, O, C, D> ToolFn<I, O, C, D, [(); 2]> for F
where
    F: Fn(I, ToolContext<C, D>) -> Fut + Send + Sync + 'static,
    Fut: Future<Output = Result<O>> + Send,
{
    fn call(&self, input: I, ctx: ToolContext<C, D>) -> impl Future<Output = Result<O>> + Send {
        self(input, ctx)
    }
}
