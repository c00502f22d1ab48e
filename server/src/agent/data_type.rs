//! What the runtime remembers of a user's type once it is erased: how to check a value, and how to describe it.

use std::sync::Arc;

use schemars::{JsonSchema, generate::SchemaSettings};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use ts_rs::TS;

use crate::protocol::Declarations;

const MAX_SCHEMA_BYTES: usize = 32 * 1024;
const MAX_SCHEMA_DEPTH: usize = 16;
const MAX_PROBLEM_CHARS: usize = 500;

/// How a type is written in TypeScript.
#[derive(Clone, Default)]
pub(crate) enum Shape {
    #[default]
    Unknown,
    Rust(fn(&mut Declarations) -> String),
    Schema(Arc<Value>),
}

impl Shape {
    pub(crate) fn of<T: TS + 'static>() -> Self {
        Self::Rust(Declarations::add::<T>)
    }
}

type Check = Arc<dyn Fn(&Value) -> Result<(), String> + Send + Sync>;

/// The default accepts any value.
#[derive(Clone, Default)]
pub(crate) struct DataType {
    pub(crate) shape: Shape,
    /// What a model is shown, for the types that models write.
    pub(crate) schema: Value,
    check: Option<Check>,
}

impl DataType {
    /// For a type that never leaves the server.
    pub(crate) fn checked<T: DeserializeOwned>() -> Self {
        Self { check: Some(Arc::new(|value| decode::<T>(value).map(drop))), ..Self::default() }
    }

    pub(crate) fn of<T: DeserializeOwned + TS + 'static>() -> Self {
        Self { shape: Shape::of::<T>(), ..Self::checked::<T>() }
    }

    pub(crate) fn for_model<T: DeserializeOwned + JsonSchema + TS + 'static>() -> Self {
        let settings = SchemaSettings::draft2020_12().with(|it| (it.inline_subschemas, it.meta_schema) = (true, None));
        let mut schema = settings.into_generator().into_root_schema_for::<T>();
        schema.remove("title");
        let schema = match schema.get("type") {
            Some(kind) if kind == "null" => json!({ "type": "object", "properties": {} }),
            _ => schema.to_value(),
        };
        Self { schema, ..Self::of::<T>() }
    }

    /// References are resolved only within the schema, and patterns match in linear time.
    pub(crate) fn from_schema(schema: Value) -> Result<Self, String> {
        let options = jsonschema::options().offline().with_pattern_options(jsonschema::PatternOptions::regex());
        let validator =
            options.build(&schema).map_err(|error| brief(format!("it is not a usable JSON Schema: {error}")))?;
        let (empty, takes_object) = (json!({}), schema["type"] == "object");
        let check = move |value: &Value| {
            // Null means that nothing was given, and as `{}` it is told which fields are missing.
            let value = if value.is_null() && (takes_object || validator.is_valid(&empty)) { &empty } else { value };
            let result = validator.validate(value);
            result.map_err(|error| problem(error.instance_path().as_str().trim_start_matches('/'), &error))
        };
        Ok(Self { shape: Shape::Schema(Arc::new(schema.clone())), schema, check: Some(Arc::new(check)) })
    }

    /// For a schema that a model wrote.
    pub(crate) fn from_untrusted_schema(schema: Value) -> Result<Self, String> {
        if schema.to_string().len() > MAX_SCHEMA_BYTES {
            return Err(format!("it is larger than {} KiB", MAX_SCHEMA_BYTES / 1024));
        }
        if depth(&schema) > MAX_SCHEMA_DEPTH {
            return Err(format!("it is nested more than {MAX_SCHEMA_DEPTH} deep"));
        }
        Self::from_schema(schema)
    }

    /// The error names the field.
    pub(crate) fn check(&self, value: &Value) -> Result<(), String> {
        self.check.as_ref().map_or(Ok(()), |check| check(value))
    }
}

/// Reads a value as a type. Null and `{}` both mean that nothing was given, so each stands in for the other.
pub(crate) fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, String> {
    let read = |value: &Value| {
        serde_path_to_error::deserialize(value).map_err(|error| problem(&error.path().to_string(), error.inner()))
    };
    match (read(value), value) {
        (Err(_), Value::Null) => read(&json!({})),
        (Err(problem), Value::Object(fields)) if fields.is_empty() => read(&Value::Null).map_err(|_| problem),
        (result, _) => result,
    }
}

fn problem(path: &str, error: &dyn std::fmt::Display) -> String {
    brief(if matches!(path, "" | ".") { error.to_string() } else { format!("{path}: {error}") })
}

/// Errors quote the value, which may be huge.
fn brief(mut problem: String) -> String {
    problem.truncate(problem.floor_char_boundary(MAX_PROBLEM_CHARS));
    problem
}

fn depth(value: &Value) -> usize {
    match value {
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}
