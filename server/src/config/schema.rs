//! The config's JSON Schema.

use schemars::{Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::Value;

use super::File;

/// Describes `subthread.toml` to editors. `subthread check` holds files to the same schema.
pub fn json_schema() -> Value {
    let settings = SchemaSettings::draft07().with(|it| it.inline_subschemas = true);
    let settings = settings.with_transform(RecursiveTransform(fit_toml));
    settings.into_generator().into_root_schema_for::<File>().to_value()
}

/// TOML has no null, and a key that is not declared is a mistake.
fn fit_toml(schema: &mut Schema) {
    let Some(fields) = schema.as_object_mut() else { return };
    if let Some(Value::Array(mut variants)) = fields.shift_remove("anyOf") {
        variants.retain(|variant| variant["type"] != "null");
        match &variants[..] {
            [Value::Object(only)] => only.iter().for_each(|(name, value)| {
                fields.entry(name).or_insert_with(|| value.clone());
            }),
            _ => drop(fields.insert("anyOf".to_owned(), variants.into())),
        }
    }
    if let Some(Value::Array(types)) = fields.get("type")
        && let [only, null] = &types[..]
        && null == "null"
    {
        fields["type"] = only.clone();
    }
    if let Some(Value::Array(choices)) = fields.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if fields.contains_key("properties") {
        fields.entry("additionalProperties").or_insert(false.into());
    }
}
