use std::time::Duration;

use futures_util::future::BoxFuture;
use serde_json::json;

use super::{
    pieces,
    service::{bot_token, no_chat, post},
};
use crate::{Channel, ChannelError, Result, Target, outbound::Endpoint, protocol::Delivery};

/// Slack breaks up a longer message itself, wherever it likes. It counts after escaping.
const MAX_BYTES: usize = 4000;
/// All of Slack's mentions and links are written in angle brackets.
const ESCAPES: [(char, &str); 3] = [('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;")];
const TRANSIENT: [&str; 6] =
    ["ratelimited", "rate_limited", "internal_error", "fatal_error", "service_unavailable", "request_timeout"];

/// Posts plain text as a Slack bot with the `chat:write` scope. A chat is a channel's id, and a thread is a `ts`.
pub struct Slack {
    endpoint: Endpoint,
    chat: Option<String>,
}

impl Slack {
    /// Uses Slack's own API.
    pub fn new(token: &str) -> Result<Self> {
        Self::at("https://slack.com/api", token)
    }

    /// Uses the API at another address.
    pub fn at(base_url: &str, token: &str) -> Result<Self> {
        let endpoint = Endpoint::new(&format!("{}/chat.postMessage", base_url.trim_end_matches('/')))?;
        Ok(Self { endpoint: endpoint.bearer(bot_token(token)?), chat: None })
    }

    /// Sets where a target that names no chat goes.
    #[must_use]
    pub fn default_chat(self, chat: impl Into<String>) -> Self {
        Self { chat: Some(chat.into()), ..self }
    }
}

impl Channel for Slack {
    fn send<'a>(&'a self, delivery: &'a Delivery, text: &'a str) -> BoxFuture<'a, Result<(), ChannelError>> {
        Box::pin(async move {
            let mut body = json!({
                "channel": delivery.target.chat.as_ref().or(self.chat.as_ref()).ok_or_else(no_chat)?,
                "text": ESCAPES.iter().fold(text.to_owned(), |text, (mark, escape)| text.replace(*mark, escape)),
                "mrkdwn": false,
                "parse": "none",
                "unfurl_links": false,
                "unfurl_media": false,
            });
            if let Some(thread) = &delivery.target.thread {
                body["thread_ts"] = json!(thread);
            }
            let reply = post(&self.endpoint, delivery, &body).await?;
            // Most of Slack's failures have status 200.
            match reply.body["error"].as_str() {
                _ if reply.body["ok"] == true => Ok(()),
                Some(error) if reply.retry_after.is_none() && !reply.status.is_server_error() => {
                    let kind = if TRANSIENT.contains(&error) { ChannelError::Transient } else { ChannelError::Refused };
                    Err(kind(format!("Slack answered {error}")))
                }
                _ => Err(reply.transient()),
            }
        })
    }

    fn split<'a>(&self, text: &'a str) -> Vec<&'a str> {
        let escape = |character| ESCAPES.iter().find(|(mark, _)| *mark == character);
        pieces::split(text, MAX_BYTES, |it| escape(it).map_or(it.len_utf8(), |(_, escape)| escape.len()))
    }

    fn pace(&self, _: &Target) -> Duration {
        Duration::from_secs(1)
    }
}
