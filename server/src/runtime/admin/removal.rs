//! Erasure and retention. Each tree is deleted by its owner, as a user's request would be.

use std::{sync::Arc, time::Duration};

use futures_util::future::join_all;

use super::Admin;
use crate::{
    agent::Retention,
    protocol::{Erased, ErrorCode, Millis, Result, Scope},
    runtime::Node,
    store::Root,
    tree::{Order, Request},
};

const SWEEP_INTERVAL: Millis = 60 * 60 * 1000;

impl Admin {
    /// Stops and deletes every tree in the scope, and then removes its audit record and usage too.
    ///
    /// An erasure that was cut short is finished by calling it again.
    pub async fn erase(&self) -> Result<Erased> {
        let client = self.client()?;
        let user = Some(client.user.to_string());
        let trees = order_trees(&client.node, Some(&self.scope), Millis::MAX, user, Order::Delete).await?;
        self.store.purge(Some(&self.scope), Millis::MAX).await?;
        // The audit record is gone, so the log is the only trace.
        tracing::warn!(scope = ?self.scope, user = ?client.user, trees, "a scope was erased");
        Ok(Erased { trees })
    }
}

/// Applies the app's retention until the node closes.
pub(in crate::runtime) fn keep_retention(node: &Arc<Node>) {
    if node.registry.app.retention == Retention::default() {
        return;
    }
    let (node, closing) = (node.clone(), node.closing.clone());
    tokio::spawn(closing.run_until_cancelled_owned(async move {
        loop {
            let now = node.clock.now();
            if let Err(error) = sweep(&node, now).await {
                tracing::error!(%error, "retention failed, and will be tried again in an hour");
            }
            node.clock.sleep_until(now + SWEEP_INTERVAL).await;
        }
    }));
}

async fn sweep(node: &Arc<Node>, now: Millis) -> Result<()> {
    let Retention { threads, audit } = node.registry.app.retention;
    let ago = |age: Duration| now.saturating_sub(age.as_millis().try_into().unwrap_or(Millis::MAX));
    if let Some(before) = threads.map(ago) {
        order_trees(node, None, before, None, Order::Expire { before }).await?;
    }
    if let Some(before) = audit.map(ago) {
        node.store.purge(None, before).await?;
    }
    Ok(())
}

/// Gives an order to each tree that last changed before a time, and counts those that took it.
async fn order_trees(
    node: &Arc<Node>,
    scope: Option<&Scope>,
    before: Millis,
    user: Option<String>,
    order: Order,
) -> Result<u64> {
    let (mut count, mut after) = (0, None);
    loop {
        let roots = node.store.roots(scope, before, after.as_ref()).await?;
        let Some(last) = roots.last() else { return Ok(count) };
        after = Some(last.key.clone());
        let mut orders = Vec::new();
        for Root { key, agent } in roots {
            let request = Request { thread_id: key.root.clone(), agent, user: user.clone(), order: order.clone() };
            orders.push(node.submit(key, request));
        }
        for outcome in join_all(orders).await {
            match outcome {
                Ok(_) => count += 1,
                // Someone else deleted it first, or it turned out to be in use.
                Err(error) if matches!(error.code, ErrorCode::ThreadNotFound | ErrorCode::ThreadBusy) => {}
                Err(error) => return Err(error),
            }
        }
    }
}
