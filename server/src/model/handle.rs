use std::sync::Arc;

use super::Model;
use crate::protocol::Usage;

/// A model with the policy for calling it. Any [`Model`] converts into one with the defaults.
#[derive(Clone)]
pub struct ModelHandle {
    pub(super) model: Arc<dyn Model>,
    pub(crate) price: Option<Price>,
}

impl<M: Model> From<M> for ModelHandle {
    fn from(model: M) -> Self {
        Self { model: Arc::new(model), price: None }
    }
}

impl ModelHandle {
    /// Sets what the model charges, so that usage has a cost.
    #[must_use]
    pub fn price(mut self, price: Price) -> Self {
        self.price = Some(price);
        self
    }

    /// The model's name.
    pub fn name(&self) -> &str {
        self.model.name()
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

impl Price {
    pub(crate) fn of(&self, usage: &Usage) -> f64 {
        let cached = usage.cached_input_tokens.min(usage.input_tokens);
        let millionths = (usage.input_tokens - cached) as f64 * self.input
            + cached as f64 * self.cached_input.unwrap_or(self.input)
            + usage.output_tokens as f64 * self.output;
        millionths / 1e6
    }
}
