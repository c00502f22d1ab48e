//! A durable runtime for LLM agents that delegate to subagents.

pub mod codegen;
pub mod model;
pub mod protocol;
pub mod testing;
