//! The workflow tool: a model writes JavaScript in which a roster's children are async functions.

mod execution;
mod memory;
mod sandbox;
mod signatures;
mod tool;

pub use sandbox::ScriptLimits;
pub use tool::{WorkflowTool, define_workflow_tool};
