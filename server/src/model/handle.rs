use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Semaphore;

use super::Model;
use super::watchdog::Deadlines;
use crate::protocol::Usage;

/// A model with the policy for calling it. Any [`Model`] converts into one with the defaults.
#[derive(Clone)]
pub struct ModelHandle {
    pub(super) model: Arc<dyn Model>,
    pub(crate) price: Option<Price>,
    pub(crate) context_window: Option<u64>,
    pub(super) retries: u32,
    pub(super) retry_delay: Duration,
    pub(super) max_retry_delay: Duration,
    pub(super) deadlines: Deadlines,
    pub(super) fallback: Option<Arc<ModelHandle>>,
    pub(super) slots: Arc<Semaphore>,
}

impl<M: Model> From<M> for ModelHandle {
    fn from(model: M) -> Self {
        Self::new(model)
    }
}

impl ModelHandle {
    /// `model` with the default policy.
    pub fn new(model: impl Model) -> Self {
        Self {
            model: Arc::new(model),
            price: None,
            context_window: None,
            retries: 4,
            retry_delay: Duration::from_secs(1),
            max_retry_delay: Duration::from_secs(60),
            deadlines: Deadlines { silence: Duration::from_secs(180), no_progress: Duration::from_secs(360) },
            fallback: None,
            slots: Arc::new(Semaphore::new(4096)),
        }
    }

    /// Sets how often a transient failure is tried again. The default is 4.
    #[must_use]
    pub fn retries(self, retries: u32) -> Self {
        Self { retries, ..self }
    }

    /// Sets the longest wait before the first retry, which doubles for each later one. The default is 1 second.
    #[must_use]
    pub fn retry_delay(self, retry_delay: Duration) -> Self {
        Self { retry_delay, ..self }
    }

    /// Caps every wait between attempts, even one that the provider asks for. The default is 1 minute.
    #[must_use]
    pub fn max_retry_delay(self, max_retry_delay: Duration) -> Self {
        Self { max_retry_delay, ..self }
    }

    /// Ends an attempt when the provider sends nothing at all for this long. The default is 3 minutes.
    #[must_use]
    pub fn silence_deadline(mut self, deadline: Duration) -> Self {
        self.deadlines.silence = deadline;
        self
    }

    /// Ends an attempt when the provider sends only keep-alives for this long. The default is 6 minutes.
    #[must_use]
    pub fn progress_deadline(mut self, deadline: Duration) -> Self {
        self.deadlines.no_progress = deadline;
        self
    }

    /// Adds a model that takes over a request, under its own policy, once those before it have failed.
    #[must_use]
    pub fn fallback(self, fallback: impl Into<ModelHandle>) -> Self {
        let fallback = match self.fallback {
            Some(earlier) => Arc::unwrap_or_clone(earlier).fallback(fallback),
            None => fallback.into(),
        };
        Self { fallback: Some(Arc::new(fallback)), ..self }
    }

    /// Caps the requests in flight through this handle and its later clones; others queue. The default is 4,096.
    #[must_use]
    pub fn max_in_flight(self, requests: usize) -> Self {
        Self { slots: Arc::new(Semaphore::new(requests.clamp(1, Semaphore::MAX_PERMITS))), ..self }
    }

    /// States how many tokens the model can hold, input and output together, so that a thread is summarised in time.
    #[must_use]
    pub fn context_window(self, tokens: u64) -> Self {
        Self { context_window: Some(tokens), ..self }
    }

    /// Sets what the model charges, so that usage has a cost.
    #[must_use]
    pub fn price(mut self, price: Price) -> Self {
        self.price = Some(price);
        self
    }

    /// Usage with its cost, if the model has a price.
    pub(crate) fn priced(&self, usage: Usage) -> Usage {
        Usage { cost: self.price.map(|price| price.of(&usage)), cache_write_tokens: 0, ..usage }
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        self.model.name()
    }

    pub(crate) fn provider(&self) -> Option<&'static str> {
        self.model.provider()
    }
}

/// What a model charges for a million tokens, in any one currency.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Price {
    /// For input.
    pub input: f64,
    /// For output.
    pub output: f64,
    /// For input that came from the provider's cache. The default is the input price.
    pub cached_input: Option<f64>,
}

/// What Anthropic adds to the input price of a token that it writes to its five-minute cache.
const CACHE_WRITE_SURCHARGE: f64 = 0.25;

impl Price {
    pub(crate) fn of(&self, usage: &Usage) -> f64 {
        let cached = usage.cached_input_tokens.min(usage.input_tokens);
        let millionths = (usage.input_tokens - cached) as f64 * self.input
            + cached as f64 * self.cached_input.unwrap_or(self.input)
            + usage.cache_write_tokens as f64 * self.input * CACHE_WRITE_SURCHARGE
            + usage.output_tokens as f64 * self.output;
        millionths / 1e6
    }
}
