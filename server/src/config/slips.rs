//! Mistakes in a user's JSON Schema that leave it valid, so that it would check the wrong thing in silence.

use serde_json::Value;

use super::{
    Key,
    problem::{did_you_mean, suggest},
};

/// A schema with none of these accepts any value.
const CONSTRAINTS: [&str; 12] =
    ["type", "enum", "const", "properties", "required", "items", "$ref", "anyOf", "oneOf", "allOf", "not", "if"];

/// The keywords that hold a schema or a list of them, a table of schemas, and anything else.
const SCHEMAS: &str = "items prefixItems additionalItems unevaluatedItems contains additionalProperties \
    unevaluatedProperties propertyNames anyOf oneOf allOf not if then else contentSchema";
const NAMED_SCHEMAS: &str = "properties patternProperties dependentSchemas $defs definitions";
const VALUES: &str = "type enum const required dependentRequired dependencies minimum maximum exclusiveMinimum \
    exclusiveMaximum multipleOf minLength maxLength pattern format minItems maxItems uniqueItems minContains maxContains \
    minProperties maxProperties contentEncoding contentMediaType title description default examples deprecated readOnly \
    writeOnly example nullable discriminator";

/// TOML gives a key to whichever table precedes it, so an `approval` below a schema would be lost in it.
pub(super) const MISPLACED: &str = "If it is a key of the tool or agent, move it above this table.";

/// Each with its place and its mend.
pub(super) fn slips(schema: &Value, at: &Key) -> Vec<(Key, String)> {
    let has_keys = schema.as_object().is_some_and(|keys| !keys.is_empty());
    if has_keys && CONSTRAINTS.iter().all(|keyword| schema.get(keyword).is_none()) {
        let mend = "Write `{ type = \"object\", properties = { NAME = { type = \"string\" } } }`";
        return vec![(at.clone(), format!("As a JSON Schema, this accepts any value. {mend}."))];
    }
    undeclared_fields(schema, at).into_iter().chain(stray_keys(schema, at)).collect()
}

fn stray_keys(schema: &Value, at: &Key) -> Vec<(Key, String)> {
    let mut found = Vec::new();
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let at = at.join(keyword);
        match value {
            Value::Object(named) if has(NAMED_SCHEMAS, keyword) => {
                for (name, schema) in named {
                    let flag =
                        || (at.join(name), format!("Write a schema, such as `{{ type = \"string\" }}`. {MISPLACED}"));
                    found.extend(schema.is_boolean().then(flag).into_iter().chain(stray_keys(schema, &at.join(name))));
                }
            }
            Value::Array(items) if has(SCHEMAS, keyword) => {
                found.extend(items.iter().enumerate().flat_map(|(index, schema)| stray_keys(schema, &at.join(index))));
            }
            _ if has(SCHEMAS, keyword) => found.extend(stray_keys(value, &at)),
            _ if has(VALUES, keyword) || keyword.starts_with('$') || keyword.starts_with("x-") => {}
            _ => {
                let known = [SCHEMAS, NAMED_SCHEMAS, VALUES].into_iter().flat_map(str::split_whitespace);
                let guess = did_you_mean(keyword, known).map(|question| question + " ").unwrap_or_default();
                found.push((at, format!("This is not a JSON Schema keyword. {guess}{MISPLACED}")));
            }
        }
    }
    found
}

fn has(keywords: &str, keyword: &str) -> bool {
    keywords.split_whitespace().any(|it| it == keyword)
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
