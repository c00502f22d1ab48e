use super::{Finish, ModelError, ModelHandle, Request, Sink};

/// The attempts at one request. The caller loops, so that it can reserve budget and reset watchers between them.
pub(crate) struct Attempts<'a> {
    model: &'a ModelHandle,
}

impl<'a> Attempts<'a> {
    pub(crate) fn new(model: &'a ModelHandle) -> Self {
        Self { model }
    }

    /// The model that the next attempt goes to.
    pub(crate) fn model(&self) -> &'a ModelHandle {
        self.model
    }

    pub(crate) async fn attempt(&mut self, request: &Request, sink: &mut dyn Sink) -> Result<Finish, ModelError> {
        self.model.model.stream(request, sink).await
    }

    /// Waits until another attempt is due, or gives the error back if none is.
    pub(crate) async fn back_off(&mut self, error: ModelError) -> Result<(), ModelError> {
        Err(error)
    }
}
