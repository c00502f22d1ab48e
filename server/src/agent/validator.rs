//! JSON Schemas for a tool's own use.

use serde_json::Value;

use super::DataType;
use crate::protocol::{Error, Result};

/// A JSON Schema, read as those of JSON tools are: it may refer only to itself, and its patterns match in linear time.
#[derive(Clone)]
pub struct Validator(DataType);

impl Validator {
    /// Fails for a schema that [`define_json_tool`](crate::define_json_tool) would refuse.
    pub fn new(schema: Value) -> Result<Self> {
        DataType::from_schema(schema).map(Self).map_err(Error::invalid)
    }

    /// The error names the field that does not fit.
    pub fn check(&self, value: &Value) -> Result<()> {
        self.0.check(value).map_err(Error::invalid)
    }
}
