//! Keeps the feeds that are watched here in step with threads that change elsewhere.

use std::{
    collections::HashMap,
    sync::{Arc, atomic::Ordering::Relaxed},
    time::Duration,
};

use tokio::time::{sleep, timeout};

use super::Cluster;
use crate::{
    protocol::{Result, RunStatus},
    runtime::{
        Node,
        feed::{Feed, Joining},
    },
    store::{Store, postgres::NodeId},
};

const POLL: Duration = Duration::from_secs(1);
/// How long a note that is due gets, before it is taken to be lost.
const IN_TRANSIT: Duration = Duration::from_millis(250);

impl Cluster {
    /// From now until the feed ends, it gets what other nodes store.
    pub(crate) async fn follow(&self, feed: &Feed) -> Result<()> {
        if feed.begin_following() { self.register(feed).await } else { Ok(()) }
    }

    async fn register(&self, feed: &Feed) -> Result<()> {
        let _unremoved = self.watch_rows.read().await;
        let revision = self.member.watch(feed.key()).await;
        self.may_watch.store(true, Relaxed);
        feed.registered(revision?);
        Ok(())
    }

    /// Like [`Feed::join`], once the feed has caught up with what was read, and has the draft if another node has one.
    pub(crate) async fn read(&self, feed: Arc<Feed>, store: &Store) -> Result<Joining> {
        let mut follows = false;
        loop {
            follows |= feed.is_followed();
            if follows {
                self.follow(&feed).await?;
            }
            let joining = feed.clone().join(store).await?;
            let is_running = joining.state.runs.iter().any(|run| run.status == RunStatus::Running);
            if !feed.is_followed() && !is_running {
                return Ok(joining);
            }
            let position = self.member.position(feed.key()).await?;
            let writer = self.other(position.holder).filter(|_| is_running);
            if follows {
                writer.iter().for_each(|writer| feed.ask_unless_in_step(writer, &self.post));
                let _ = timeout(IN_TRANSIT, feed.caught_up(position.revision, writer.is_some())).await;
                feed.skip_to(position.revision);
                return Ok(joining);
            }
            follows = writer.is_some() || feed.is_followed();
            if !follows {
                return Ok(joining);
            }
        }
    }

    /// Makes good any note that was lost.
    pub(super) async fn poll(&self, node: &Node) {
        loop {
            sleep(POLL).await;
            if self.may_watch.swap(false, Relaxed) {
                let compared = self.compare(node).await;
                let has_rows = compared.inspect_err(|error| tracing::debug!(%error, "could not poll")).unwrap_or(true);
                self.may_watch.fetch_or(has_rows, Relaxed);
            }
        }
    }

    /// Returns whether the node is still on record as watching anything.
    async fn compare(&self, node: &Node) -> Result<bool> {
        let feeds = node.feeds.all().into_iter().filter(|feed| feed.is_followed());
        let mut unlisted: HashMap<_, _> = feeds.map(|feed| (feed.key().clone(), (feed.revision(), feed))).collect();
        let (mut ended, mut behind) = (Vec::new(), Vec::new());
        let watched = self.member.watched().await?;
        let has_rows = !watched.is_empty() || !unlisted.is_empty();
        for (key, position) in watched {
            match unlisted.remove(&key) {
                None => ended.push(key),
                Some((earlier, feed)) if earlier > position.revision => feed.rewind_to(position.revision),
                Some((_, feed)) if feed.revision() < position.revision => behind.push((feed, position.revision)),
                Some((_, feed)) => feed.check_draft(position.revision, self.other(position.holder), &self.post),
            }
        }
        for (_, feed) in unlisted.values() {
            self.register(feed).await?;
        }
        if !behind.is_empty() {
            sleep(IN_TRANSIT).await;
            behind.iter().for_each(|(feed, revision)| feed.skip_to(*revision));
        }
        if !ended.is_empty() {
            let _unadded = self.watch_rows.write().await;
            ended.retain(|(scope, id)| !node.feeds.find(scope, id).is_some_and(|feed| feed.is_followed()));
            self.member.unwatch(&ended).await?;
        }
        Ok(has_rows)
    }

    fn other(&self, node: Option<NodeId>) -> Option<NodeId> {
        node.filter(|node| *node != self.member.id)
    }
}
