//! Carries text of any length from node to node, in order and at most once.

use std::time::Duration;

use sqlx::{Executor, postgres::PgListener};
use tokio::time::timeout;

use super::{Member, NodeId};
use crate::{protocol::Result, store::unavailable};

/// A notification holds under 8,000 bytes, of which its header takes some.
const PIECE_BYTES: usize = 7900;
/// How long a connection may be quiet before it is tested, and how long it then has to answer.
const QUIET: Duration = Duration::from_secs(5);

pub(crate) struct Listener {
    connection: PgListener,
    text: String,
}

impl Member {
    /// One transaction, so that the pieces of a text arrive whole and with no other's between them.
    pub(crate) async fn notify(&self, texts: &[(NodeId, String)]) -> Result<()> {
        let (channels, payloads): (Vec<_>, Vec<_>) = texts
            .iter()
            .flat_map(|(to, text)| pieces(&self.id, text).into_iter().map(|piece| (channel(to), piece)))
            .unzip();
        let sql = "SELECT pg_notify(channel, payload) FROM unnest($1::text[], $2::text[]) AS it (channel, payload)";
        let query = self.db.query(sql).bind(channels).bind(payloads);
        self.db.rows_within(QUIET, &self.reserved, query).await.map(drop).map_err(unavailable)
    }

    pub(crate) async fn listen(&self) -> Result<Listener> {
        let mut connection = PgListener::connect_with(&self.reserved).await.map_err(unavailable)?;
        connection.eager_reconnect(false);
        timeout(QUIET, connection.listen(&channel(&self.id))).await.map_err(unavailable)?.map_err(unavailable)?;
        Ok(Listener { connection, text: String::new() })
    }
}

impl Listener {
    /// The next text and its sender. After an error, this listener is of no more use.
    pub(crate) async fn next(&mut self) -> Result<(NodeId, String)> {
        loop {
            let Ok(heard) = timeout(QUIET, self.connection.try_recv()).await else {
                timeout(QUIET, (&mut self.connection).execute("")).await.map_err(unavailable)?.map_err(unavailable)?;
                continue;
            };
            let heard = heard.map_err(unavailable)?.ok_or_else(|| unavailable("the connection was lost"))?;
            let [sender, left, piece] = heard.payload().splitn(3, ' ').collect::<Vec<_>>()[..] else { continue };
            self.text.push_str(piece);
            if left == "0" {
                return Ok((sender.into(), std::mem::take(&mut self.text)));
            }
        }
    }
}

fn channel(node: &str) -> String {
    format!("subthread_{node}")
}

/// Each says how many bytes follow it, which also keeps Postgres from folding equal pieces into one.
fn pieces(sender: &str, mut text: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.floor_char_boundary(PIECE_BYTES));
        pieces.push(format!("{sender} {} {piece}", rest.len()));
        text = rest;
    }
    pieces
}
