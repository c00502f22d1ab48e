use std::{mem::take, task::Poll};

use axum::extract::ws::Utf8Bytes;
use futures_util::task::AtomicWaker;
use indexmap::IndexSet;
use parking_lot::Mutex;

use crate::protocol::{ServerFrame, ThreadId};

/// Past this, a watcher misses patches, and gets a new snapshot when it has caught up.
const MAX_BYTES: usize = 1 << 20;

/// A watch: an agent's name and a thread.
pub(crate) type Address = (String, ThreadId);

/// The frames that one socket has yet to send.
#[derive(Default)]
pub(crate) struct Outbox {
    queue: Mutex<Queue>,
    reader: AtomicWaker,
}

#[derive(Default)]
struct Queue {
    frames: Vec<Utf8Bytes>,
    bytes: usize,
    stale: IndexSet<Address>,
}

impl Outbox {
    pub(crate) fn push(&self, frame: Utf8Bytes) {
        let mut queue = self.queue.lock();
        queue.bytes += frame.len();
        queue.frames.push(frame);
        drop(queue);
        self.reader.wake();
    }

    pub(super) fn is_full(&self) -> bool {
        self.queue.lock().bytes > MAX_BYTES
    }

    /// The watch needs a snapshot.
    pub(crate) fn mark_stale(&self, address: Address) {
        self.queue.lock().stale.insert(address);
        self.reader.wake();
    }

    /// Waits until there is a frame or a stale watch.
    pub(crate) async fn ready(&self) {
        std::future::poll_fn(|context| {
            self.reader.register(context.waker());
            let queue = self.queue.lock();
            if queue.frames.is_empty() && queue.stale.is_empty() { Poll::Pending } else { Poll::Ready(()) }
        })
        .await;
    }

    pub(crate) fn take_frames(&self) -> Vec<Utf8Bytes> {
        let mut queue = self.queue.lock();
        queue.bytes = 0;
        take(&mut queue.frames)
    }

    /// The oldest stale watch, once the backlog has gone: a new watch would be dropped for it at once.
    pub(crate) fn next_stale(&self) -> Option<Address> {
        let queue = self.queue.lock();
        queue.stale.first().filter(|_| queue.bytes <= MAX_BYTES).cloned()
    }

    pub(crate) fn unmark(&self, address: &Address) {
        self.queue.lock().stale.shift_remove(address);
    }
}

pub(crate) fn encode(frame: &ServerFrame) -> Utf8Bytes {
    // Room for the usual patch, which is a little over what `to_string` begins with.
    let mut json = Vec::with_capacity(256);
    serde_json::to_writer(&mut json, frame).expect("wire types are JSON");
    json.try_into().expect("JSON is UTF-8")
}
