//! Answers to the calls that wait for a person or a browser.

use serde_json::Value;

use super::ThreadClient;
use crate::{
    agent::{CallFacts, Operation},
    protocol::{Action, ActionId, ActionKind, Answer, Decision, Error, ErrorCode, Result, check_key},
    runtime::{guard::guard_app_code, work::screen_input},
    tree::{Order, Resolution},
};

impl ThreadClient {
    /// Answers an action of this thread or of a descendant. The first answer wins.
    pub async fn answer(&self, action_id: impl Into<ActionId>, answer: Answer) -> Result<()> {
        let thread = self.require(Operation::Answer).await?;
        let action = self.open_action(&action_id.into()).await?;
        let answer = match action.kind {
            ActionKind::Approval => self.decision(&action, answer).await?,
            ActionKind::Client => self.output(&action, answer)?,
        };
        self.submit(Some(&thread), Order::Answer { action_id: action.action_id, answer }).await.map(drop)
    }

    /// Takes a client tool for one claimant, so that no other runs it.
    pub async fn claim(&self, action_id: impl Into<ActionId>, claimant: impl Into<String>) -> Result<()> {
        let (thread, claimant) = (self.require(Operation::Answer).await?, claimant.into());
        check_key("claimant", &claimant)?;
        let action = self.open_action(&action_id.into()).await?;
        if action.kind != ActionKind::Client {
            return Err(Error::invalid("Only a client tool can be claimed."));
        }
        self.submit(Some(&thread), Order::Claim { action_id: action.action_id, claimant }).await.map(drop)
    }

    async fn open_action(&self, id: &ActionId) -> Result<Action> {
        match self.node().store.action(self.scope(), id).await?.filter(|record| record.is_within(&self.id)) {
            Some(record) if record.open => Ok(record.action),
            Some(_) => Err(Error::action_closed()),
            None => Err(Error::new(
                ErrorCode::ActionNotFound,
                "Neither the thread nor its descendants have such an action.",
            )),
        }
    }

    async fn decision(&self, action: &Action, answer: Answer) -> Result<Resolution> {
        match answer {
            Answer { output: Some(_), .. } | Answer { error: Some(_), .. } | Answer { decision: None, .. } => {
                Err(Error::invalid("decision: an approval takes \"approve\" or \"deny\", and no output or error."))
            }
            Answer { decision: Some(Decision::Deny), reason, .. } => Ok(Resolution::Deny { reason }),
            Answer { input: None, .. } => Ok(Resolution::Approve { edited_input: None }),
            Answer { input: Some(input), .. } => {
                Ok(Resolution::Approve { edited_input: Some(self.screen_edit(action, input).await?) })
            }
        }
    }

    /// An edit that is refused leaves the action open.
    async fn screen_edit(&self, action: &Action, input: Value) -> Result<Value> {
        let node = self.node();
        let agent = node.registry.agent(&action.agent)?;
        let tool = &agent.tool(&action.tool_name)?.def;
        let checked = if input.is_object() { tool.input.check(&input) } else { Err("must be an object".into()) };
        checked.map_err(|problem| Error::invalid(format!("input: {problem}")))?;

        let run = node.store.run(self.scope(), &action.run_id).await?.ok_or_else(Error::action_closed)?;
        let run = node.run_env(self.scope(), (&run).into()).await?;
        let call = CallFacts {
            run,
            name: action.tool_name.clone(),
            id: action.tool_call_id.clone(),
            source: tool.source(),
            input,
        };
        guard_app_code(&action.tool_name, screen_input(agent, tool, call)).await
    }

    fn output(&self, action: &Action, answer: Answer) -> Result<Resolution> {
        match answer {
            Answer { decision: None, output: Some(output), error: None, .. } => {
                let tool = self.node().registry.agent(&action.agent)?.tool(&action.tool_name)?;
                tool.def.output.check(&output).map_err(|problem| Error::invalid(format!("output: {problem}")))?;
                Ok(Resolution::Output(Ok(output)))
            }
            Answer { decision: None, output: None, error: Some(error), .. } => {
                Ok(Resolution::Output(Err(Error::public(error))))
            }
            _ => Err(Error::invalid("output: a client tool takes either an output or an error, and no decision.")),
        }
    }
}
