use std::{
    collections::HashMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

use super::{Feed, pacer::Pacer};
use crate::protocol::{Scope, ThreadId};

/// The feeds that an owner or a watcher holds.
#[derive(Default)]
pub(crate) struct Feeds {
    open: Mutex<HashMap<(Scope, ThreadId), Weak<Feed>>>,
    epochs: AtomicU64,
    pub(super) pacer: Arc<Pacer>,
}

impl Feeds {
    pub(crate) fn find(&self, scope: &Scope, thread: &ThreadId) -> Option<Arc<Feed>> {
        self.open.lock().get(&(scope.clone(), thread.clone()))?.upgrade()
    }

    pub(crate) fn open(self: &Arc<Self>, scope: &Scope, thread: &ThreadId) -> Arc<Feed> {
        let mut open = self.open.lock();
        let slot = open.entry((scope.clone(), thread.clone())).or_default();
        slot.upgrade().unwrap_or_else(|| {
            let feed = Arc::new(Feed::new(self.clone(), scope.clone(), thread.clone()));
            *slot = Arc::downgrade(&feed);
            feed
        })
    }

    #[cfg(feature = "postgres")]
    pub(crate) fn all(&self) -> Vec<Arc<Feed>> {
        self.open.lock().values().filter_map(Weak::upgrade).collect()
    }

    pub(super) fn next_epoch(&self) -> u64 {
        self.epochs.fetch_add(1, Relaxed) + 1
    }

    /// A new feed may already have taken the place of the one that ended.
    pub(super) fn forget(&self, key: &(Scope, ThreadId)) {
        let mut open = self.open.lock();
        if open.get(key).is_some_and(|feed| feed.strong_count() == 0) {
            open.remove(key);
        }
    }
}
