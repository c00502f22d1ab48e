//! One step: a model request, with its retries and its budget.

use std::sync::Arc;

use tokio::sync::mpsc;

use super::{
    Worker,
    conversation::Conversation,
    plan::plan_calls,
    verdict::{OutputType, verdict},
};
use crate::{
    agent::AgentDef,
    model::{Attempts, Finish, FinishReason, ModelError, ModelHandle, Origin, Request, Sink},
    protocol::{Error, ErrorCode, Part, Result},
    runtime::{feed::DraftWriter, guard::guard},
    tree::{Attempt, Entry, Event, Next, StepJob, StepReply, Verdict, Want},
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
    let mut step = Step { worker: &worker, job: &job, draft, grants, ran_out: false };
    worker.tell(match guard(step.take(transcript)).await {
        Ok((attempt, reply)) => Event::StepFinished { step: job.step, attempt, reply: Box::new(reply) },
        Err(error) => Event::StepFailed { step: job.step, error },
    });
}

pub(super) struct Step<'a> {
    pub(super) worker: &'a Worker,
    pub(super) job: &'a StepJob,
    pub(super) draft: DraftWriter,
    /// Present under a budget.
    grants: Option<mpsc::UnboundedReceiver<u64>>,
    /// The last answer was cut off because the budget allowed less output than it wanted.
    pub(super) ran_out: bool,
}

impl Step<'_> {
    /// Its brief or rare parts are boxed, since every stream holds this future for as long as it lasts.
    async fn take(&mut self, transcript: Vec<Arc<Entry>>) -> Result<(Attempt, StepReply)> {
        let worker = self.worker;
        let agent = worker.agent()?;
        let output = OutputType::of(agent, &worker.run.terms)?;
        let (frame, conversation) = (self.frame(agent, output.as_ref()).await?, Conversation::new(transcript));
        let (attempt, calls, replay) = if let Some(endpoint) = &agent.remote {
            let request =
                async { Ok(Request { turns: Box::pin(worker.turns(conversation.in_view())).await?, ..frame }) };
            let (attempt, calls) = Box::pin(self.relay(endpoint, request)).await?;
            (attempt, calls, None)
        } else {
            let model = agent.model_named(worker.run.terms.model.as_deref())?;
            let (attempt, finish) = self.converse(model, frame, conversation).await?;
            let calls = if self.ran_out { Vec::new() } else { finish.calls };
            (attempt, Box::pin(plan_calls(worker, &self.job.step, calls)).await, finish.replay)
        };

        let parts = self.draft.parts();
        let next = if self.ran_out {
            Next::Finish(Verdict::Fail(Error::spent_budget("ran out in the middle of the answer")))
        } else if calls.is_empty() {
            let text = parts.iter().filter_map(Part::as_text).collect();
            Next::Finish(guard(Box::pin(verdict(worker, self.job, output, text))).await.unwrap_or_else(Verdict::Fail))
        } else {
            Next::Calls(calls)
        };
        Ok((attempt, StepReply { parts, replay, next }))
    }

    /// The request, but for its turns.
    async fn frame(&self, agent: &AgentDef, output: Option<&OutputType>) -> Result<Request> {
        let (run, env) = (&self.worker.run, self.worker.env().await?);
        let mut instructions = match &agent.instructions {
            Some(compute) => compute(env).await?,
            None => String::new(),
        };
        output.into_iter().for_each(|output| output.explain(&mut instructions));
        Ok(Request {
            instructions,
            turns: Vec::new(),
            tools: agent.tools_under(&run.terms).map(|tool| tool.spec.clone()).collect(),
            settings: agent.settings.clone(),
            origin: Origin { agent: run.agent.clone(), thread_id: run.thread_id.clone(), run_id: run.run_id.clone() },
        })
    }

    /// The text goes to watchers, or else to `aside`. The inner error is the model's last.
    pub(super) async fn ask_model(
        &mut self,
        model: &ModelHandle,
        request: &mut Request,
        mut aside: Option<&mut String>,
    ) -> Result<Result<(Attempt, Finish), ModelError>> {
        let wanted_output = request.settings.max_output_tokens.unwrap_or(DEFAULT_OUTPUT_TOKENS);
        let mut attempts = Attempts::new(model);
        loop {
            let model = attempts.model();
            let squeezed = self.reserve(model, request, wanted_output).await?;
            let started_at = Some(self.worker.node.clock.now());
            let mut attempt = Attempt {
                model: model.name().to_owned(),
                provider: model.provider(),
                started_at,
                ..Attempt::default()
            };
            let mut draft = self.draft.clone();
            let sink: &mut dyn Sink = match aside.as_deref_mut() {
                Some(text) => text,
                None => &mut draft,
            };
            match attempts.attempt(request, sink).await {
                Ok(finish) => {
                    attempt.usage = finish.usage.map(|usage| model.priced(usage));
                    self.ran_out = squeezed && finish.reason == FinishReason::Length;
                    return Ok(Ok((attempt, finish)));
                }
                Err(error) => {
                    attempt.error = Some(error.message.clone());
                    self.worker.tell(Event::AttemptFailed { step: self.job.step.clone(), attempt });
                    if let Err(error) = attempts.back_off(error).await {
                        return Ok(Err(error));
                    }
                    self.draft.clear();
                    aside.iter_mut().for_each(|text| text.clear());
                }
            }
        }
    }

    /// Returns whether the budget allows less output than was wanted.
    async fn reserve(&mut self, model: &ModelHandle, request: &mut Request, output_tokens: u64) -> Result<bool> {
        let Some(grants) = &mut self.grants else { return Ok(false) };
        let price = model.price.map(|price| (price.input / 1e6, price.output / 1e6));
        if price.is_none() && self.worker.run.terms.limits.has_cost_budget() {
            let error = Error::new(ErrorCode::LimitReached, "A cost limit applies, but the model has no price.");
            return Err(error.with_detail(format!("set a price on {}", model.name())));
        }
        let want = Want { input_tokens: request.estimated_tokens(), output_tokens, price };
        self.worker.tell(Event::Reserve { step: self.job.step.clone(), want });
        let granted = grants.recv().await.ok_or_else(Error::not_stored)?;
        request.settings.max_output_tokens = Some(granted);
        Ok(granted < output_tokens)
    }
}
