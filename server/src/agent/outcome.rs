//! The forms in which a child's outcome reaches its parent.

use serde_json::Value;

use super::RunContext;
use crate::{
    protocol::{
        DelegationStatus, DeliveryMessage, Error, ErrorCode, Result, SubagentResult, SubagentStatus, Target,
        TriggerInput,
    },
    tree::{Child, ChildOutcome},
};

/// A background child has settled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ChildSettled {
    /// What the tool saved when the child started.
    pub saved: Value,
    /// What came of it.
    pub outcome: ChildOutcome,
    /// The run that delegated.
    pub parent: RunContext,
}

/// What to commit, once, for a background child that has settled.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Settlement {
    /// What wakes the parent, if anything does.
    pub trigger: Option<TriggerInput>,
    /// What goes into the outbox.
    pub deliveries: Vec<(Target, DeliveryMessage)>,
}

impl Settlement {
    /// Adds a delivery, such as of [`ChildOutcome::delivery_message`].
    #[must_use]
    pub fn deliver(mut self, target: Target, message: DeliveryMessage) -> Self {
        self.deliveries.push((target, message));
        self
    }
}

impl From<Option<TriggerInput>> for Settlement {
    fn from(trigger: Option<TriggerInput>) -> Self {
        Self { trigger, deliveries: Vec::new() }
    }
}

impl Child {
    /// What a subagent tool returns for a child that it started in the background.
    pub fn receipt(self) -> SubagentResult {
        let Self { agent, agent_id, thread_id, run_id, .. } = self;
        SubagentResult { status: SubagentStatus::Started, agent, agent_id, thread_id, run_id }
    }
}

impl ChildOutcome {
    /// What a subagent tool returns for it. A failure names its cause and carries any partial text.
    pub fn into_result(self) -> Result<SubagentResult> {
        if self.status != DelegationStatus::Completed {
            let code = self.error.as_ref().map_or(ErrorCode::Internal, |error| error.code);
            return Err(Error::new(code, self.describe()));
        }
        let Self { agent, agent_id, thread_id, run_id, text, output, .. } = self;
        Ok(SubagentResult { status: SubagentStatus::Completed { text, output }, agent, agent_id, thread_id, run_id })
    }

    /// The trigger that a background child sends unless the app says otherwise: its name, status and text.
    pub fn default_trigger(&self) -> TriggerInput {
        self.describe().into()
    }

    /// What the outside is told by default: the answer, or a short notice of a failure.
    pub fn delivery_message(&self) -> DeliveryMessage {
        let Self { agent, thread_id, run_id, status, text, output, error, .. } = self.clone();
        let error_code = error.map(|error| error.code);
        let (text, output) = match (status, output) {
            (DelegationStatus::Completed, output) if !text.trim().is_empty() => (text, output),
            (DelegationStatus::Completed, Some(output)) => (output.to_string(), Some(output)),
            (DelegationStatus::Completed, None) => (format!("{agent} finished without an answer."), None),
            _ => (format!("{agent} could not finish its task ({}).", error_code.unwrap_or(ErrorCode::Internal)), None),
        };
        DeliveryMessage { agent, thread_id, run_id, status, text, output, error_code }
    }

    fn describe(&self) -> String {
        let (status, label) = match self.status {
            DelegationStatus::Completed => ("completed", "Its answer"),
            DelegationStatus::Cancelled => ("was cancelled", "Its partial answer"),
            DelegationStatus::Failed | DelegationStatus::Running => ("failed", "Its partial answer"),
        };
        let mut words = format!("{} {status} (threadId {}, runId {}).", self.agent, self.thread_id, self.run_id);
        if let Some(error) = self.error.as_ref().filter(|_| self.status == DelegationStatus::Failed) {
            words += &format!(" {}: {}", error.code, error.message);
        }
        let output = self.output.as_ref().map(Value::to_string);
        match output.as_ref().unwrap_or(&self.text) {
            answer if answer.is_empty() => words,
            answer => format!("{words}\n\n{label}:\n{answer}"),
        }
    }
}
