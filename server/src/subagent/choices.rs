//! What a model may choose for one call, from lists that the app declared.

use serde::Serialize;
use serde_json::json;

use super::Input;
use crate::{Agent, Delegation, Error, ErrorCode, JsonObject, PermissionMode, Result};

#[derive(Default)]
pub(crate) struct Choices {
    pub(crate) models: Vec<String>,
    pub(crate) tools: Vec<String>,
    pub(crate) modes: Vec<PermissionMode>,
    pub(crate) output_schema: bool,
}

impl Choices {
    /// What any of them allows.
    pub(super) fn union<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        all.into_iter().fold(Self::default(), |union, one| Self {
            models: merge(union.models, &one.models),
            tools: merge(union.tools, &one.tools),
            modes: merge(union.modes, &one.modes),
            output_schema: union.output_schema || one.output_schema,
        })
    }

    /// The JSON Schema of each argument that is on offer.
    pub(crate) fn properties(&self) -> JsonObject {
        let one_of = |listed, purpose: &str| json!({ "type": "string", "enum": listed, "description": purpose });
        let model = one_of(json!(self.models), "Use this model in place of its own.");
        let mode = one_of(json!(self.modes), "Narrow what it may do: only read, or ask a person before it writes.");
        let items = json!({ "type": "string", "enum": self.tools });
        let tools = json!({ "type": "array", "items": items, "description": "Give it only these of its tools." });
        let output = json!({ "type": "object", "description": "A JSON Schema for its answer, returned as `output`." });
        let offers = [
            (!self.models.is_empty(), "model", model),
            (!self.tools.is_empty(), "tools", tools),
            (!self.modes.is_empty(), "permissionMode", mode),
            (self.output_schema, "outputSchema", output),
        ];
        offers.into_iter().filter(|(offered, ..)| *offered).map(|(_, name, schema)| (name.into(), schema)).collect()
    }

    /// Listed names that the agent lacks.
    pub(super) fn problems(&self, agent: &Agent) -> Vec<String> {
        let models = self.models.iter().filter(|name| !agent.model_choices().any(|it| it == *name));
        let tools = self.tools.iter().filter(|name| !agent.tool_names().any(|it| it == *name));
        let lacks = |what: &str, name: &str| {
            format!("it offers the {what} \"{name}\", which agent \"{}\" lacks. Add it to the agent", agent.name())
        };
        models.map(|name| lacks("model choice", name)).chain(tools.map(|name| lacks("tool", name))).collect()
    }

    /// A choice that is not on offer is refused and never ignored, since it may have been meant to hold the child back.
    pub(super) fn check(&self, input: &Input) -> Result<()> {
        check_listed("model", input.model.iter(), &self.models)?;
        check_listed("tools", input.tools.iter().flatten(), &self.tools)?;
        check_listed("permissionMode", input.permission_mode.iter(), &self.modes)?;
        check_listed("outputSchema", input.output_schema.iter().filter(|_| !self.output_schema), &[])
    }
}

impl Input {
    pub(super) fn apply_choices(&self, mut child: Delegation) -> Delegation {
        child = self.model.iter().fold(child, Delegation::model);
        child = self.tools.iter().fold(child, Delegation::tools);
        child = self.permission_mode.into_iter().fold(child, Delegation::permission_mode);
        self.output_schema.clone().into_iter().fold(child, Delegation::output_schema)
    }
}

fn check_listed<'a, T: PartialEq + Serialize + 'a>(
    argument: &str,
    mut chosen: impl Iterator<Item = &'a T>,
    listed: &[T],
) -> Result<()> {
    let advice = match listed {
        _ if chosen.all(|choice| listed.contains(choice)) => return Ok(()),
        [] => format!("This agent takes no {argument}. Omit it."),
        _ => format!("For this agent, choose {argument} from {}.", json!(listed)),
    };
    Err(Error::new(ErrorCode::InvalidToolCall, format!("Nothing was started. {advice}")))
}

fn merge<T: Clone + PartialEq>(mut list: Vec<T>, more: &[T]) -> Vec<T> {
    for item in more {
        if !list.contains(item) {
            list.push(item.clone());
        }
    }
    list
}
