//! What nodes tell each other. Each note is a hint: the database has all that it says, except for a draft's text.

use std::{collections::HashMap, sync::Arc, time::Duration};

use serde::{Deserialize, Serialize};
use tokio::{
    sync::mpsc,
    time::{Instant, sleep, sleep_until},
};
use tokio_util::sync::CancellationToken;

use super::Cluster;
use crate::{
    protocol::{Result, parse_own},
    runtime::{Node, feed::News},
    store::postgres::{Listener, Member, NodeId, ThreadKey},
    tree::{Reply, TreeKey},
};

/// A lone note goes at once, and those that follow within this time go together.
const COALESCE: Duration = Duration::from_millis(10);
/// A larger patch is cheaper to read from its rows.
const MAX_PATCH_BYTES: usize = 256 << 10;
const RECONNECT: Duration = Duration::from_millis(100);

#[derive(Serialize, Deserialize)]
pub(crate) enum Note {
    /// The tree has requests, or has work and no owner.
    Attend(TreeKey),
    Reply {
        id: String,
        reply: Result<Reply>,
    },
    /// Asks for the thread's draft, and its deltas from then on.
    Follow(ThreadKey),
    Unfollow(ThreadKey),
    News(ThreadKey, News),
}

/// Sends notes in the order that they were given.
#[derive(Clone)]
pub(crate) struct Post {
    pub(crate) from: NodeId,
    queue: mpsc::UnboundedSender<(NodeId, Note)>,
}

impl Post {
    /// Also returns the work of sending, which ends once the node has left and nothing is queued.
    pub(super) fn open(member: Arc<Member>, left: CancellationToken) -> (Self, impl Future<Output = ()> + Send) {
        let (queue, mut queued) = mpsc::unbounded_channel();
        (Self { from: member.id.clone(), queue }, async move {
            let mut notes = Vec::new();
            loop {
                tokio::select! {
                    biased;
                    1.. = queued.recv_many(&mut notes, usize::MAX) => {}
                    () = left.cancelled() => return,
                }
                let next = Instant::now() + COALESCE;
                if let Err(error) = member.notify(&encode(notes.drain(..))).await {
                    tracing::debug!(%error, "notes were lost");
                }
                sleep_until(next).await;
            }
        })
    }

    pub(crate) fn send(&self, to: &NodeId, note: Note) {
        let _ = self.queue.send((to.clone(), note));
    }
}

/// One text for each node, with a note on each line.
fn encode(notes: impl Iterator<Item = (NodeId, Note)>) -> Vec<(NodeId, String)> {
    let line_of = |note: &Note| serde_json::to_string(note).unwrap_or_default();
    let mut texts = HashMap::<NodeId, String>::new();
    for (to, note) in notes {
        let line = match (line_of(&note), note) {
            (line, Note::News(key, News::Stored { revision, .. })) if line.len() > MAX_PATCH_BYTES => {
                line_of(&Note::News(key, News::Stored { revision, ops: None }))
            }
            (line, _) => line,
        };
        texts.entry(to).or_default().extend([&*line, "\n"]);
    }
    texts.into_iter().collect()
}

/// None for a note that only another version knows.
fn decode(line: &str) -> Option<Note> {
    parse_own(line).ok()
}

impl Cluster {
    pub(super) async fn listen(&self, node: &Arc<Node>, first: Listener) {
        let mut connected = Ok(first);
        loop {
            let error = match connected {
                Err(error) => error,
                Ok(mut listener) => loop {
                    match listener.next().await {
                        Ok((from, text)) => self.hear(node, &from, &text),
                        Err(error) => break error,
                    }
                },
            };
            tracing::debug!(%error, "not listening for notes");
            sleep(RECONNECT).await;
            connected = self.member.listen().await;
        }
    }

    fn hear(&self, node: &Arc<Node>, from: &NodeId, text: &str) {
        let find = |(scope, thread): &ThreadKey| node.feeds.find(scope, thread);
        let mut told = Vec::new();
        for note in text.lines().filter_map(decode) {
            match note {
                Note::Attend(key) => node.recover(key),
                Note::Reply { id, reply } => _ = self.awaited.lock().remove(&id).map(|answer| answer.send(reply)),
                Note::Follow(key) => {
                    if !find(&key).is_some_and(|feed| feed.greet(from)) {
                        self.post.send(from, Note::News(key, News::Quiet));
                    }
                }
                Note::Unfollow(key) => _ = find(&key).inspect(|feed| feed.dismiss(from)),
                Note::News(key, news) => match find(&key).filter(|feed| feed.is_followed()) {
                    Some(feed) => {
                        feed.hear(from, news);
                        told.push(feed);
                    }
                    None => self.post.send(from, Note::Unfollow(key)),
                },
            }
        }
        told.iter().for_each(|feed| feed.ask_unless_in_step(from, &self.post));
    }
}
