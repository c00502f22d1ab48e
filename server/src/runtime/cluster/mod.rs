//! Many nodes on one Postgres: leases on trees, requests for trees held elsewhere, and feeds that cross nodes.

mod follow;
mod forward;
mod lease;
mod notes;
mod upkeep;

use std::{
    collections::HashMap,
    sync::{Arc, atomic::AtomicBool},
};

use parking_lot::Mutex;
use tokio::sync::{RwLock, oneshot};
use tokio_util::{sync::CancellationToken, task::TaskTracker};

pub(super) use self::{
    lease::Lease,
    notes::{Note, Post},
};
use super::{Node, owner::Owner, trees::Mailbox};
use crate::{
    protocol::Result,
    store::postgres::{Holder, Member},
    tree::{Reply, TreeKey},
};

pub(super) struct Cluster {
    member: Arc<Member>,
    post: Post,
    /// Fires, and is replaced, when the node finds that it was taken for dead.
    term: Mutex<CancellationToken>,
    /// Those of every node that was taking work at the last heartbeat.
    agents: Mutex<Vec<String>>,
    /// Forwarded requests, by id.
    awaited: Mutex<HashMap<String, oneshot::Sender<Result<Reply>>>>,
    /// Keeps the removal of an old watch from undoing a new one on the same thread.
    watch_rows: RwLock<()>,
    /// False only if the database has no watch of this node, so that there is nothing to poll.
    may_watch: AtomicBool,
    chores: TaskTracker,
    left: CancellationToken,
}

impl Cluster {
    pub(super) fn new(member: Member) -> Arc<Self> {
        let (member, chores, left) = (Arc::new(member), TaskTracker::new(), CancellationToken::new());
        let (post, sending) = Post::open(member.clone(), left.clone());
        chores.spawn(sending);
        let (term, agents, awaited, watch_rows, may_watch) = Default::default();
        Arc::new(Self { member, post, term, agents, awaited, watch_rows, may_watch, chores, left })
    }

    /// Joins, and from then on takes up the trees that have no owner.
    pub(super) async fn join(self: &Arc<Self>, node: &Arc<Node>) -> Result<()> {
        let listener = self.member.listen().await?;
        self.member.enrol().await?;
        let (cluster, node) = (self.clone(), node.clone());
        self.chores.spawn(self.left.clone().run_until_cancelled_owned(async move {
            tokio::join!(cluster.keep_up(&node), cluster.listen(&node, listener), cluster.poll(&node))
        }));
        Ok(())
    }

    /// Whether any node has an agent, as a newer one may during a deploy.
    pub(super) fn has_agent(&self, name: &str) -> bool {
        self.agents.lock().iter().any(|agent| agent == name)
    }

    /// For when every owner has ended.
    pub(super) async fn leave(&self) {
        self.left.cancel();
        self.chores.close();
        self.chores.wait().await;
        if let Err(error) = self.member.leave().await {
            tracing::warn!(%error, "could not leave the cluster, so other nodes will wait for this one's lease");
        }
    }

    /// Owns a tree until it can leave memory, or else passes its mail to the node that does.
    pub(super) async fn attend(self: &Arc<Self>, node: &Arc<Node>, key: &TreeKey, mailbox: &mut Mailbox) -> Result<()> {
        let term = self.term.lock().clone();
        let token = match self.member.claim(key).await? {
            Holder::This(token) => token,
            Holder::Other(holder) => {
                while let Ok(mail) = mailbox.try_recv() {
                    match mail {
                        Some(letter) => self.forward(node, key, &holder, *letter),
                        None => self.post.send(&holder, Note::Attend(key.clone())),
                    }
                }
                return Ok(());
            }
        };
        let lease = Lease::new(self.clone(), node.feeds.clone(), key.clone(), token, term.clone());
        let mut owner = Box::pin(Owner::load(node, key).await?.under(lease).run(mailbox));
        match term.run_until_cancelled(&mut owner).await {
            Some(ended) => ended?,
            // It is woken rather than dropped, because a commit that it has sent may yet be acknowledged.
            None => {
                node.recover(key.clone());
                (&mut owner).await?
            }
        }
        drop(owner);

        let is_closing = node.closing.is_cancelled();
        if is_closing || mailbox.is_empty() {
            let successor = self.member.release(token).await?.filter(|_| is_closing);
            successor.inspect(|successor| self.post.send(successor, Note::Attend(key.clone())));
        }
        Ok(())
    }
}
