use tokio::sync::watch;

/// Holds a reply or a tool still until a test lets it go. Clones are the same gate, and it never shuts again.
#[derive(Clone, Debug, Default)]
pub struct Gate(watch::Sender<State>);

#[derive(Debug, Default)]
struct State {
    open: bool,
    arrivals: usize,
}

impl Gate {
    /// A shut gate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets everyone through, now and later.
    pub fn open(&self) {
        self.0.send_modify(|state| state.open = true);
    }

    /// Arrives at the gate, and waits until it is open.
    pub async fn pass(&self) {
        self.0.send_modify(|state| state.arrivals += 1);
        self.until(|state| state.open).await;
    }

    /// Waits until someone has arrived.
    pub async fn reached(&self) {
        self.reached_by(1).await;
    }

    /// Waits until there have been `count` arrivals in all.
    pub async fn reached_by(&self, count: usize) {
        self.until(|state| state.arrivals >= count).await;
    }

    /// How many have arrived so far, whether or not they have passed.
    pub fn arrivals(&self) -> usize {
        self.0.borrow().arrivals
    }

    async fn until(&self, holds: impl FnMut(&State) -> bool) {
        // The channel cannot close while `self` holds its sender.
        let _ = self.0.subscribe().wait_for(holds).await;
    }
}
