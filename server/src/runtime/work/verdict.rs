//! Decides whether a run whose model has answered may complete.

use serde_json::Value;

use super::Worker;
use crate::{
    agent::{AgentDef, DataType, FinishDecision, Finishing, RunEnv},
    protocol::{Error, ErrorCode, Result},
    tree::{StepJob, Terms, Verdict},
};

const MAX_REPAIRS: u32 = 2;
const REPAIR: &str = "output";

/// The type that a run's answer must have.
pub(super) struct OutputType(DataType);

impl OutputType {
    pub(super) fn of(agent: &AgentDef, terms: &Terms) -> Result<Option<Self>> {
        Ok(match terms.output_schema.clone() {
            Some(schema) => Some(Self(DataType::from_untrusted_schema(schema).map_err(Error::private)?)),
            None => agent.output.clone().map(Self),
        })
    }

    /// It is asked for in words, because that works with every provider and beside tools.
    pub(super) fn explain(&self, instructions: &mut String) {
        let gap = if instructions.is_empty() { "" } else { "\n\n" };
        let schema = &self.0.schema;
        *instructions += &format!("{gap}Your final answer must be only JSON that fits this JSON Schema:\n{schema}");
    }

    fn read(&self, text: &str, max_chars: usize) -> Result<Value, String> {
        let fenced = || Some(text.split_once("```")?.1.rsplit_once("```")?.0.trim_start_matches("json"));
        let output: Value = serde_json::from_str(text)
            .or_else(|error| fenced().map_or(Err(error), serde_json::from_str))
            .map_err(|error| format!("it is not JSON: {error}"))?;
        self.0.check(&output)?;
        match output.to_string().chars().count() > max_chars {
            true => Err(format!("it is longer than {max_chars} characters")),
            false => Ok(output),
        }
    }
}

pub(super) async fn verdict(
    worker: &Worker,
    job: &StepJob,
    output: Option<OutputType>,
    text: String,
) -> Result<Verdict> {
    if let Some(reminder) = ask_hooks(worker, job, &text).await? {
        return Ok(reminder);
    }
    let max_chars = if worker.run.delegated { worker.run.terms.limits.max_child_text() } else { usize::MAX };
    match output.map(|output| output.read(&text, max_chars)).transpose() {
        Ok(output) => Ok(Verdict::Complete { output }),
        Err(problem) if job.reminded(REPAIR) < MAX_REPAIRS => {
            let text = format!("Your answer does not fit the schema: {problem}. Answer again, with only the JSON.");
            Ok(Verdict::Remind { reason: REPAIR.into(), text })
        }
        // The problem may quote the answer, which no hook of the parent's has seen.
        Err(problem) => {
            Err(Error::new(ErrorCode::InvalidOutput, "The answer does not fit its output type.").with_detail(problem))
        }
    }
}

async fn ask_hooks(worker: &Worker, job: &StepJob, text: &str) -> Result<Option<Verdict>> {
    let agent = worker.agent()?;
    let own = agent.before_finish.iter().enumerate().map(|(nth, hook)| (format!("hook:{nth}"), None, hook));
    let of_tools = agent.tools.iter().filter_map(|(name, tool)| {
        tool.def.before_finish.as_ref().map(|hook| (format!("tool:{name}"), Some(name), hook))
    });
    let hooks: Vec<_> = own.chain(of_tools).collect();
    if hooks.is_empty() {
        return Ok(None);
    }

    let run_id = worker.run.run_id.clone();
    let children = worker.ask(None, move |tree, _| tree.children_of(&run_id)).await;
    let run = RunEnv::bare(worker.key.scope.clone(), worker.run.clone()).typed()?;
    for (reason, tool, hook) in hooks {
        let children = children.iter().filter(|child| tool.is_none_or(|tool| *tool == child.tool)).cloned().collect();
        let finishing =
            Finishing { run: run.clone(), text: text.to_owned(), children, reminders: job.reminded(&reason) };
        if let FinishDecision::Remind(text) = hook(finishing).await? {
            return Ok(Some(Verdict::Remind { reason, text }));
        }
    }
    Ok(None)
}
