//! A provider's published keys: cached, and fetched again as they rotate.

use std::{sync::Arc, time::Duration};

use jsonwebtoken::{
    AlgorithmFamily, DecodingKey, Header,
    jwk::{Jwk, PublicKeyUse},
};
use parking_lot::RwLock;
use serde::Deserialize;
use serde_json::Value;
use tokio::{sync::Mutex, time::Instant};

use crate::{
    outbound::Endpoint,
    protocol::{Error, ErrorCode, Result},
};

const FETCH_TIME: Duration = Duration::from_secs(5);
/// After this a withdrawn key stops working.
const FRESH_FOR: Duration = Duration::from_secs(600);
/// How long keys serve while their provider is down.
const USABLE_FOR: Duration = Duration::from_secs(3600);
/// Anyone can present an unknown key id, and must not be able to flood the provider that way.
const PAUSE_AFTER_MISS: Duration = Duration::from_secs(10);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);

pub(super) struct KeySet {
    endpoint: Endpoint,
    cache: RwLock<Option<(Instant, Vec<Key>)>>,
    /// When the next fetch may start. It is held during a fetch.
    next_fetch: Mutex<Instant>,
}

struct Key {
    id: Option<String>,
    key: Arc<DecodingKey>,
}

impl KeySet {
    pub(super) fn new(endpoint: Endpoint) -> Self {
        Self {
            endpoint: endpoint.timeout(FETCH_TIME),
            cache: RwLock::default(),
            next_fetch: Mutex::new(Instant::now()),
        }
    }

    /// The keys that may have signed a token with this header.
    pub(super) async fn candidates(&self, header: &Header) -> Result<Vec<Arc<DecodingKey>>> {
        let known = |age| self.cached(header, age).filter(|keys| !keys.is_empty());
        if let Some(keys) = known(FRESH_FOR) {
            return Ok(keys);
        }
        let mut next_fetch = match (self.next_fetch.try_lock(), known(USABLE_FOR)) {
            (Ok(turn), _) => turn,
            (Err(_), Some(keys)) => return Ok(keys),
            (Err(_), None) => self.next_fetch.lock().await,
        };
        if known(FRESH_FOR).is_none() && Instant::now() >= *next_fetch {
            let pause = if self.cached(header, FRESH_FOR).is_some() { PAUSE_AFTER_MISS } else { Duration::ZERO };
            // Set first, since a client that hangs up drops this future.
            *next_fetch = Instant::now() + pause.max(PAUSE_AFTER_FAILURE);
            match self.fetch().await {
                Ok(keys) => {
                    *self.cache.write() = Some((Instant::now(), keys));
                    *next_fetch = Instant::now() + pause;
                }
                Err(error) => {
                    tracing::warn!(cause = ?error.detail, "cannot fetch the keys that sign tokens");
                    *next_fetch = Instant::now() + pause.max(PAUSE_AFTER_FAILURE);
                }
            }
        }
        let unavailable = || Error::new(ErrorCode::Unavailable, "The keys that sign tokens cannot be fetched.");
        self.cached(header, USABLE_FOR).ok_or_else(unavailable)
    }

    fn cached(&self, header: &Header, max_age: Duration) -> Option<Vec<Arc<DecodingKey>>> {
        let cache = self.cache.read();
        let (_, keys) = cache.as_ref().filter(|(fetched, _)| fetched.elapsed() < max_age)?;
        let fits = |it: &&Key| it.key.family() == header.alg.family() && (header.kid.is_none() || it.id == header.kid);
        Some(keys.iter().filter(fits).map(|it| it.key.clone()).collect())
    }

    async fn fetch(&self) -> Result<Vec<Key>> {
        #[derive(Deserialize)]
        struct Document {
            keys: Vec<Value>,
        }
        let reply = self.endpoint.get().await?;
        if !reply.status.is_success() {
            return Err(Error::private(format!("the provider answered {}", reply.status)));
        }
        Ok(serde_json::from_str::<Document>(&reply.body)?.keys.into_iter().filter_map(signing_key).collect())
    }
}

/// A set may hold keys for encryption, or of unknown kinds. A symmetric key that is published is no secret.
fn signing_key(json: Value) -> Option<Key> {
    let jwk: Jwk = serde_json::from_value(json).ok()?;
    let key = DecodingKey::from_jwk(&jwk).ok().filter(|key| key.family() != AlgorithmFamily::Hmac)?;
    let signs = jwk.common.public_key_use.is_none_or(|purpose| purpose == PublicKeyUse::Signature);
    signs.then(|| Key { id: jwk.common.key_id, key: Arc::new(key) })
}
