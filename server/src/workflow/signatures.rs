//! How a roster's children look to a script.

use serde_json::Value;

use crate::subagent::Roster;

/// Words that JavaScript reserves, and the globals that scripts rely on.
const TAKEN: &str = "arguments await break case catch class const continue debugger default delete do else enum eval \
    export extends false finally for function globalThis if import in instanceof let new null return super switch this \
    throw true try typeof undefined var void while with yield Array Error Infinity JSON Map Math NaN Number Object \
    Promise Set String";

pub(super) fn function_name(key: &str) -> String {
    key.replace('-', "_")
}

/// Keys that cannot name a function.
pub(super) fn problems<C>(roster: &Roster<C>) -> Vec<String> {
    let is_usable = |key: &str| {
        let name = function_name(key);
        name.chars().all(|it| it.is_ascii_alphanumeric() || it == '_')
            && !name.starts_with(|it: char| it.is_ascii_digit())
            && !TAKEN.split(' ').any(|word| word == name)
            && (name == key || !roster.entries.contains_key(&name))
    };
    let unusable = roster.entries.keys().filter(|key| !is_usable(key));
    unusable.map(|key| format!("the roster key {key:?} cannot name a JavaScript function. Choose another")).collect()
}

/// Each child as a commented TypeScript declaration.
pub(super) fn describe<C>(roster: &Roster<C>) -> String {
    let declarations = roster.entries.iter().map(|(key, entry)| {
        let choices = entry.choices.properties();
        let choices: String = choices.iter().map(|(name, schema)| format!(", {name}?: {}", type_of(schema))).collect();
        let (output, note) = match entry.agent.output_json_schema() {
            Some(schema) => (", output", format!("\n// Its output fits {schema}")),
            None => (if entry.choices.output_schema { ", output?" } else { "" }, String::new()),
        };
        format!(
            "// {}{note}\nasync function {}(input: {{task: string, description?: string, threadId?: string{choices}}}): \
             Promise<{{text: string, threadId: string{output}}}>",
            entry.description.replace('\n', "\n// "),
            function_name(key),
        )
    });
    declarations.collect::<Vec<_>>().join("\n\n")
}

fn type_of(schema: &Value) -> String {
    match (schema["enum"].as_array(), schema.get("items")) {
        (Some(values), _) => values.iter().map(Value::to_string).collect::<Vec<_>>().join(" | "),
        (_, Some(items)) => format!("({})[]", type_of(items)),
        _ => "JSONSchema".to_owned(),
    }
}
