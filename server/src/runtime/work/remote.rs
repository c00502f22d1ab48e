//! The steps and calls of an agent that runs elsewhere. They take turns to read one connection.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::{
    Worker,
    plan::{call_id, known_name},
    step::Step,
};
use crate::{
    agent::{downcast, local_bound},
    model::{AgUi, RawCall, RemoteRun, RemoteStep, Request},
    protocol::{Error, ErrorCode, Result, Usage},
    tree::{Attempt, Plan, PlannedCall},
};

/// A remote agent's runtime context. So it lasts as long as its run, and a stop or a deadline hangs up.
pub(crate) type Connection = Mutex<Option<RemoteRun>>;

impl Worker {
    async fn connection(&self) -> Result<Arc<Connection>> {
        downcast(self.env().await?.context)
    }

    /// What the remote agent's own tool returned.
    pub(super) async fn remote_result(&self) -> Result<Value> {
        self.connection().await?.lock().await.as_mut().ok_or_else(cut_off)?.result().await
    }
}

impl Step<'_> {
    /// Streams what the agent says up to its next call, or else to its end.
    pub(super) async fn relay(
        &self,
        endpoint: &AgUi,
        request: impl Future<Output = Result<Request>>,
    ) -> Result<(Attempt, Vec<PlannedCall>)> {
        let started_at = Some(self.worker.node.clock.now());
        let connection = self.worker.connection().await?;
        let mut connection = connection.lock().await;
        let mut run = match connection.take() {
            Some(run) => run,
            None => self.connect(endpoint, request.await?).await?,
        };
        let attempt = |usage| Attempt { model: "ag-ui".into(), started_at, usage: Some(usage), ..Attempt::default() };
        match run.step(&mut self.draft.clone()).await? {
            RemoteStep::Finished(usage) => Ok((attempt(usage), Vec::new())),
            RemoteStep::Call(RawCall { name, arguments }) => {
                *connection = Some(run);
                let input = serde_json::from_str(&arguments).ok().filter(Value::is_object).unwrap_or_else(|| json!({}));
                let (id, name) = (call_id(&self.job.step, 0), known_name(name));
                Ok((attempt(Usage::default()), vec![PlannedCall { id, name, input, plan: Ok(Plan::default()) }]))
            }
        }
    }

    async fn connect(&self, endpoint: &AgUi, request: Request) -> Result<RemoteRun> {
        let (terms, step) = (&self.worker.run.terms, self.job.step.clone());
        // A delegation may narrow what the app was checked with.
        if let Some(bound) = local_bound(&terms.limits, &terms.ceiling) {
            return Err(Error::new(ErrorCode::Denied, format!("A remote agent cannot be held to {bound}.")));
        }
        if !self.worker.ask(None, move |tree, _| tree.begin_remote(&step)).await {
            return Err(cut_off());
        }
        endpoint.start(&self.job.step.message_id, &request).await
    }
}

fn cut_off() -> Error {
    let message = "The server restarted while the remote agent was working, so its outcome is unknown. \
                   It may or may not have taken effect: check before asking again.";
    Error::new(ErrorCode::OutcomeUnknown, message)
}
