//! Requests to other people's servers: tools, hooks, key sets and channels.

mod endpoint;
mod signing;

pub use endpoint::{Endpoint, Failure, Reply};
pub(crate) use endpoint::{client_for, describe};
pub use signing::WebhookSecret;
