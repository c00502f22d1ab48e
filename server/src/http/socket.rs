//! One WebSocket that watches many threads.

use std::time::{Duration, SystemTime};

use axum::{
    extract::{
        State,
        ws::{Message, WebSocket, WebSocketUpgrade, rejection::WebSocketUpgradeRejection},
    },
    http::HeaderMap,
    response::Response,
};
use futures_util::SinkExt;
use tokio::time::{Instant, interval_at, sleep, timeout};

use super::{Server, Session, Shared, extract::parse};
use crate::{
    protocol::{ClientFrame, Error, Result, ServerFrame},
    runtime::Watches,
};

const HELLO_TIME: Duration = Duration::from_secs(10);
const FAREWELL_TIME: Duration = Duration::from_secs(1);
/// Keeps proxies from closing a quiet socket, and finds a peer that has vanished.
const PING_INTERVAL: Duration = Duration::from_secs(30);
const MAX_FRAME_BYTES: usize = 64 << 10;
/// Clients say little, and most sockets are idle.
const READ_BUFFER_BYTES: usize = 1 << 10;
const WRITE_BUFFER_BYTES: usize = 8 << 10;

pub(super) async fn upgrade(
    State(server): State<Shared>,
    headers: HeaderMap,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response> {
    let upgrade = upgrade
        .map_err(|rejection| Error::invalid(format!("This route is a WebSocket. {}.", rejection.body_text())))?;
    let upgrade = upgrade.max_message_size(MAX_FRAME_BYTES).max_frame_size(MAX_FRAME_BYTES);
    let upgrade = upgrade.read_buffer_size(READ_BUFFER_BYTES).write_buffer_size(WRITE_BUFFER_BYTES);
    Ok(upgrade.on_upgrade(async move |mut socket| {
        let ended = server.runtime.node.closing.run_until_cancelled(converse(&server, headers, &mut socket)).await;
        let _ = timeout(FAREWELL_TIME, farewell(socket, ended.unwrap_or_else(|| Err(Error::shutting_down())))).await;
    }))
}

async fn converse(server: &Server, headers: HeaderMap, socket: &mut WebSocket) -> Result<()> {
    let no_hello = || Error::invalid("The first frame must be a hello, within 10 seconds.");
    let token = match timeout(HELLO_TIME, receive(socket)).await.map_err(|_| no_hello())?? {
        Some(ClientFrame::Hello { token }) => token,
        Some(_) => return Err(no_hello()),
        None => return Ok(()),
    };
    let Session { identity, expires_at } = server.auth.session(token, &headers).await?;
    drop(headers);
    let watches = Watches::new(server.runtime.client(identity)?);
    watches.push(&ServerFrame::Ready);

    let lifetime = expires_at.map(|end| end.duration_since(SystemTime::now()).unwrap_or_default());
    tokio::select! {
        biased;
        () = async { sleep(lifetime.unwrap_or_default()).await }, if lifetime.is_some() => Err(Error::unauthorized()),
        ended = relay(socket, watches) => ended,
    }
}

async fn relay(socket: &mut WebSocket, mut watches: Watches) -> Result<()> {
    let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
    loop {
        let written = tokio::select! {
            biased;
            frame = receive(socket) => match frame? {
                None => return Ok(()),
                Some(frame) => {
                    obey(frame, &mut watches)?;
                    // Answered before the next is read, so a client that only talks cannot pile up replies.
                    write(socket, &mut watches).await
                }
            },
            () = watches.ready() => write(socket, &mut watches).await,
            _ = pings.tick() => socket.send(Message::Ping(Default::default())).await,
        };
        if written.is_err() {
            return Ok(());
        }
    }
}

fn obey(frame: ClientFrame, watches: &mut Watches) -> Result<()> {
    match frame {
        ClientFrame::Watch { agent, thread_id } => watches.watch((agent, thread_id)),
        ClientFrame::Unwatch { agent, thread_id } => watches.unwatch(&(agent, thread_id)),
        ClientFrame::Ping => watches.push(&ServerFrame::Pong),
        ClientFrame::Hello { .. } => return Err(Error::invalid("Only the first frame may be a hello.")),
    }
    Ok(())
}

async fn write(socket: &mut WebSocket, watches: &mut Watches) -> Result<(), axum::Error> {
    for frame in watches.take().await {
        socket.feed(Message::Text(frame)).await?;
    }
    socket.flush().await
}

/// None once the client has gone.
async fn receive(socket: &mut WebSocket) -> Result<Option<ClientFrame>> {
    loop {
        return match socket.recv().await {
            Some(Ok(Message::Text(text))) => parse(text.as_bytes()).map(Some),
            Some(Ok(Message::Ping(_) | Message::Pong(_))) => continue,
            Some(Ok(Message::Binary(_))) => Err(Error::invalid("Frames must be JSON text.")),
            Some(Err(error)) => Err(Error::invalid(format!("The frame cannot be read: {error}."))),
            Some(Ok(Message::Close(_))) | None => Ok(None),
        };
    }
}

async fn farewell(mut socket: WebSocket, ended: Result<()>) -> Result<()> {
    if let Err(error) = ended {
        error.log();
        let frame = ServerFrame::Error { agent: None, thread_id: None, error: error.info() };
        socket.feed(Message::text(serde_json::to_string(&frame)?)).await?;
    }
    Ok(socket.close().await?)
}
