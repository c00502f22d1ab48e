//! Each thread's feed: snapshots, then numbered patches that are encoded once for all watchers.

mod directory;
mod draft;
mod outbox;
mod pacer;
mod patches;
mod thread_feed;

pub(super) use directory::Feeds;
pub(super) use draft::DraftWriter;
pub(super) use outbox::{Address, Outbox, encode};
#[cfg(feature = "postgres")]
pub(super) use patches::changed_threads;
pub(super) use patches::patches;
#[cfg(feature = "postgres")]
pub(super) use thread_feed::source::{News, Source};
pub(super) use thread_feed::{Feed, Joining, Subscription};
