//! A test kit: a scripted model, stubs, and a runtime in memory whose clock is paused and which can crash.

mod gate;
mod reply;
mod runtime;
mod scripted_model;
mod state;
mod stub_tool;

pub use gate::Gate;
pub use reply::Reply;
pub use runtime::{TestApp, TestRuntime};
pub use scripted_model::ScriptedModel;
pub use state::{calls, cards, idle_after, next_action, texts, until};
pub use stub_tool::StubTool;
