//! Commits a tree's changes and reads them back.

mod admin;
mod body;
mod database;
mod deliveries;
mod family;
mod files;
mod lists;
#[cfg(feature = "postgres")]
pub(crate) mod postgres;
mod reads;
mod rows;
mod sql;
mod sqlite;
mod state;
mod writer;

use std::sync::Arc;

use tokio::sync::{mpsc, oneshot};

pub(crate) use self::{admin::Root, deliveries::Claim, lists::ThreadFilter, state::PAGE};
use self::{database::Database, rows::Rows, writer::Commit};
use crate::{
    protocol::{Error, ErrorCode, Result},
    tree::{Changes, TreeKey},
};

#[derive(Clone)]
pub(crate) struct Store {
    database: Arc<Database>,
    writer: mpsc::UnboundedSender<Commit>,
}

impl Store {
    /// Opens a database, creating and migrating it as needed.
    pub(crate) async fn open(url: &str) -> Result<Self> {
        Database::open(url).await.map(Self::new)
    }

    fn new(database: Database) -> Self {
        let database = Arc::new(database);
        let (writer, commits) = mpsc::unbounded_channel();
        tokio::spawn(writer::run(database.clone(), commits));
        Self { database, writer }
    }

    /// Opens a database that exists, without locking, migrating or ever writing it.
    pub(crate) async fn open_read_only(url: &str) -> Result<Self> {
        let database = Arc::new(Database::open_read_only(url).await?);
        Ok(Self { database, writer: mpsc::unbounded_channel().0 })
    }

    /// Resolves once the changes are synced to disk, together with whatever else the `trees` at work commit.
    pub(crate) async fn commit(&self, key: &TreeKey, changes: &Changes, trees: usize) -> Result<()> {
        let (done, outcome) = oneshot::channel();
        self.writer
            .send(Commit { rows: Rows::of(key, changes)?, trees, done })
            .map_err(|_| unavailable("the writer ended"))?;
        outcome.await.map_err(unavailable)?
    }

    /// Resolves once every earlier commit has ended, even one whose owner no longer waits for it.
    pub(crate) async fn flush(&self) -> Result<()> {
        self.commit(&TreeKey { scope: Default::default(), root: Default::default() }, &Changes::default(), 0).await
    }

    /// Closes the connections and lets another process open the database.
    pub(crate) async fn close(&self) {
        self.database.close().await;
    }
}

fn unavailable(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Unavailable, "The database is unavailable. Try again.").with_detail(cause)
}
