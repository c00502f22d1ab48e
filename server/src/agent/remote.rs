//! Agents that run in another framework, and what an app may not ask of them.

use std::{collections::HashSet, sync::Arc};

use super::{Agent, AgentDef, App, Delegation, define_agent};
use crate::{
    model::{AgUi, Settings},
    tree::{Ceiling, Limits, PermissionMode},
};

/// An agent whose model, instructions and tools are behind an AG-UI endpoint. Put it in a roster like any other.
pub fn define_remote_agent(name: impl Into<String>, endpoint: AgUi) -> Agent {
    let mut agent = define_agent(name);
    Arc::make_mut(&mut agent.def).remote = Some(endpoint);
    agent
}

/// The first of these bounds that only a local agent can keep.
pub(crate) fn local_bound(limits: &Limits, ceiling: &Ceiling) -> Option<&'static str> {
    first([
        (limits.has_budget(), "a token or cost budget"),
        (ceiling.mode() != PermissionMode::Auto, "a permission mode"),
        (ceiling.directory.is_some(), "a working directory"),
    ])
}

fn first<const N: usize>(cases: [(bool, &'static str); N]) -> Option<&'static str> {
    cases.into_iter().find_map(|(holds, words)| holds.then_some(words))
}

impl AgentDef {
    fn remote_within<'a>(&'a self, seen: &mut HashSet<&'a str>) -> Option<&'a str> {
        if self.remote.is_some() {
            return Some(&self.name);
        }
        let children = self.tools.values().flat_map(|tool| &tool.def.agents);
        seen.insert(&self.name).then_some(children)?.find_map(|child| child.remote_within(seen))
    }
}

/// What is wrong with a delegation whose bounds would reach a remote agent.
pub(super) fn unkept_bound(agent: &AgentDef, delegation: &Delegation) -> Option<String> {
    let bound =
        delegation.start.as_ref().ok()?.bounds.iter().find_map(|(limits, ceiling)| local_bound(limits, ceiling))?;
    let remote = agent.remote_within(&mut HashSet::new())?;
    Some(format!("the remote agent \"{remote}\" cannot be held to {bound}. Remove that, or run it here"))
}

/// Every promise of the app that a remote agent would break.
pub(super) fn problems(app: &App) -> Vec<String> {
    let mut walk = Walk::default();
    let bound = local_bound(&app.limits, &Ceiling::default()).map(|bound| format!("{bound}, which the app sets"));
    app.agents.iter().for_each(|(agent, _)| walk.visit(agent, bound.clone()));
    walk.problems
}

#[derive(Default)]
struct Walk {
    /// Each agent's name, with whether it was bound.
    seen: HashSet<(String, bool)>,
    problems: Vec<String>,
}

impl Walk {
    fn visit(&mut self, agent: &AgentDef, inherited: Option<String>) {
        let name = &agent.name;
        if !self.seen.insert((name.clone(), inherited.is_some())) {
            return;
        }
        let policy = first([(!agent.approval_policies.is_empty(), "an approval policy")]);
        let own = local_bound(&agent.limits, &agent.ceiling).or(policy);
        let bound = inherited.or(own.map(|bound| format!("{bound}, which agent \"{name}\" sets")));
        let Some(endpoint) = &agent.remote else {
            let children = agent.tools.values().flat_map(|tool| &tool.def.agents);
            return children.for_each(|child| self.visit(child, bound.clone()));
        };

        let local = first([
            (agent.model.is_some() || !agent.model_choices.is_empty(), "a model"),
            (agent.settings != Settings::default(), "settings"),
            (agent.instructions.is_some(), "instructions"),
            (!agent.tools.is_empty(), "tools"),
            (agent.runtime_context.is_some(), "a runtime context"),
            (!agent.before_tool_call.is_empty() || !agent.after_tool_result.is_empty(), "tool hooks"),
        ]);
        let problems = [
            endpoint.problem(),
            local.map(|what| format!("it is remote, so it cannot be given {what}. Set that where it runs")),
            bound.map(|bound| format!("it is remote, so it cannot be held to {bound}. Remove that, or run it here")),
        ];
        self.problems.extend(problems.into_iter().flatten().map(|problem| format!("Agent \"{name}\": {problem}")));
    }
}
