//! [Standard Webhooks](https://www.standardwebhooks.com) signatures.

use std::{
    sync::Arc,
    time::{SystemTime, UNIX_EPOCH},
};

use base64::{Engine, engine::general_purpose::STANDARD_PAD_INDIFFERENT};
use standardwebhooks::Webhook;

use crate::protocol::{Error, Result};

/// The least that the standard allows. A shorter key could be guessed from one signed request.
const MIN_KEY_BYTES: usize = 24;

/// The key that signs requests, so that their receiver knows who sent them.
#[derive(Clone)]
pub struct WebhookSecret(Arc<Webhook>);

impl WebhookSecret {
    /// Reads a secret: the base64 of at least 24 bytes, with or without `whsec_` before it.
    pub fn parse(secret: &str) -> Result<Self> {
        let secret = secret.trim();
        let key = STANDARD_PAD_INDIFFERENT.decode(secret.strip_prefix("whsec_").unwrap_or(secret)).unwrap_or_default();
        if key.len() < MIN_KEY_BYTES {
            let mend = "Make one with: echo whsec_$(openssl rand -base64 32)";
            return Err(Error::invalid(format!(
                "A Standard Webhooks secret is whsec_ followed by the base64 of {MIN_KEY_BYTES} bytes or more. {mend}"
            )));
        }
        Ok(Self(Arc::new(Webhook::from_bytes(key)?)))
    }

    /// The headers that sign this message, as of now.
    pub fn headers(&self, id: &str, body: &str) -> Result<[(&'static str, String); 3]> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH)?.as_secs().cast_signed();
        Ok([
            ("webhook-id", id.to_owned()),
            ("webhook-timestamp", now.to_string()),
            ("webhook-signature", self.0.sign(id, now, body.as_bytes())?),
        ])
    }
}
