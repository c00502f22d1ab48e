//! Each provider against a local server that speaks its format.

mod chat_replies;
mod chat_requests;
mod deltas;
mod every_provider;
mod formats;
#[cfg(feature = "providers")]
mod one_provider;
mod schemas;
pub(crate) mod server;
mod through_runtime;

use serde_json::Value;
use subthread::model::{Call, CallResult, Finish, Model, ModelError, RawCall, Request, Sink, Turn};

/// All that a model streamed.
#[derive(Debug, Default)]
struct Heard {
    text: String,
    reasoning: String,
}

impl Sink for Heard {
    fn text(&mut self, delta: &str) {
        self.text.push_str(delta);
    }

    fn reasoning(&mut self, delta: &str) {
        self.reasoning.push_str(delta);
    }
}

async fn ask(model: &dyn Model, request: &Request) -> Result<(Heard, Finish), ModelError> {
    let mut heard = Heard::default();
    let finish = model.stream(request, &mut heard).await?;
    Ok((heard, finish))
}

fn says(text: &str) -> Request {
    Request { turns: vec![Turn::User { text: text.into(), files: vec![] }], ..Request::default() }
}

fn raw_call(name: &str, arguments: &str) -> RawCall {
    RawCall { name: name.into(), arguments: arguments.into() }
}

/// A reply as later requests hold it, with each call answered.
fn turn((heard, finish): (Heard, Finish)) -> Turn {
    let calls = finish.calls.into_iter().enumerate().map(|(n, call)| Call {
        id: format!("minted_{n}"),
        name: call.name,
        input: serde_json::from_str::<Value>(&call.arguments).unwrap(),
        result: CallResult { content: format!("result {n}"), is_error: false },
    });
    Turn::Assistant { text: heard.text, reasoning: heard.reasoning, calls: calls.collect(), replay: finish.replay }
}
