//! The `Backend` type: the tools and hooks that the app's backend must answer.

use serde::Serialize;
use serde_json::json;

use super::{File, tools::ToolKeys};

/// Its declaration, which refers to the types in `App`.
pub(super) fn backend(file: &File) -> String {
    let contract = |agent: &str| format!("App[\"agents\"][{}]", json!(agent));

    let tools = file.tools.iter().filter(|(_, tool)| matches!(tool, ToolKeys::Http(_))).filter_map(|(name, _)| {
        let callers = file.agents.iter().filter(|(_, agent)| agent.tools.contains(name));
        let callers: Vec<String> = callers.map(|(agent, _)| contract(agent)).collect();
        (!callers.is_empty()).then(|| (name, format!("{{ caller: {} }}", callers.join(" | "))))
    });
    let agents = file.agents.iter().filter(|(_, agent)| !agent.hooks.is_empty());
    let agents = agents.map(|(name, agent)| (name, hooked(&contract(name), &agent.hooks)));
    let rosters = file.tools.iter().filter_map(|(name, tool)| {
        let entries = tool.roster()?.iter().filter(|(_, entry)| !entry.hooks.is_empty());
        let entries: Vec<_> = entries.map(|(key, it)| (key, hooked(&contract(it.agent(key)), &it.hooks))).collect();
        (!entries.is_empty()).then(|| (name, object(entries, 3)))
    });
    let (tools, agents, rosters) = (object(tools, 2), object(agents, 2), object(rosters, 2));
    format!("\nexport type Backend = {{\n  tools: {tools};\n  agents: {agents};\n  rosters: {rosters};\n}};\n")
}

fn hooked(agent: &str, hooks: &[impl Serialize]) -> String {
    let names: Vec<String> = hooks.iter().map(|hook| json!(hook).to_string()).collect();
    format!("{{ agent: {agent}; hooks: {} }}", names.join(" | "))
}

fn object<'a>(fields: impl IntoIterator<Item = (&'a String, String)>, depth: usize) -> String {
    let indent = "  ".repeat(depth);
    let lines: String = fields.into_iter().map(|(name, it)| format!("{indent}{}: {it};\n", json!(name))).collect();
    if lines.is_empty() { "{}".to_owned() } else { format!("{{\n{lines}{}}}", &indent[2..]) }
}
