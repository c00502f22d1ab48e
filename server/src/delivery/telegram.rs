use std::time::Duration;

use futures_util::future::BoxFuture;
use reqwest::StatusCode;
use serde_json::{Value, json};

use super::{
    pieces,
    service::{bot_token, no_chat, post},
};
use crate::{Channel, ChannelError, Result, Target, outbound::Endpoint, protocol::Delivery};

/// In UTF-16 code units, as are the offsets of entities.
const MAX_LENGTH: usize = 4096;
/// Telegram ignores a message's further entities.
const MAX_ENTITIES: usize = 100;

/// Sends plain text as a Telegram bot. A chat is a chat's id, and a thread is a forum's topic.
pub struct Telegram {
    endpoint: Endpoint,
    chat: Option<String>,
}

impl Telegram {
    /// Uses Telegram's own Bot API.
    pub fn new(token: &str) -> Result<Self> {
        Self::at("https://api.telegram.org", token)
    }

    /// Uses the Bot API at another address.
    pub fn at(base_url: &str, token: &str) -> Result<Self> {
        let url = format!("{}/bot{}/sendMessage", base_url.trim_end_matches('/'), bot_token(token)?);
        Ok(Self { endpoint: Endpoint::new(&url)?, chat: None })
    }

    /// Sets where a target that names no chat goes.
    #[must_use]
    pub fn default_chat(self, chat: impl Into<String>) -> Self {
        Self { chat: Some(chat.into()), ..self }
    }

    fn chat<'a>(&'a self, target: &'a Target) -> Option<&'a String> {
        target.chat.as_ref().or(self.chat.as_ref())
    }
}

impl Channel for Telegram {
    fn send<'a>(&'a self, delivery: &'a Delivery, text: &'a str) -> BoxFuture<'a, Result<(), ChannelError>> {
        Box::pin(async move {
            let mut body = json!({
                "chat_id": self.chat(&delivery.target).ok_or_else(no_chat)?,
                "text": text,
                "entities": mentions_as_code(text),
                "link_preview_options": { "is_disabled": true },
            });
            if let Some(topic) = &delivery.target.thread {
                let not_a_topic = |_| ChannelError::Refused("a Telegram thread must be a number".to_owned());
                body["message_thread_id"] = topic.parse::<i64>().map_err(not_a_topic)?.into();
            }
            let mut reply = post(&self.endpoint, delivery, &body).await?;
            // A group that becomes a supergroup gets a new id.
            if let Some(moved) = reply.body["parameters"]["migrate_to_chat_id"].as_i64() {
                body["chat_id"] = moved.into();
                reply = post(&self.endpoint, delivery, &body).await?;
            }
            let is_refusal = reply.status.is_client_error() && reply.status != StatusCode::TOO_MANY_REQUESTS;
            match (reply.body["parameters"]["retry_after"].as_u64(), reply.body["description"].as_str()) {
                _ if reply.body["ok"] == true => Ok(()),
                (Some(seconds), _) => Err(ChannelError::Throttled(Duration::from_secs(seconds))),
                (_, Some(reason)) if is_refusal => Err(ChannelError::Refused(format!("Telegram answered {reason}"))),
                _ => Err(reply.transient()),
            }
        })
    }

    fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        pieces::split(text, MAX_LENGTH, char::len_utf16)
    }

    /// A message a second to a person, and twenty a minute to a group, whose id is not a positive number.
    fn pace(&self, target: &Target) -> Duration {
        let is_person = self.chat(target).is_some_and(|chat| chat.parse::<u64>().is_ok());
        Duration::from_secs(if is_person { 1 } else { 3 })
    }
}

/// Telegram finds `@names` and `/commands` even in plain text, but not inside code.
fn mentions_as_code(text: &str) -> Vec<Value> {
    let mut entities = Vec::new();
    let mut offset = 0;
    for spaced in text.split_inclusive(char::is_whitespace) {
        let word = spaced.trim_end();
        if word.contains('@') || word.starts_with('/') {
            entities.push(json!({ "type": "code", "offset": offset, "length": word.encode_utf16().count() }));
        }
        offset += spaced.encode_utf16().count();
    }
    if entities.len() > MAX_ENTITIES { vec![json!({ "type": "pre", "offset": 0, "length": offset })] } else { entities }
}
