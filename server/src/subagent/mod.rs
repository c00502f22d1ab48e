//! The subagent tool: a model picks a child from a roster. It is built on the public API alone.

mod background;
mod input;
mod specialist;
mod tool;

pub use background::{Background, Completion};
pub use specialist::{Caller, Parent, Specialist, SubagentCall, specialist};
pub use tool::{SubagentTool, define_subagent_tool};
