//! What a model passes to a subagent tool.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error as _};
use serde_json::{Value, json};
use ts_rs::TS;

#[derive(Deserialize, JsonSchema, TS)]
#[serde(rename_all = "camelCase")]
pub(super) struct Input {
    pub(super) agent: String,
    pub(super) task: String,
    #[serde(default, deserialize_with = "blank_is_absent")]
    pub(super) thread_id: Option<String>,
    #[serde(default, deserialize_with = "blank_is_absent")]
    pub(super) description: Option<String>,
    #[serde(default, deserialize_with = "plain_flag")]
    pub(super) run_in_background: bool,
}

/// The schema that the model is shown.
pub(super) fn schema(keys: &[&str], background: bool) -> Value {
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
    if background {
        let description = "Go on at once, and be notified when it is done. Do not poll or guess its result.";
        schema["properties"]["runInBackground"] = json!({ "type": "boolean", "description": description });
    }
    schema
}

/// Models fill optional fields with blanks.
fn blank_is_absent<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.filter(|text| !text.trim().is_empty()))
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
