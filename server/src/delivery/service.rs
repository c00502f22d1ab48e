//! What the channels share.

use std::time::Duration;

use reqwest::StatusCode;
use serde_json::Value;

use crate::{ChannelError, Error, Result, outbound::Endpoint, protocol::Delivery};

/// What a service said to an attempt.
pub(super) struct Answer {
    pub(super) status: StatusCode,
    pub(super) retry_after: Option<Duration>,
    /// Null unless it is JSON.
    pub(super) body: Value,
}

impl Answer {
    /// What a failure means when its body says nothing more.
    pub(super) fn transient(&self) -> ChannelError {
        let answered = || ChannelError::Transient(format!("the service answered {}", self.status));
        self.retry_after.map_or_else(answered, ChannelError::Throttled)
    }
}

pub(super) async fn post(endpoint: &Endpoint, delivery: &Delivery, body: &Value) -> Result<Answer, ChannelError> {
    let reply = endpoint.post(&delivery.delivery_id, body.to_string()).await;
    let reply = reply.map_err(|failure| ChannelError::Transient(failure.to_string()))?;
    let body = serde_json::from_str(&reply.body).unwrap_or_default();
    Ok(Answer { status: reply.status, retry_after: reply.retry_after(), body })
}

/// A bot's token, without the line break that a file or a shell leaves on it.
pub(super) fn bot_token(token: &str) -> Result<&str> {
    let is_plain = |token: &&str| !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
    let invalid = || Error::invalid("The bot's token is empty or has spaces in it.");
    Some(token.trim()).filter(is_plain).ok_or_else(invalid)
}

pub(super) fn no_chat() -> ChannelError {
    ChannelError::Refused("the target names no chat, and the channel has no default one".to_owned())
}
