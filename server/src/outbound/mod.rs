//! Requests to other people's servers: tools, hooks, key sets and channels.

mod endpoint;
mod retry_after;
mod signing;

pub use endpoint::{Endpoint, Failure, Reply};
pub(crate) use endpoint::{client_for, describe};
pub(crate) use retry_after::{retry_after, seconds};
pub use signing::WebhookSecret;
