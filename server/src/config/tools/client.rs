//! `kind = "client"`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Mount, mount};
use crate::{
    JsonObject, Tool,
    config::{Builder, Key, values::Apply},
    define_json_client_tool,
};

#[derive(Deserialize, JsonSchema)]
pub(in crate::config) struct ClientKeys {
    /// Tells the model when to call it.
    description: String,
    /// A JSON Schema for its arguments.
    input: Option<JsonObject>,
    /// A JSON Schema that the browser's answer must fit.
    output: Option<JsonObject>,
    /// Declares that it changes nothing, so every permission mode allows it.
    #[serde(default)]
    read_only: bool,
}

impl Builder<'_> {
    pub(super) fn client_tool(&mut self, at: &Key, name: &str, keys: &ClientKeys) -> Option<Mount> {
        let output = self.schema(&at.join("output"), keys.output.as_ref());
        let tool = define_json_client_tool(&keys.description, self.input_schema(at, keys.input.as_ref())?);
        Some(mount(name, tool.apply(output, Tool::output_schema).apply_if(keys.read_only, Tool::read_only)))
    }
}
