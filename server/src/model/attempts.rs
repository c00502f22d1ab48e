use std::borrow::Cow;
use std::time::Duration;

use super::{Finish, FinishReason, ModelError, ModelErrorKind, ModelHandle, Request, Sink};

/// The attempts at one request. The caller loops, so that it can reserve budget and reset watchers between them.
pub(crate) struct Attempts<'a> {
    model: &'a ModelHandle,
    retries: u32,
    fell_back: bool,
}

impl<'a> Attempts<'a> {
    pub(crate) fn new(model: &'a ModelHandle) -> Self {
        Self { model, retries: 0, fell_back: false }
    }

    /// The model that the next attempt goes to.
    pub(crate) fn model(&self) -> &'a ModelHandle {
        self.model
    }

    pub(crate) async fn attempt(&mut self, request: &Request, sink: &mut dyn Sink) -> Result<Finish, ModelError> {
        let mut request = Cow::Borrowed(request);
        if self.fell_back && !request.settings.extra.is_empty() {
            // They are in the first provider's terms, and another would refuse them.
            request.to_mut().settings.extra.clear();
        }
        // The semaphore is never closed.
        let _slot = self.model.slots.acquire().await;
        let mut finish = self.model.deadlines.stream(&*self.model.model, &request, sink).await?;
        if let (FinishReason::Length, Some(last)) = (finish.reason, finish.calls.last_mut())
            && matches!(last.arguments.trim(), "" | "{}")
        {
            // It was cut off before its arguments began, and must not run as if it had none.
            last.arguments = "{".into();
        }
        Ok(finish)
    }

    /// Waits until another attempt is due, or gives the error back if none is.
    pub(crate) async fn back_off(&mut self, error: ModelError) -> Result<(), ModelError> {
        let model = self.model;
        let asks_too_much = error.retry_after.is_some_and(|wait| wait > model.max_retry_delay);
        let may_retry = error.kind == ModelErrorKind::Transient && self.retries < model.retries;
        match model.fallback.as_deref() {
            _ if error.kind == ModelErrorKind::ContextOverflow => return Err(error),
            Some(fallback) if !may_retry || asks_too_much => {
                tracing::warn!(model = model.name(), fallback = fallback.name(), %error, "falling back");
                *self = Self { model: fallback, retries: 0, fell_back: true };
            }
            _ if may_retry => {
                let wait = self.delay(error.retry_after);
                tracing::warn!(model = model.name(), ?wait, %error, "retrying a model request");
                self.retries += 1;
                tokio::time::sleep(wait).await;
            }
            _ => return Err(error),
        }
        Ok(())
    }

    /// Jitter keeps the children that one rate limit stopped from all coming back at once.
    fn delay(&self, retry_after: Option<Duration>) -> Duration {
        let cap = self.model.max_retry_delay;
        let ceiling = self.model.retry_delay.saturating_mul(2u32.saturating_pow(self.retries)).min(cap);
        let jitter = ceiling.mul_f64(fastrand::f64() / 2.0);
        retry_after.unwrap_or_default().max(ceiling / 2).saturating_add(jitter).min(cap)
    }
}

#[cfg(test)]
mod tests;
