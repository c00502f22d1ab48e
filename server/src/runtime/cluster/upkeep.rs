//! A node's heartbeat, and its part in noticing that another has died.

use std::{mem::take, sync::Arc, time::Duration};

use tokio::{
    sync::watch,
    time::{Instant, sleep, sleep_until},
};

use super::Cluster;
use crate::{protocol::Result, runtime::Node};

const BEATS_PER_LEASE: u32 = 5;
/// A little more than running tools get. Only a commit that waits for Postgres lasts beyond it.
const LAST_CALL: Duration = Duration::from_secs(30);

impl Cluster {
    pub(super) async fn keep_up(&self, node: &Arc<Node>) {
        let (beats, heard) = watch::channel(false);
        let bound_shutdown = async {
            node.closing.cancelled().await;
            sleep(LAST_CALL).await;
            node.halted.cancel();
        };
        tokio::join!(self.beat(node, beats), self.sweep(node, heard), bound_shutdown);
    }

    /// Sends with each beat whether this node may judge others. After an outage, they first get a lease's time.
    async fn beat(&self, node: &Node, beats: watch::Sender<bool>) {
        let lease = self.member.lease();
        let mut judge_from = Instant::now();
        loop {
            let (began, accepting) = (Instant::now(), !node.closing.is_cancelled());
            let renewed = self.renew(accepting).await;
            if renewed.is_err() || began.elapsed() > lease / 2 {
                judge_from = Instant::now() + lease;
            }
            match renewed {
                Ok(()) => drop(beats.send_replace(Instant::now() >= judge_from)),
                Err(error) => tracing::warn!(%error, "could not renew this node's lease"),
            }
            tokio::select! {
                () = sleep_until(began + lease / BEATS_PER_LEASE) => {}
                () = node.closing.cancelled(), if accepting => {}
            }
        }
    }

    async fn renew(&self, accepting: bool) -> Result<()> {
        if let Some(agents) = self.member.renew(accepting).await? {
            *self.agents.lock() = agents;
            return Ok(());
        }
        tracing::warn!("this node was silent for longer than its lease, so it drops its trees and joins again");
        take(&mut *self.term.lock()).cancel();
        self.member.enrol().await
    }

    /// Apart from the beats, because it may have to wait for a paused node's locks.
    async fn sweep(&self, node: &Arc<Node>, mut beats: watch::Receiver<bool>) {
        while beats.changed().await.is_ok() && !node.closing.is_cancelled() {
            let may_judge = *beats.borrow_and_update();
            if let Err(error) = self.adopt_orphans(node, may_judge).await {
                tracing::warn!(%error, "could not look for trees without an owner");
            }
        }
    }

    async fn adopt_orphans(&self, node: &Arc<Node>, may_judge: bool) -> Result<()> {
        if may_judge {
            for dead in self.member.reap().await? {
                tracing::warn!(node = &*dead, "a node's lease ran out, so its trees move to other nodes");
            }
        }
        let mut orphans = self.member.orphans().await?;
        // Nodes that sweep together then share the trees, instead of racing for each in turn.
        fastrand::shuffle(&mut orphans);
        orphans.into_iter().for_each(|key| node.recover(key));
        Ok(())
    }
}
