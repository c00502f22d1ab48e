//! Ways out of the app, for the results of background children.

use std::time::Duration;

use futures_util::future::BoxFuture;

use crate::protocol::{Delivery, Target};

/// Carries deliveries to an outside service. The runtime stores, orders, paces and retries them.
pub trait Channel: Send + Sync + 'static {
    /// Makes one attempt to send `text`: the message's text, or one piece of it.
    fn send<'a>(&'a self, delivery: &'a Delivery, text: &'a str) -> BoxFuture<'a, Result<(), ChannelError>>;

    /// Cuts a text into pieces that the service accepts. One that has arrived is not sent again when a later one fails.
    fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        vec![text]
    }

    /// The least time between two messages to a target's chat. With none, they are sent side by side.
    fn pace(&self, _target: &Target) -> Duration {
        Duration::ZERO
    }
}

/// Why an attempt failed. Admins read the reason, so it must hold no secret.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ChannelError {
    /// Try again, with backoff.
    Transient(String),
    /// The service asks for this long a pause before any message to that chat.
    Throttled(Duration),
    /// Trying again would not help, so the delivery is parked.
    Refused(String),
}
