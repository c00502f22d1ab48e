//! Parsed JSON can take a hundred times the memory of its text, so a limit on bytes does not bound it.

use serde_json::Value;

/// How many values a request's body or a call's arguments may hold.
pub(crate) const MAX_VALUES: usize = 100_000;

/// Counts without parsing: each value but the outermost follows a comma or an opening bracket.
pub(crate) fn has_too_many_values(json: &[u8]) -> bool {
    if json.len() <= MAX_VALUES {
        return false;
    }
    let (mut in_string, mut escaped, mut values) = (false, false, 0);
    for byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    values > MAX_VALUES
}

/// About how many bytes a value takes in memory.
pub(crate) fn footprint(value: &Value) -> usize {
    let inner = match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(footprint).sum(),
        Value::Object(fields) => fields.iter().map(|(key, it)| size_of::<Value>() + key.len() + footprint(it)).sum(),
        _ => 0,
    };
    size_of::<Value>() + inner
}
