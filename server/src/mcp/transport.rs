//! Opens a session with a server.

use std::{collections::HashMap, path::PathBuf};

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::{
    RoleClient, ServiceExt,
    model::{ClientCapabilities, ClientConfig, Implementation},
    service::RunningService,
    transport::{
        StreamableHttpClientTransport, TokioChildProcess, streamable_http_client::StreamableHttpClientTransportConfig,
    },
};
use tokio::process::Command;

use crate::{Result, outbound::Endpoint};

pub(super) type Session = RunningService<RoleClient, ClientConfig>;

/// What any program needs to run. The rest of the environment holds API keys.
const INHERITED: &str = "HOME LANG LOGNAME PATH SHELL TERM TMPDIR TZ USER \
    APPDATA COMSPEC LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP USERPROFILE";

/// A server to run as a child process.
#[derive(Clone, Default)]
pub struct Program {
    /// What to run.
    pub command: PathBuf,
    /// Its arguments.
    pub args: Vec<String>,
    /// Its environment. Of this process's own it gets only the basics, such as `PATH` and `HOME`.
    pub env: Vec<(String, String)>,
    /// Where it runs. The default is where this process does.
    pub directory: Option<PathBuf>,
}

#[derive(Clone)]
pub(super) enum Transport {
    Stdio(Program),
    Http { endpoint: Endpoint, headers: HashMap<HeaderName, HeaderValue> },
}

impl Transport {
    pub(super) fn http(url: &str, headers: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let headers = headers.into_iter().map(|(name, value)| Endpoint::secret_header(&name, &value));
        Ok(Self::Http { endpoint: Endpoint::new(url)?, headers: headers.collect::<Result<_>>()? })
    }

    pub(super) async fn open(&self) -> Result<Session, String> {
        let us = Implementation::new("subthread", env!("CARGO_PKG_VERSION"));
        let client = ClientConfig::new(ClientCapabilities::default(), us);
        let session = match self {
            Self::Stdio(Program { command, args, env, directory }) => {
                let inherited = INHERITED.split_whitespace().filter_map(|name| Some((name, std::env::var_os(name)?)));
                let mut process = Command::new(command);
                process.args(args).env_clear().envs(inherited).envs(env.iter().cloned()).kill_on_drop(true);
                if let Some(directory) = directory {
                    process.current_dir(directory);
                }
                let cannot_start = |error| format!("{} cannot be started: {error}", command.display());
                client.serve(TokioChildProcess::new(process).map_err(cannot_start)?).await
            }
            Self::Http { endpoint, headers } => {
                let config = StreamableHttpClientTransportConfig::with_uri(endpoint.url().as_str())
                    .custom_headers(headers.clone());
                let http = endpoint.client().map_err(|failure| failure.to_string())?.clone();
                client.serve(StreamableHttpClientTransport::with_client(http, config)).await
            }
        };
        session.map_err(|error| self.scrub(error))
    }

    /// An error's text. Of a URL, which may hold a token, only the origin stays.
    pub(super) fn scrub(&self, error: impl ToString) -> String {
        match self {
            Self::Stdio(_) => error.to_string(),
            Self::Http { endpoint, .. } => {
                error.to_string().replace(endpoint.url().as_str(), &endpoint.url().origin().ascii_serialization())
            }
        }
    }
}
