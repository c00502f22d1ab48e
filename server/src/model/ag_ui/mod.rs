//! The AG-UI protocol, as the client of an agent that runs in another framework.

mod events;
mod input;
mod run;

pub(crate) use self::run::{RemoteRun, RemoteStep};
use super::{
    Request,
    endpoint::{Api, Endpoint},
};
use crate::protocol::Result;

const API: Api = Api {
    default_base_url: "",
    version: None,
    path: |_| String::new(),
    query: None,
    key_header: ("authorization", "Bearer "),
};

/// The AG-UI endpoint of an agent in another framework, for [`define_remote_agent`](crate::define_remote_agent).
#[derive(Clone, Debug)]
#[must_use]
pub struct AgUi {
    endpoint: Endpoint,
}

impl AgUi {
    /// The endpoint at exactly this URL.
    pub fn new(url: impl Into<String>) -> Self {
        let mut endpoint = Endpoint::new(&API, "ag-ui".into());
        endpoint.configure().base_url = Some(url.into());
        Self { endpoint }
    }

    /// Sends a bearer token. It appears in no log or error.
    pub fn token(mut self, token: impl Into<String>) -> Self {
        self.endpoint.configure().api_key = Some(token.into());
        self
    }

    /// Adds a header to every request. Its value is kept as secret as the token.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.endpoint.configure().headers.push((name.into(), value.into()));
        self
    }

    /// What is wrong with its URL or headers, if anything is.
    pub(crate) fn problem(&self) -> Option<String> {
        match self.endpoint.url() {
            Ok(_) => self.endpoint.headers().err().map(|error| error.message),
            Err(_) => Some("its URL is not an http:// or https:// address".into()),
        }
    }

    /// Starts a run, exactly once: the agent may act on a request even if it then fails.
    pub(crate) async fn start(&self, id: &str, request: &Request) -> Result<RemoteRun> {
        RemoteRun::start(self.endpoint.clone(), serde_json::to_vec(&input::run_input(id, request))?).await
    }
}
