//! One step: a model request, with its retries and its budget.

use std::{pin::pin, sync::Arc};

use tokio::sync::mpsc;

use super::{
    Worker,
    plan::plan_calls,
    verdict::{OutputType, verdict},
};
use crate::{
    agent::AgentDef,
    model::{Attempts, Finish, FinishReason, ModelError, ModelErrorKind, ModelHandle, Origin, Request, transcript},
    protocol::{Error, ErrorCode, Part, Result},
    runtime::{feed::DraftWriter, guard::guard},
    tree::{Attempt, Entry, EntryBody, Event, Next, StepJob, StepReply, Verdict, Want},
};

/// Under a budget, the cap on output for an agent that sets none.
const DEFAULT_OUTPUT_TOKENS: u64 = 4096;

pub(crate) async fn step(
    worker: Worker,
    job: StepJob,
    transcript: Vec<Arc<Entry>>,
    draft: DraftWriter,
    grants: Option<mpsc::UnboundedReceiver<u64>>,
) {
    let mut step = Step { worker: &worker, job: &job, draft, grants, squeezed: false };
    worker.tell(match guard(step.take(transcript)).await {
        Ok((attempt, reply)) => Event::StepFinished { step: job.step, attempt, reply: Box::new(reply) },
        Err(error) => Event::StepFailed { step: job.step, error },
    });
}

struct Step<'a> {
    worker: &'a Worker,
    job: &'a StepJob,
    draft: DraftWriter,
    /// Present under a budget.
    grants: Option<mpsc::UnboundedReceiver<u64>>,
    /// The budget allowed the last attempt less output than it wanted.
    squeezed: bool,
}

impl Step<'_> {
    async fn take(&mut self, transcript: Vec<Arc<Entry>>) -> Result<(Attempt, StepReply)> {
        let worker = self.worker;
        let agent = worker.agent()?;
        let output = OutputType::of(agent, &worker.run.terms)?;
        let request = self.request(agent, output.as_ref(), transcript).await?;
        let (attempt, finish) = self.ask_model(agent.model_named(worker.run.terms.model.as_deref())?, request).await?;

        let parts = self.draft.parts();
        let next = if self.squeezed && finish.reason == FinishReason::Length {
            Next::Finish(Verdict::Fail(Error::spent_budget("ran out in the middle of the answer")))
        } else if finish.calls.is_empty() {
            let text = parts.iter().filter_map(Part::as_text).collect();
            Next::Finish(guard(verdict(worker, self.job, output, text)).await.unwrap_or_else(Verdict::Fail))
        } else {
            Next::Calls(plan_calls(worker, &self.job.step, finish.calls).await)
        };
        Ok((attempt, StepReply { parts, replay: finish.replay, next }))
    }

    async fn request(
        &self,
        agent: &AgentDef,
        output: Option<&OutputType>,
        transcript: Vec<Arc<Entry>>,
    ) -> Result<Request> {
        let (run, env) = (&self.worker.run, self.worker.env().await?);
        let mut instructions = match &agent.instructions {
            Some(compute) => compute(env).await?,
            None => String::new(),
        };
        output.into_iter().for_each(|output| output.explain(&mut instructions));
        Ok(Request {
            instructions,
            turns: transcript::turns(EntryBody::assemble(transcript.into_iter().map(|entry| entry.body.clone()))),
            tools: agent.tools_under(&run.terms).map(|tool| tool.spec.clone()).collect(),
            settings: agent.settings.clone(),
            origin: Origin { agent: run.agent.clone(), thread_id: run.thread_id.clone(), run_id: run.run_id.clone() },
        })
    }

    async fn ask_model(&mut self, model: &ModelHandle, mut request: Request) -> Result<(Attempt, Finish)> {
        let wanted_output = request.settings.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_TOKENS);
        let mut attempts = Attempts::new(model);
        loop {
            let model = attempts.model();
            self.reserve(model, &mut request, wanted_output).await?;
            let started_at = Some(self.worker.node.clock.now());
            let mut attempt = Attempt { model: model.name().to_owned(), started_at, ..Attempt::default() };
            match self.stream(&mut attempts, &request).await {
                Ok(finish) => {
                    attempt.usage = finish.usage.map(|usage| model.priced(usage));
                    return Ok((attempt, finish));
                }
                Err(error) => {
                    attempt.error = Some(error.message.clone());
                    self.worker.tell(Event::AttemptFailed { step: self.job.step.clone(), attempt });
                    attempts.back_off(error).await.map_err(model_error)?;
                    self.draft.clear();
                }
            }
        }
    }

    /// Watchers are sent one patch for all that each poll read, so a burst costs little and a lone token does not wait.
    async fn stream(&self, attempts: &mut Attempts<'_>, request: &Request) -> Result<Finish, ModelError> {
        let mut sink = self.draft.clone();
        let mut attempt = pin!(attempts.attempt(request, &mut sink));
        std::future::poll_fn(|context| {
            let poll = attempt.as_mut().poll(context);
            self.draft.flush();
            poll
        })
        .await
    }

    async fn reserve(&mut self, model: &ModelHandle, request: &mut Request, output_tokens: u64) -> Result<()> {
        let Some(grants) = &mut self.grants else { return Ok(()) };
        let price = model.price.map(|price| (price.input / 1e6, price.output / 1e6));
        if price.is_none() && self.worker.run.terms.limits.has_cost_budget() {
            let error = Error::new(ErrorCode::LimitReached, "A cost limit applies, but the model has no price.");
            return Err(error.with_detail(format!("set a price on {}", model.name())));
        }
        let want = Want { input_tokens: request.estimated_tokens(), output_tokens, price };
        self.worker.tell(Event::Reserve { step: self.job.step.clone(), want });
        let granted = grants.recv().await.ok_or_else(Error::not_stored)?;
        (self.squeezed, request.settings.max_output_tokens) = (granted < output_tokens, Some(granted));
        Ok(())
    }
}

fn model_error(error: ModelError) -> Error {
    let message = match error.kind {
        ModelErrorKind::Transient => "The model's provider is unavailable.",
        ModelErrorKind::Fatal => "The model's provider refused the request.",
        ModelErrorKind::ContextOverflow => "The conversation is too long for the model.",
    };
    Error::new(ErrorCode::ModelError, message).with_detail(error)
}
