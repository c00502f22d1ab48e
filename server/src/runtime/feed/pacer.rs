//! Sends new text in rounds. The more steps are streaming, the more tokens share each patch and each write to a socket.

use std::{mem::take, sync::Arc, time::Duration};

use parking_lot::Mutex;

use super::Feed;

const PAUSE_PER_STREAM: Duration = Duration::from_micros(100);
/// About one frame of a screen.
const LONGEST_PAUSE: Duration = Duration::from_millis(16);

#[derive(Default)]
pub(super) struct Pacer {
    /// The feeds with text for the next round. None while no rounds are being made.
    due: Mutex<Option<Vec<Arc<Feed>>>>,
    /// Each draft that is being written holds a clone.
    pub(super) streams: Arc<()>,
}

impl Pacer {
    pub(super) fn queue(self: &Arc<Self>, feed: Arc<Feed>) {
        let mut due = self.due.lock();
        if due.is_none() {
            tokio::spawn(self.clone().make_rounds());
        }
        due.get_or_insert_default().push(feed);
    }

    async fn make_rounds(self: Arc<Self>) {
        while let Some(feeds) = self.next_round() {
            let next =
                tokio::time::sleep(LONGEST_PAUSE.min(PAUSE_PER_STREAM * Arc::strong_count(&self.streams) as u32));
            feeds.into_iter().for_each(|feed| feed.flush_draft());
            next.await;
        }
    }

    fn next_round(&self) -> Option<Vec<Arc<Feed>>> {
        let mut due = self.due.lock();
        due.take_if(|feeds| feeds.is_empty());
        due.as_mut().map(take)
    }
}
