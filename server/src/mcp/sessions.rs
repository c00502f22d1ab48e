//! A session for each scope, so that what a server remembers of one tenant never reaches another.

use std::sync::Arc;

use indexmap::IndexMap;
use parking_lot::Mutex;

use super::{McpServer, connection::Connection, transport::Transport};
use crate::{Result, Scope};

const MAX_PROGRAMS: usize = 16;
const MAX_REMOTE_SESSIONS: usize = 1000;

pub(super) struct Sessions {
    server: McpServer,
    /// The one that listed the tools, until the first call takes it.
    unused: Mutex<Option<Arc<Connection>>>,
    /// The least recently used first. The key is None when all scopes share one.
    open: Mutex<IndexMap<Option<Scope>, Arc<Connection>>>,
}

impl Sessions {
    pub(super) async fn open(server: McpServer) -> Result<(Self, Vec<rmcp::model::Tool>)> {
        let first = connection_to(&server);
        let listed = first.list().await?;
        Ok((Self { server, unused: Mutex::new(Some(first)), open: Mutex::default() }, listed))
    }

    pub(super) fn of(&self, scope: &Scope) -> Arc<Connection> {
        let (key, mut open) = ((!self.server.shared).then(|| scope.clone()), self.open.lock());
        let known = open.shift_remove(&key).or_else(|| self.unused.lock().take());
        let connection = known.unwrap_or_else(|| connection_to(&self.server));
        open.insert(key, connection.clone());
        let is_program = matches!(self.server.transport, Transport::Stdio(_));
        if open.len() > if is_program { MAX_PROGRAMS } else { MAX_REMOTE_SESSIONS } {
            // It closes once its calls have ended.
            open.shift_remove_index(0);
        }
        connection
    }
}

fn connection_to(server: &McpServer) -> Arc<Connection> {
    Arc::new(Connection::new(server.transport.clone(), server.timeout))
}
