//! Rewrites a tool's JSON Schema into the subset that a provider takes. Input is still checked against the original.

use std::sync::Arc;

use serde_json::{Value, json};

use super::{RawCall, ToolSpec};
use crate::protocol::JsonObject;

/// Bounds the growth of a schema whose definitions use each other many times over.
const MAX_INLINED: usize = 256;
/// Providers limit how deep a schema nests.
const MAX_INLINED_DEPTH: usize = 4;
/// Bounds the following of references that lead only to each other.
const MAX_ALTERNATIVES: usize = 256;
const DEFINITIONS: [&str; 2] = ["$defs", "definitions"];
const STRICT_KEYWORDS: [&str; 12] = [
    "type",
    "description",
    "properties",
    "required",
    "items",
    "enum",
    "anyOf",
    "$ref",
    "$defs",
    "definitions",
    "minimum",
    "maximum",
];

/// The schema with references written out, since Gemini and strict mode allow no keyword beside a `$ref`.
/// A recursive reference stays, bare.
pub(super) fn inlined(schema: &Value) -> Value {
    let mut inliner = Inliner { root: schema, open: vec!["#".into()], inlined: 0, references_remain: false };
    let mut result = schema.clone();
    let Some(object) = result.as_object_mut() else { return result };
    let definitions = DEFINITIONS.map(|keyword| object.shift_remove_entry(keyword));
    inliner.visit(&mut result);
    if inliner.references_remain {
        inliner.inlined = MAX_INLINED;
        for (keyword, mut group) in definitions.into_iter().flatten() {
            group.as_object_mut().into_iter().flat_map(JsonObject::values_mut).for_each(|child| inliner.visit(child));
            result[keyword] = group;
        }
    }
    result
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references being written out, outermost first.
    open: Vec<String>,
    inlined: usize,
    references_remain: bool,
}

impl Inliner<'_> {
    fn may_inline(&self, reference: &String) -> bool {
        self.inlined < MAX_INLINED && self.open.len() <= MAX_INLINED_DEPTH && !self.open.contains(reference)
    }

    fn visit(&mut self, schema: &mut Value) {
        let Some(object) = schema.as_object_mut() else { return };
        if let Some(Value::String(reference)) = object.shift_remove("$ref") {
            match resolve(self.root, &reference).and_then(Value::as_object) {
                Some(target) if self.may_inline(&reference) => {
                    self.inlined += 1;
                    for (keyword, value) in target {
                        object.entry(keyword).or_insert_with(|| value.clone());
                    }
                    self.open.push(reference);
                    self.visit(schema);
                    self.open.pop();
                }
                _ => {
                    self.references_remain = true;
                    *schema = json!({ "$ref": reference });
                }
            }
            return;
        }
        object.shift_remove("$schema");
        if let Some(constant) = object.shift_remove("const") {
            object.insert("enum".into(), json!([constant]));
        }
        children(object).for_each(|child| self.visit(child));
    }
}

/// The schema for OpenAI's strict mode, where every field is required and an optional one is `null`.
/// None if the mode cannot express it, as with a map or a field of any type.
pub(super) fn strict(schema: &Value) -> Option<Value> {
    let mut result = inlined(schema);
    if result["type"] != "object" || ["anyOf", "oneOf"].iter().any(|keyword| result.get(keyword).is_some()) {
        return None;
    }
    result.as_object_mut()?.entry("properties").or_insert_with(|| json!({}));
    make_strict(&mut result)?;
    Some(result)
}

fn make_strict(schema: &mut Value) -> Option<()> {
    let object = schema.as_object_mut()?;
    if let Some(alternatives) = object.shift_remove("oneOf") {
        object.insert("anyOf".into(), alternatives);
    }
    let has = |keyword: &str| object.contains_key(keyword);
    let is = |name: &str| object.get("type").is_some_and(|types| allows_type(types, name));
    let is_open = object.get("additionalProperties").is_some_and(|extra| extra != false);
    let inexpressible = is_open
        || ["allOf", "prefixItems", "patternProperties"].into_iter().any(has)
        || !["type", "anyOf", "$ref"].into_iter().any(has)
        || (is("object") && (!has("properties") || has("anyOf")))
        || (is("array") && !has("items"));
    if inexpressible {
        return None;
    }
    object.retain(|keyword, _| STRICT_KEYWORDS.contains(&keyword.as_str()));
    children(object).try_for_each(make_strict)?;

    let required = object.shift_remove("required").unwrap_or_default();
    if let Some(Value::Object(properties)) = object.get_mut("properties") {
        for (name, property) in properties.iter_mut() {
            if !lists(&required, name) && !allows_null(&Value::Null, property) {
                *property = json!({ "anyOf": [property.take(), { "type": "null" }] });
            }
        }
        let names = properties.keys().cloned().collect();
        object.insert("required".into(), names);
        object.insert("additionalProperties".into(), false.into());
    }
    Some(())
}

/// Undoes [`strict`] in a reply: removes each `null` that stands for a field left out.
pub(super) fn remove_placeholders(calls: &mut [RawCall], tools: &[Arc<ToolSpec>]) {
    for call in calls.iter_mut().filter(|call| call.arguments.contains("null")) {
        if let Some(tool) = tools.iter().find(|tool| tool.name == call.name)
            && let Ok(mut input) = serde_json::from_str(&call.arguments)
        {
            remove_nulls(&tool.input_schema, alternatives(&tool.input_schema, [&tool.input_schema]), &mut input);
            call.arguments = input.to_string();
        }
    }
}

fn remove_nulls(root: &Value, schemas: Vec<&Value>, input: &mut Value) {
    match input {
        Value::Object(fields) => fields.retain(|name, field| {
            let declared: Vec<_> = schemas.iter().filter_map(|schema| schema["properties"].get(name)).collect();
            if field.is_null() {
                return declared.is_empty() || declared.iter().any(|schema| allows_null(root, schema));
            }
            remove_nulls(root, alternatives(root, declared), field);
            true
        }),
        Value::Array(items) => {
            let schemas = alternatives(root, schemas.iter().filter_map(|schema| schema.get("items")));
            items.iter_mut().for_each(|item| remove_nulls(root, schemas.clone(), item));
        }
        _ => {}
    }
}

/// These schemas, and all that they stand for through references and unions.
fn alternatives<'a>(root: &'a Value, schemas: impl IntoIterator<Item = &'a Value>) -> Vec<&'a Value> {
    let mut found = Vec::from_iter(schemas);
    let mut next = 0;
    while next < found.len().min(MAX_ALTERNATIVES) {
        let schema = found[next];
        found.extend(schema["$ref"].as_str().and_then(|reference| resolve(root, reference)));
        found.extend(["anyOf", "oneOf"].iter().filter_map(|keyword| schema[keyword].as_array()).flatten());
        next += 1;
    }
    found
}

fn allows_null(root: &Value, schema: &Value) -> bool {
    alternatives(root, [schema]).into_iter().any(|schema| {
        let is_union = ["$ref", "anyOf", "oneOf"].iter().any(|keyword| schema.get(keyword).is_some());
        let by_type = schema.get("type").map_or(!is_union, |types| allows_type(types, "null"));
        by_type && schema["enum"].as_array().is_none_or(|values| values.contains(&Value::Null))
    })
}

fn allows_type(types: &Value, name: &str) -> bool {
    types == name || lists(types, name)
}

fn lists(list: &Value, name: &str) -> bool {
    list.as_array().is_some_and(|list| list.iter().any(|item| item == name))
}

fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

/// The schemas directly inside a schema. Field names and examples are never mistaken for keywords.
fn children(schema: &mut JsonObject) -> impl Iterator<Item = &mut Value> {
    schema.iter_mut().flat_map(|(keyword, value)| match (keyword.as_str(), value) {
        ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(named)) => {
            named.values_mut().collect()
        }
        ("anyOf" | "oneOf" | "allOf" | "prefixItems", Value::Array(listed)) => listed.iter_mut().collect(),
        ("items" | "additionalProperties" | "propertyNames" | "contains" | "not" | "if" | "then" | "else", only) => {
            vec![only]
        }
        _ => Vec::new(),
    })
}
