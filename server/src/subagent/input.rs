//! What a model passes to a subagent tool, or to a child in a workflow.

use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer,
    de::{DeserializeOwned, Error as _},
};
use serde_json::{Value, json};
use ts_rs::TS;

use crate::{JsonObject, PermissionMode};

#[derive(Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Input {
    pub(crate) agent: String,
    pub(crate) task: String,
    #[serde(default, deserialize_with = "blank_is_absent")]
    pub(crate) thread_id: Option<String>,
    #[serde(default, deserialize_with = "blank_is_absent")]
    pub(crate) description: Option<String>,
    #[serde(default, deserialize_with = "plain_flag")]
    pub(crate) run_in_background: bool,
    #[serde(default, deserialize_with = "blank_is_absent")]
    pub(crate) model: Option<String>,
    #[serde(default, deserialize_with = "blank_is_absent")]
    pub(crate) tools: Option<Vec<String>>,
    #[serde(default, deserialize_with = "blank_is_absent")]
    #[ts(type = "string")]
    pub(crate) permission_mode: Option<PermissionMode>,
    #[serde(default, deserialize_with = "object_or_its_text")]
    pub(crate) output_schema: Option<Value>,
    #[serde(default, deserialize_with = "blank_is_absent")]
    pub(crate) deliver: Option<String>,
}

/// The schema that the model is shown. `optional` has the arguments that the app turned on.
pub(super) fn schema(keys: &[&str], optional: JsonObject) -> Value {
    let mut schema = json!({
        "type": "object",
        "properties": {
            "agent": { "type": "string", "enum": keys, "description": "Who should do the task." },
            "task": { "type": "string", "description": "The whole task, with every fact that it needs." },
            "threadId": { "type": "string", "description": "Only to follow up: the threadId of an earlier result." },
            "description": { "type": "string", "description": "A label of a few words, shown to the user." },
        },
        "required": ["agent", "task"],
    });
    optional.into_iter().for_each(|(name, property)| schema["properties"][name] = property);
    schema
}

/// Models fill optional fields with blanks.
pub(super) fn blank_is_absent<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<Option<T>, D::Error> {
    match Value::deserialize(from)? {
        Value::String(text) if text.trim().is_empty() => Ok(None),
        Value::Array(items) if items.is_empty() => Ok(None),
        value => serde_json::from_value(value).map_err(D::Error::custom),
    }
}

/// Models often write a nested document as a string.
fn object_or_its_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Value>, D::Error> {
    let object: Option<JsonObject> = match blank_is_absent(deserializer)? {
        Some(Value::String(text)) => serde_json::from_str(&text).map_err(D::Error::custom)?,
        value => serde_json::from_value(value.unwrap_or_default()).map_err(D::Error::custom)?,
    };
    Ok(object.filter(|object| !object.is_empty()).map(Value::Object))
}

fn plain_flag<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(false),
        Value::Bool(flag) => Ok(flag),
        Value::String(text) if text.trim().is_empty() => Ok(false),
        Value::String(text) => text.trim().to_lowercase().parse().map_err(D::Error::custom),
        _ => Err(D::Error::custom("must be true or false")),
    }
}
