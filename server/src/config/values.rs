//! Kinds of value that several sections have.

use std::{borrow::Cow, collections::BTreeMap, ops::Deref, time::Duration};

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;

/// A length of time, such as `"10m"`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(super) struct Span(pub(super) Duration);

impl Span {
    pub(super) const FORMAT: &str = "time-span";
    /// Longer than anyone means, and short enough to add to any clock.
    const FOR_EVER: Duration = Duration::from_secs(100 * 365 * 86_400);
}

impl TryFrom<String> for Span {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match humantime::parse_duration(&text).map_err(|error| error.to_string())? {
            Duration::ZERO => Err("the time must be above zero".to_owned()),
            span => Ok(Self(span.min(Self::FOR_EVER))),
        }
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        span.0
    }
}

impl JsonSchema for Span {
    fn schema_name() -> Cow<'static, str> {
        "Span".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": Self::FORMAT, "examples": ["30s", "10m"] })
    }
}

/// Entries by name, in the file's order.
#[derive(Deserialize)]
#[serde(transparent)]
pub(super) struct Table<T>(IndexMap<String, T>);

impl<T: JsonSchema> JsonSchema for Table<T> {
    fn schema_name() -> Cow<'static, str> {
        BTreeMap::<String, T>::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        BTreeMap::<String, T>::json_schema(generator)
    }
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(IndexMap::new())
    }
}

impl<T> Deref for Table<T> {
    type Target = IndexMap<String, T>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

/// Chains the builder calls of optional keys.
pub(super) trait Apply: Sized {
    /// Calls `set` if the key has a value.
    fn apply<T>(self, value: Option<T>, set: impl FnOnce(Self, T) -> Self) -> Self {
        match value {
            Some(value) => set(self, value),
            None => self,
        }
    }

    /// Calls `set` if the flag is on.
    fn apply_if(self, flag: bool, set: impl FnOnce(Self) -> Self) -> Self {
        if flag { set(self) } else { self }
    }
}

impl<T> Apply for T {}
