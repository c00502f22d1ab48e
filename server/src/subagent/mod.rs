//! The subagent tool: a model picks a child from a roster. It is built on the public API alone.

mod background;
mod choices;
mod fail_closed;
mod input;
mod lifecycle;
mod roster;
mod specialist;
mod tool;

pub use background::{Background, Completion};
use choices::Choices;
pub(crate) use input::Input;
pub(crate) use roster::{Roster, bounds_methods};
pub use specialist::{Caller, Parent, Specialist, SubagentCall, specialist};
pub use tool::{SubagentTool, define_subagent_tool};
