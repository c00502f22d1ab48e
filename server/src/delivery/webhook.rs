use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::service::post;
use crate::{
    Channel, ChannelError, DelegationStatus, Result,
    outbound::{Endpoint, WebhookSecret},
    protocol::Delivery,
};

/// Posts each delivery as JSON, signed as Standard Webhooks describes.
pub struct Webhook(Endpoint);

impl Webhook {
    /// The secret is the base64 of at least 24 bytes, with or without `whsec_` before it.
    pub fn new(url: &str, secret: &str) -> Result<Self> {
        Ok(Endpoint::new(url)?.signed(WebhookSecret::parse(secret)?).into())
    }
}

impl From<Endpoint> for Webhook {
    fn from(endpoint: Endpoint) -> Self {
        Self(endpoint)
    }
}

impl Channel for Webhook {
    fn send<'a>(&'a self, delivery: &'a Delivery, _: &'a str) -> BoxFuture<'a, Result<(), ChannelError>> {
        Box::pin(async move {
            let answer = post(&self.0, delivery, &payload(delivery)).await?;
            match answer.status {
                status if status.is_success() => Ok(()),
                StatusCode::GONE => Err(ChannelError::Refused("the service answered 410 Gone".to_owned())),
                _ => Err(answer.transient()),
            }
        })
    }
}

fn payload(delivery: &Delivery) -> Value {
    let Delivery { message, scope, parent_thread_id, target, created_at, .. } = delivery;
    let kind = if message.status == DelegationStatus::Completed { "subagent.completed" } else { "subagent.failed" };
    let at = humantime::format_rfc3339_millis(SystemTime::UNIX_EPOCH + Duration::from_millis(*created_at as u64));
    let mut data = json!(message);
    (data["scope"], data["parentThreadId"], data["target"]) = (json!(scope), json!(parent_thread_id), json!(target));
    json!({ "type": kind, "timestamp": at.to_string(), "data": data })
}
