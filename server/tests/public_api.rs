//! Compiles the built-in tools and channels as a user's own code, so that they can use nothing private to the crate.
#![allow(dead_code, unreachable_pub, unused_imports, reason = "the copies are only compiled")]

#[path = "../src/delivery/mod.rs"]
mod delivery;
#[cfg(feature = "mcp")]
#[path = "../src/mcp/mod.rs"]
mod mcp;
#[path = "../src/subagent/mod.rs"]
mod subagent;
#[cfg(feature = "workflow")]
#[path = "../src/workflow/mod.rs"]
mod workflow;

// What the copies mean by `crate`: the public API, and each other.
use delivery::Deliver;
use subagent::Specialist;
use subthread::*;
