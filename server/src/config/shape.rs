//! Holds a file to the config's schema. Unlike a general validator, it words each mistake with its mend.

use serde_json::Value;

use super::{
    Problem,
    document::{Document, Key},
    problem::suggest,
    values::Span,
};
use crate::JsonObject;

/// Every unknown key, missing key and value of the wrong kind.
pub(super) fn problems(schema: &Value, document: &Document) -> Vec<Problem> {
    let mut walk = Walk { top: &schema["properties"], document, problems: Vec::new() };
    walk.value(schema, document.value(), &Key::default());
    walk.problems
}

struct Walk<'a> {
    /// The schemas of the file's top-level keys.
    top: &'a Value,
    document: &'a Document,
    problems: Vec<Problem>,
}

impl Walk<'_> {
    fn report(&mut self, at: &Key, message: String) {
        self.problems.push(self.document.problem(at, message));
    }

    fn value(&mut self, schema: &Value, value: &Value, at: &Key) {
        let variants = list(&schema["oneOf"]);
        if variants.iter().any(|variant| variant["properties"]["kind"].is_object()) {
            return self.tagged(variants, value, at);
        }
        let choices: Vec<&str> = variants.iter().chain([schema]).flat_map(words).collect();
        if !choices.is_empty() {
            return self.choice(&choices, value, at);
        }
        if let Some(expected) = mismatch(schema, value) {
            return self.report(at, format!("This must be {expected}."));
        }
        match value {
            Value::Object(fields) => self.table(schema, fields, at),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(index, item)| self.value(&schema["items"], item, &at.join(index)));
            }
            _ => {}
        }
    }

    fn tagged(&mut self, variants: &[Value], value: &Value, at: &Key) {
        let kinds: Vec<&str> = variants.iter().flat_map(|variant| words(&variant["properties"]["kind"])).collect();
        let Some(kind) = value.get("kind") else {
            return self.report(at, format!("This needs a `kind`. Add one of: {}.", kinds.join(", ")));
        };
        match variants.iter().find(|variant| variant["properties"]["kind"]["const"] == *kind) {
            Some(variant) => self.value(variant, value, at),
            None => self.choice(&kinds, kind, &at.join("kind")),
        }
    }

    fn choice(&mut self, choices: &[&str], value: &Value, at: &Key) {
        let word = value.as_str().unwrap_or_default();
        if !choices.contains(&word) {
            self.report(at, format!("{value} is not known. {}", suggest(word, choices)));
        }
    }

    fn table(&mut self, schema: &Value, fields: &JsonObject, at: &Key) {
        let declared = || schema["properties"].as_object().into_iter().flat_map(JsonObject::keys);
        let mut mends = String::new();
        for (name, value) in fields {
            match schema["properties"].get(name).unwrap_or(&schema["additionalProperties"]) {
                // TOML gives a key to whichever table precedes it.
                Value::Bool(false) if matches!(self.top[name]["type"].as_str(), Some("string" | "array")) => {
                    self.report(&at.join(name), "This is a top-level key. Move it above the first table.".to_owned());
                }
                Value::Bool(false) => {
                    let mend = suggest(name, declared());
                    self.report(&at.join(name), format!("This key is not known. {mend}"));
                    mends += &mend;
                }
                inner => self.value(inner, value, &at.join(name)),
            }
        }
        for name in list(&schema["required"]).iter().filter_map(Value::as_str) {
            // A misspelt key is one mistake, not two.
            if !fields.contains_key(name) && !mends.contains(&format!("`{name}`")) {
                let purpose = schema["properties"][name]["description"].as_str().unwrap_or_default();
                self.report(at, format!("Add the missing key `{name}`. {}", purpose.replace('\n', " ")));
            }
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The strings that a schema allows, if it lists them.
fn words(schema: &Value) -> impl Iterator<Item = &str> {
    list(&schema["enum"]).iter().chain([&schema["const"]]).filter_map(Value::as_str)
}

/// What the value should have been.
fn mismatch(schema: &Value, value: &Value) -> Option<String> {
    if let Some(alternatives) = schema["anyOf"].as_array() {
        let expected: Option<Vec<String>> = alternatives.iter().map(|schema| mismatch(schema, value)).collect();
        return Some(expected?.join(", or "));
    }
    let (fits, expected) = match schema["type"].as_str()? {
        "string" if schema["format"] == Span::FORMAT => (
            value.as_str().is_some_and(|text| Span::try_from(text.to_owned()).is_ok()),
            "a time above zero with its unit, such as \"30s\" or \"10m\"",
        ),
        "string" => (value.is_string(), "text in quotes"),
        "boolean" => (value.is_boolean(), "true or false, without quotes"),
        "integer" => (value.is_i64() || value.is_u64(), "a whole number, without quotes"),
        "number" => (value.is_number(), "a number, without quotes"),
        "array" => (value.is_array(), "a list, such as [\"a\", \"b\"]"),
        _ => (value.is_object(), "a table of keys"),
    };
    let minimum = schema["minimum"].as_f64().filter(|minimum| value.as_f64().is_some_and(|it| it < *minimum));
    let maximum = schema["maximum"].as_f64().or((schema["format"] == "uint32").then_some(u32::MAX.into()));
    let maximum = maximum.filter(|maximum| value.as_f64().is_some_and(|it| it > *maximum));
    let bound = minimum.map(|it| format!("at least {it}")).or(maximum.map(|it| format!("at most {it}")));
    if fits { bound } else { Some(expected.to_owned()) }
}
