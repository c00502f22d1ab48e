//! Drives trees: commits their changes, runs their effects, recovers them and feeds their watchers.

mod admin;
mod client;
mod clock;
#[cfg(feature = "postgres")]
mod cluster;
mod courier;
mod deliveries;
mod feed;
mod files;
mod guard;
mod live_threads;
mod node;
mod owner;
mod tasks;
mod trees;
mod work;

use std::sync::Arc;

use serde::Serialize;

pub(crate) use admin::Granted;
pub use admin::{Admin, AdminThreads};
pub(crate) use client::Watches;
pub use client::{AgentClient, Client, RunHandle, ThreadClient, Watch};
pub(crate) use clock::Clock;
pub use deliveries::Deliveries;
pub(crate) use node::Node;

use crate::{
    agent::{App, Registry},
    protocol::Result,
    store::Store,
};

/// An app, running on a database. Clones are the same runtime.
#[derive(Clone)]
pub struct Runtime {
    pub(crate) node: Arc<Node>,
}

impl Runtime {
    /// Checks the app, opens a database such as `sqlite://agents.db`, and resumes whatever was unsettled in it.
    pub async fn open(app: App, database: &str) -> Result<Self> {
        let registry = Registry::build(app)?;
        Self::start(registry, Store::open(database).await?, Clock::System).await
    }

    /// Like [`Runtime::open`], on a pool that the app already has. A shutdown leaves the pool open.
    #[cfg(feature = "postgres")]
    pub async fn open_on_pool(app: App, pool: sqlx::PgPool, options: crate::PostgresOptions) -> Result<Self> {
        let registry = Registry::build(app)?;
        Self::start(registry, Store::on_pool(pool, options).await?, Clock::System).await
    }

    pub(crate) async fn start(registry: Registry, store: Store, clock: Clock) -> Result<Self> {
        let node = Arc::new(Node::new(registry, store, clock));
        node.resume().await?;
        admin::keep_retention(&node);
        node.start_courier();
        Ok(Self { node })
    }

    /// Acts as an identity, under the same rules as a client over HTTP. An app without identities passes `()`.
    pub fn client(&self, identity: impl Serialize) -> Result<Client> {
        Client::new(self.node.clone(), serde_json::to_value(identity)?)
    }

    /// Reads and manages everything in an identity's scope. It is for trusted server code.
    pub fn admin(&self, identity: impl Serialize) -> Result<Admin> {
        self.client(identity).map(Admin::new)
    }

    /// Starts nothing new, gives running tools 25 seconds, and closes the database. The rest resumes on the next open.
    pub async fn shutdown(&self) {
        self.node.close().await;
    }

    /// Drops all work at once, as a crash would, and closes the database.
    pub async fn halt(&self) {
        self.node.halted.cancel();
        self.node.close().await;
    }
}
