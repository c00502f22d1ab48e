//! Mistakes in a user's JSON Schema that leave it valid, so that it would check the wrong thing in silence.

use serde_json::Value;

use super::{Key, problem::suggest};

/// A schema with none of these accepts any value.
const CONSTRAINTS: [&str; 12] =
    ["type", "enum", "const", "properties", "required", "items", "$ref", "anyOf", "oneOf", "allOf", "not", "if"];

/// Each with its place and its mend.
pub(super) fn slips(schema: &Value, at: &Key) -> Vec<(Key, String)> {
    let has_keys = schema.as_object().is_some_and(|keys| !keys.is_empty());
    if has_keys && CONSTRAINTS.iter().all(|keyword| schema.get(keyword).is_none()) {
        let mend = "Write `{ type = \"object\", properties = { NAME = { type = \"string\" } } }`";
        return vec![(at.clone(), format!("As a JSON Schema, this accepts any value. {mend}."))];
    }
    undeclared_fields(schema, at)
}

fn undeclared_fields(schema: &Value, at: &Key) -> Vec<(Key, String)> {
    let mut found = schema.get("items").map(|items| undeclared_fields(items, &at.join("items"))).unwrap_or_default();
    let Some(properties) = schema["properties"].as_object() else { return found };
    let has_others = ["patternProperties", "allOf", "$ref"].iter().any(|keyword| schema.get(keyword).is_some())
        || schema.get("additionalProperties").is_some_and(|others| others != false);
    for name in schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str) {
        if !has_others && !properties.contains_key(name) {
            let mend = suggest(name, properties.keys());
            found.push((at.join("required"), format!("{name:?} is not one of the `properties`. {mend}")));
        }
    }
    found.extend(properties.iter().flat_map(|(name, it)| undeclared_fields(it, &at.join("properties").join(name))));
    found
}
