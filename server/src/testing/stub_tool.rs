use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use super::Gate;
use crate::{Result, Tool, define_json_tool};

type Answer = Arc<dyn Fn(&Value) -> Result<Value> + Send + Sync>;

/// Stands in for a tool's code, and records its calls. Clones share the record.
#[derive(Clone)]
pub struct StubTool {
    answer: Answer,
    gate: Option<Gate>,
    inputs: Arc<Mutex<Vec<Value>>>,
}

impl StubTool {
    /// Decides each result from its input.
    pub fn new(answer: impl Fn(&Value) -> Result<Value> + Send + Sync + 'static) -> Self {
        Self { answer: Arc::new(answer), gate: None, inputs: Arc::default() }
    }

    /// Always gives this output.
    pub fn returning(output: impl Into<Value>) -> Self {
        let output = output.into();
        Self::new(move |_| Ok(output.clone()))
    }

    /// Holds each call, once it is recorded, until `gate` opens.
    #[must_use]
    pub fn behind(self, gate: &Gate) -> Self {
        Self { gate: Some(gate.clone()), ..self }
    }

    /// The input of every call that has begun, oldest first.
    pub fn inputs(&self) -> Vec<Value> {
        self.inputs.lock().clone()
    }

    /// A tool that takes any object. To stand in for one of an app's own, see [`TestApp::tool`](super::TestApp::tool).
    pub fn tool(&self) -> Tool {
        let stub = self.clone();
        define_json_tool("A stub.", json!({ "type": "object" }), move |input: Value| stub.clone().call(input))
    }

    pub(super) async fn call(self, input: Value) -> Result<Value> {
        self.inputs.lock().push(input.clone());
        if let Some(gate) = &self.gate {
            gate.pass().await;
        }
        (self.answer)(&input)
    }
}
