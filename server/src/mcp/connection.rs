//! One session with a server, replaced when it is lost.

use std::{sync::Arc, time::Duration};

use rmcp::{
    ServiceError,
    model::{CallToolRequestParams, ClientRequest, PingRequest},
};
use serde_json::Value;
use tokio::{sync::Mutex, time::timeout};

use super::{
    output,
    transport::{Session, Transport},
};
use crate::{Error, ErrorCode, Result};

/// Long enough for `npx` to install a server.
const START_TIME: Duration = Duration::from_secs(120);
const PING_TIME: Duration = Duration::from_secs(5);

pub(super) struct Connection {
    transport: Transport,
    call_time: Duration,
    session: Mutex<Option<Arc<Session>>>,
}

impl Connection {
    pub(super) fn new(transport: Transport, call_time: Duration) -> Self {
        Self { transport, call_time, session: Mutex::default() }
    }

    pub(super) async fn list(&self) -> Result<Vec<rmcp::model::Tool>> {
        let session = self.session().await?;
        let listed =
            timeout(START_TIME, session.list_all_tools()).await.map_err(|_| unreached("it listed no tools"))?;
        listed.map_err(|error| unreached(self.transport.scrub(error)))
    }

    /// A call is never sent twice: one that the server's death cuts off fails as unknown.
    pub(super) async fn call(self: Arc<Self>, name: String, input: Value) -> Result<Value> {
        const UNKNOWN: &str = "The call may or may not have taken effect.";
        let arguments = if let Value::Object(arguments) = input { arguments } else { Default::default() };
        let session = self.session().await?;
        match timeout(self.call_time, session.call_tool(CallToolRequestParams::new(name).with_arguments(arguments)))
            .await
        {
            Ok(Ok(result)) => output::read(serde_json::to_value(result)?),
            Ok(Err(ServiceError::McpError(refusal))) => Err(output::failure(&refusal.message)),
            Ok(Err(error)) => {
                Err(Error::new(ErrorCode::OutcomeUnknown, format!("The MCP server broke off. {UNKNOWN}"))
                    .with_detail(self.transport.scrub(error)))
            }
            Err(_) => Err(Error::new(ErrorCode::TimedOut, format!("The MCP server did not answer in time. {UNKNOWN}"))),
        }
    }

    async fn session(&self) -> Result<Arc<Session>> {
        let seen = self.session.lock().await.clone();
        if let Some(session) = &seen
            && self.is_alive(session).await
        {
            return Ok(session.clone());
        }
        let mut current = self.session.lock().await;
        // Another call may have replaced it meanwhile.
        if let Some(newer) = current.as_ref().filter(|it| seen.as_ref().is_none_or(|seen| !Arc::ptr_eq(it, seen))) {
            return Ok(newer.clone());
        }
        if current.take().is_some() {
            tracing::warn!("an MCP server has gone, and is being reached again");
        }
        let opened = timeout(START_TIME, self.transport.open()).await.map_err(|_| unreached("it did not answer"))?;
        Ok(current.insert(Arc::new(opened.map_err(unreached)?)).clone())
    }

    /// A process closes its pipes as it dies. An HTTP server that has restarted must be asked.
    async fn is_alive(&self, session: &Session) -> bool {
        if session.is_transport_closed() || matches!(self.transport, Transport::Stdio(_)) {
            return !session.is_transport_closed();
        }
        let ping = session.send_request(ClientRequest::PingRequest(PingRequest::default()));
        // A server that is busy, or has no pings, still has the session and all that it remembers.
        match timeout(PING_TIME, ping).await {
            Ok(Err(ServiceError::McpError(refusal))) => refusal.code == rmcp::model::ErrorCode::METHOD_NOT_FOUND,
            Ok(Err(_)) => false,
            Ok(Ok(_)) | Err(_) => true,
        }
    }
}

fn unreached(cause: impl std::fmt::Display) -> Error {
    Error::public("The MCP server could not be reached, so nothing was done.").with_detail(cause)
}
