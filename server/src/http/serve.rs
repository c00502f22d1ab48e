//! Serves a router until the process is told to end.

use std::{net::SocketAddr, time::Duration};

use axum::{Router, serve::ListenerExt};
use tokio::net::TcpListener;

use crate::{protocol::Result, runtime::Runtime};

/// How long replies that are under way get once the runtime has closed.
const DRAIN_TIME: Duration = Duration::from_secs(1);

impl Runtime {
    /// Serves a router until SIGTERM, Ctrl-C or [`Runtime::shutdown`], and then shuts down gracefully.
    pub async fn serve(&self, listener: TcpListener, router: Router) -> Result<()> {
        let terminated = termination()?;
        // Tokens are small, and must not wait to fill a packet.
        let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        let server = axum::serve(listener, router.into_make_service_with_connect_info::<SocketAddr>());
        let server =
            tokio::spawn(server.with_graceful_shutdown(self.node.closing.clone().cancelled_owned()).into_future());
        self.node.closing.run_until_cancelled(terminated).await;
        self.shutdown().await;
        let _ = tokio::time::timeout(DRAIN_TIME, server).await;
        Ok(())
    }
}

#[cfg(unix)]
fn termination() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn termination() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
