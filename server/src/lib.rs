//! A durable runtime for LLM agents that delegate to subagents.

mod agent;
#[cfg(feature = "cli")]
pub mod cli;
pub mod codegen;
#[cfg(feature = "config")]
pub mod config;
mod delivery;
mod http;
#[cfg(feature = "mcp")]
pub mod mcp;
pub mod model;
pub mod outbound;
pub mod protocol;
mod runtime;
mod store;
mod subagent;
mod telemetry;
pub mod testing;
mod tree;
#[cfg(feature = "workflow")]
mod workflow;

pub use agent::*;
pub use delivery::*;
pub use http::*;
pub use protocol::{
    ActionId, Answer, DelegationStatus, Error, ErrorCode, FilePart, JsonObject, ListQuery, MessageId, Regenerate,
    Result, RunId, RunStatus, Scope, SendInput, Stop, SubagentResult, Target, ThreadId, ThreadStatus, TriggerInput,
    Visibility, WhenBusy,
};
pub use protocol::{AdminRunQuery, AdminThreadQuery, PageQuery, UsageGrouping, UsageQuery};
pub use runtime::*;
#[cfg(feature = "postgres")]
pub use store::postgres::{PostgresOptions, copy_database};
pub use subagent::*;
#[cfg(feature = "prometheus")]
pub use telemetry::Metrics;
#[cfg(feature = "otel")]
pub use telemetry::Traces;
pub use tokio_util::sync::CancellationToken;
pub use tree::{Child, ChildOutcome, Limits, Mirror, PermissionMode};
#[cfg(feature = "workflow")]
pub use workflow::*;

/// The manual's pages, so that their Rust is compiled.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../docs/agents.md")]
    mod agents {}
    #[doc = include_str!("../docs/delivery.md")]
    mod delivery {}
    #[doc = include_str!("../docs/limits.md")]
    mod limits {}
    #[doc = include_str!("../docs/results.md")]
    mod results {}
    #[cfg(feature = "workflow")]
    #[doc = include_str!("../docs/workflows.md")]
    mod workflows {}
    #[doc = include_str!("../docs/models.md")]
    mod models {}
    #[cfg(feature = "jwt")]
    #[doc = include_str!("../docs/auth.md")]
    mod auth {}
    #[cfg(feature = "config")]
    #[doc = include_str!("../docs/config.md")]
    mod config {}
    #[cfg(feature = "mcp")]
    #[doc = include_str!("../docs/mcp.md")]
    mod mcp {}
    #[doc = include_str!("../docs/control.md")]
    mod control {}
    #[doc = include_str!("../docs/testing.md")]
    mod testing {}
    #[doc = include_str!("../docs/admin.md")]
    mod admin {}
    #[cfg(feature = "postgres")]
    #[doc = include_str!("../docs/deployment.md")]
    mod deployment {}
    #[cfg(all(feature = "otel", feature = "prometheus"))]
    #[doc = include_str!("../docs/observability.md")]
    mod observability {}
    #[doc = include_str!("../docs/subagents.md")]
    mod subagents {}
    #[doc = include_str!("../docs/files.md")]
    mod files {}
    #[doc = include_str!("../docs/long-threads.md")]
    mod long_threads {}
    #[doc = include_str!("../docs/remote-agents.md")]
    mod remote_agents {}
}
