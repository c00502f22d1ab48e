//! `[channels.NAME]`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Builder, Key, values::Apply};
use crate::{App, Result, Slack, Target, Telegram, Webhook};

#[derive(Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub(super) enum ChannelKeys {
    /// Posts each result as signed JSON.
    Webhook(WebhookKeys),
    /// Posts each result as a Slack bot.
    Slack(BotKeys),
    /// Sends each result as a Telegram bot.
    Telegram(BotKeys),
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct WebhookKeys {
    /// Where each result is posted.
    url: String,
    /// The environment variable with the Standard Webhooks secret that signs them. Only a loopback URL may omit it.
    secret_env: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
pub(super) struct BotKeys {
    /// The environment variable with the bot's token.
    token_env: String,
    /// The id of the chat that a target with no chat goes to, in quotes.
    chat: Option<String>,
    /// The API's base URL. The default is the service's own.
    url: Option<String>,
}

impl Builder<'_> {
    pub(super) fn add_channels(&mut self, app: App) -> App {
        let file = self.file;
        file.channels.iter().fold(app, |app, (name, keys)| {
            let at = Key::new("channels").join(name);
            self.check_name(&at, name);
            match keys {
                ChannelKeys::Webhook(WebhookKeys { url, secret_env }) => {
                    let endpoint = self.signed_endpoint(&at, ("url", url), ("secret_env", secret_env.as_deref()));
                    app.apply(endpoint, |app, endpoint| app.channel(name, Webhook::from(endpoint)))
                }
                ChannelKeys::Slack(keys) => app.apply(self.bot(&at, keys, Slack::new, Slack::at), |app, bot| {
                    app.channel(name, bot.apply(keys.chat.as_ref(), Slack::default_chat))
                }),
                ChannelKeys::Telegram(keys) => app
                    .apply(self.bot(&at, keys, Telegram::new, Telegram::at), |app, bot| {
                        app.channel(name, bot.apply(keys.chat.as_ref(), Telegram::default_chat))
                    }),
            }
        })
    }

    /// Checks the targets that a tool lists.
    pub(super) fn check_targets(&mut self, at: &Key, tokens: &[String]) {
        let file = self.file;
        for (index, token) in tokens.iter().enumerate().filter(|(_, token)| *token != "origin") {
            let at = at.join(index);
            let Some(Target { channel, chat, .. }) = self.accept(&at, token.parse()) else { continue };
            let keys = self.find(&at, "channels", &file.channels, &channel).map(|(_, keys)| keys);
            if let (Some(ChannelKeys::Slack(bot) | ChannelKeys::Telegram(bot)), None) = (keys, chat)
                && bot.chat.is_none()
            {
                self.report(
                    &at,
                    format!("This names no chat. Write \"{channel}:CHAT\", or give the channel a `chat`."),
                );
            }
        }
    }

    fn bot<Bot>(
        &mut self,
        at: &Key,
        keys: &BotKeys,
        at_service: fn(&str) -> Result<Bot>,
        at_url: fn(&str, &str) -> Result<Bot>,
    ) -> Option<Bot> {
        // A missing token has been reported, unless only types are wanted.
        let token = self.env(&at.join("token_env"), &keys.token_env).unwrap_or_else(|| "unset".to_owned());
        self.accept(at, keys.url.as_ref().map_or_else(|| at_service(&token), |url| at_url(url, &token)))
    }
}
