//! Gives each tree that has work one owner, and delivers requests to it.

use std::{collections::HashMap, sync::Arc, time::Duration};

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};

use super::{Node, guard::guard, owner::Owner};
use crate::{
    protocol::{Error, Result},
    tree::{Reply, Request, TreeKey},
};

const FIRST_RETRY: Duration = Duration::from_millis(50);
const LAST_RETRY: Duration = Duration::from_secs(5);

/// A request, and where to answer it once it is stored.
pub(super) struct Letter {
    pub(super) request: Request,
    pub(super) reply: oneshot::Sender<Result<Reply>>,
}

/// None asks the owner to see what waits in the database.
pub(super) type Mail = Option<Box<Letter>>;

pub(super) type Mailbox = mpsc::UnboundedReceiver<Mail>;

/// The trees in memory.
#[derive(Default)]
pub(super) struct Trees(Mutex<HashMap<TreeKey, mpsc::UnboundedSender<Mail>>>);

impl Node {
    /// Applies a request to a tree, and resolves once that is stored.
    pub(super) async fn submit(self: &Arc<Self>, key: TreeKey, request: Request) -> Result<Reply> {
        if self.closing.is_cancelled() {
            return Err(Error::shutting_down());
        }
        let (reply, replied) = oneshot::channel();
        self.deliver(key, Some(Box::new(Letter { request, reply })));
        replied.await.map_err(|_| Error::not_stored())?
    }

    pub(crate) fn trees_held(&self) -> usize {
        self.trees.0.lock().len()
    }

    pub(super) fn recover(self: &Arc<Self>, key: TreeKey) {
        self.deliver(key, None);
    }

    /// Sends under the lock, so that an owner which finds its mailbox empty can leave without losing a letter.
    fn deliver(self: &Arc<Self>, key: TreeKey, mail: Mail) {
        let mut trees = self.trees.0.lock();
        let sender = trees.entry(key).or_insert_with_key(|key| {
            let (sender, mailbox) = mpsc::unbounded_channel();
            let (node, key) = (self.clone(), key.clone());
            self.owners.spawn(async move {
                // A halted owner is not polled again, or it would store a clean shutdown.
                tokio::select! {
                    biased;
                    () = node.halted.cancelled() => {}
                    () = node.own(&key, mailbox) => {}
                }
            });
            sender
        });
        let _ = sender.send(mail);
    }

    /// After any failure the tree in memory is discarded, and loaded again from what was stored.
    async fn own(self: &Arc<Self>, key: &TreeKey, mut mailbox: Mailbox) {
        let mut retry = FIRST_RETRY;
        while !self.closing.is_cancelled() {
            match guard(self.attend(key, &mut mailbox)).await {
                Ok(()) if self.leave(key, &mailbox) => return,
                Ok(()) => retry = FIRST_RETRY,
                Err(error) => {
                    tracing::error!(scope = ?key.scope, root = ?key.root, %error, "a tree will be reloaded");
                    self.closing.run_until_cancelled(refuse_for(retry, &mut mailbox)).await;
                    retry = LAST_RETRY.min(retry * 2);
                }
            }
        }
    }

    async fn attend(self: &Arc<Self>, key: &TreeKey, mailbox: &mut Mailbox) -> Result<()> {
        #[cfg(feature = "postgres")]
        if let Some(cluster) = &self.cluster {
            // Boxed, so that an owner on SQLite is no larger for it.
            return Box::pin(cluster.attend(self, key, mailbox)).await;
        }
        Owner::load(self, key).await?.run(mailbox).await
    }

    fn leave(&self, key: &TreeKey, mailbox: &Mailbox) -> bool {
        let mut trees = self.trees.0.lock();
        mailbox.is_empty() && trees.remove(key).is_some()
    }
}

/// Refuses the requests that waited on a failed attempt. A new one may cut the pause short, and is then tried.
async fn refuse_for(pause: Duration, mailbox: &mut Mailbox) {
    while mailbox.try_recv().is_ok() {}
    let end = tokio::time::Instant::now() + pause;
    while mailbox.is_empty() && tokio::time::Instant::now() < end {
        tokio::time::sleep(FIRST_RETRY).await;
    }
}
