use std::time::{Duration, SystemTime};

use tokio::sync::watch;

use crate::protocol::Millis;

/// The time that records and deadlines use.
///
/// Tokio's paused clock cannot serve tests, because it jumps ahead whenever the database's thread is awaited.
#[derive(Clone, Debug)]
pub(crate) enum Clock {
    System,
    Manual(watch::Sender<Millis>),
}

impl Clock {
    pub(crate) fn now(&self) -> Millis {
        match self {
            Self::System => SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_millis() as Millis,
            Self::Manual(now) => *now.borrow(),
        }
    }

    pub(crate) async fn sleep_until(&self, due: Millis) {
        match self {
            Self::System => tokio::time::sleep(Duration::from_millis((due - self.now()).max(0) as u64)).await,
            Self::Manual(now) => drop(now.subscribe().wait_for(|now| *now >= due).await),
        }
    }
}
