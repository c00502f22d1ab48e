//! What a provider needs back on later requests, wrapped so that no other provider is handed it.

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const VERSION: u32 = 1;

#[derive(Serialize)]
struct Envelope<'a, T> {
    version: u32,
    provider: &'a str,
    model: &'a str,
    data: T,
}

/// Who made some replay data. Signatures hold only for the model that made them.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub(super) provider: &'a str,
    pub(super) model: &'a str,
}

impl Source<'_> {
    pub(super) fn seal(self, data: impl Serialize) -> Option<Value> {
        serde_json::to_value(Envelope { version: VERSION, provider: self.provider, model: self.model, data }).ok()
    }

    /// The data, unless another source or version made it.
    pub(super) fn open<T: DeserializeOwned>(self, replay: Option<&Value>) -> Option<T> {
        let replay = replay?;
        let ours = replay["version"] == VERSION && replay["provider"] == self.provider && replay["model"] == self.model;
        ours.then(|| T::deserialize(&replay["data"]).ok()).flatten()
    }
}
