//! Reads a call's result.

use serde_json::Value;

use crate::{Error, Result};

const MAX_OUTPUT_BYTES: usize = 1 << 20;
const MAX_ERROR_BYTES: usize = 4000;

/// Its structured content, or else its text.
pub(super) fn read(mut result: Value) -> Result<Value> {
    let blocks = result["content"].as_array().into_iter().flatten();
    let text = blocks.map(describe).collect::<Vec<_>>().join("\n");
    if result["isError"] == true {
        return Err(failure(&text));
    }
    let output = result.get_mut("structuredContent").map_or(text.into(), Value::take);
    if output.to_string().len() > MAX_OUTPUT_BYTES {
        return Err(Error::public("The tool ran, but its result is over the limit of 1 MiB."));
    }
    Ok(output)
}

/// A server words its errors for the model.
pub(super) fn failure(text: &str) -> Error {
    Error::public(if text.is_empty() { "The tool failed." } else { &text[..text.floor_char_boundary(MAX_ERROR_BYTES)] })
}

/// Binary content is only named, since base64 would fill the model's context and tell it nothing.
fn describe(block: &Value) -> String {
    let content = block.get("resource").unwrap_or(block);
    content["text"].as_str().map(str::to_owned).unwrap_or_else(|| {
        let facts = [&block["type"], &content["mimeType"], &content["uri"]];
        format!("[{}]", facts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "))
    })
}
