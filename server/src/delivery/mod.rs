//! Delivers the results of background children outside the app: the channels, and what a model may address.

mod pieces;
mod service;
mod slack;
mod targets;
mod telegram;
mod webhook;

pub use slack::Slack;
pub use targets::Deliver;
pub use telegram::Telegram;
pub use webhook::Webhook;
