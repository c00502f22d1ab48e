//! A request for a tree that another node holds.

use std::{sync::Arc, time::Duration};

use tokio::{
    sync::oneshot,
    time::{Instant, timeout},
};

use super::{Cluster, Note};
use crate::{
    protocol::{Error, ErrorCode, Result},
    runtime::{Node, trees::Letter},
    store::postgres::{NodeId, Progress},
    tree::{Reply, Request, TreeKey},
};

/// How often the sender looks for a reply whose notification may have been lost.
const LOOK_EVERY: Duration = Duration::from_millis(500);
/// How long a request waits beyond the lease of an owner that may be dead.
const TAKEOVER: Duration = Duration::from_secs(5);

impl Cluster {
    pub(super) fn forward(self: &Arc<Self>, node: &Arc<Node>, key: &TreeKey, holder: &NodeId, letter: Letter) {
        let (cluster, sender, key, holder) = (self.clone(), node.clone(), key.clone(), holder.clone());
        node.owners.spawn(node.halted.clone().run_until_cancelled_owned(async move {
            let id = uuid::Uuid::now_v7().simple().to_string();
            let _ = letter.reply.send(cluster.ask(&sender, &key, &holder, &id, &letter.request).await);
            cluster.awaited.lock().remove(&id);
        }));
    }

    /// It times out only by withdrawing the request, so that one which failed is never applied later.
    async fn ask(
        &self,
        node: &Arc<Node>,
        key: &TreeKey,
        holder: &NodeId,
        id: &str,
        request: &Request,
    ) -> Result<Reply> {
        let (answer, mut answered) = oneshot::channel();
        self.awaited.lock().insert(id.to_owned(), answer);
        let patience = self.member.lease() + TAKEOVER;
        let give_up = Instant::now() + patience;
        let filed = self.member.file(id, key, request, patience).await;
        self.post.send(holder, Note::Attend(key.clone()));
        loop {
            if let Ok(Ok(reply)) = timeout(LOOK_EVERY, &mut answered).await {
                return reply;
            }
            let is_over = filed.is_err() || node.closing.is_cancelled() || Instant::now() >= give_up;
            match self.member.progress(id, is_over).await {
                Ok(Progress::Answered(reply)) => return reply,
                Ok(Progress::Withdrawn) => return filed.and(Err(no_answer())),
                // Claims the tree if its owner has gone, and reminds the owner if not.
                Ok(Progress::Waiting) => node.recover(key.clone()),
                Err(error) => tracing::debug!(%error, "could not look for a reply"),
            }
        }
    }
}

fn no_answer() -> Error {
    Error::new(
        ErrorCode::Unavailable,
        "The server that holds this thread did not answer, and nothing was done. Try again.",
    )
}
