//! Who may be an admin, and how long records are kept.

use std::time::Duration;

use serde::de::DeserializeOwned;

use super::{App, app::read_identity, callback};
use crate::protocol::{Result, Scope};

/// What an admin may reach over HTTP. It always holds their own scope.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct AdminGrant {
    pub(crate) scopes: Vec<Scope>,
    pub(crate) every_scope: bool,
    pub(crate) read_only: bool,
}

impl AdminGrant {
    /// The identity's own scope.
    pub fn own_scope() -> Self {
        Self::default()
    }

    /// These scopes too.
    pub fn scopes(scopes: impl IntoIterator<Item = impl Into<Scope>>) -> Self {
        Self { scopes: scopes.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// Every tenant's scope.
    pub fn every_scope() -> Self {
        Self { every_scope: true, ..Self::default() }
    }

    /// Lets them read, but not answer, stop, retry, delete or erase.
    pub fn read_only(self) -> Self {
        Self { read_only: true, ..self }
    }
}

/// How long records are kept. What is not set is kept for ever.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Retention {
    /// Deletes a tree that has not changed for this long, unless it has unsettled work.
    pub threads: Option<Duration>,
    /// Removes a deleted tree's audit record and usage this long after its deletion.
    pub audit: Option<Duration>,
}

impl App {
    /// Opens `/v1/admin` to each identity for which this returns a grant. Without it those routes are closed.
    pub fn admins<T, Fut>(mut self, grant: impl Fn(T) -> Fut + Send + Sync + 'static) -> Self
    where
        T: DeserializeOwned + 'static,
        Fut: Future<Output = Result<Option<AdminGrant>>> + Send,
    {
        self.admins = Some(callback(|identity| read_identity(&identity), grant));
        self
    }

    /// Deletes old records, at the start and then every hour. By default nothing is ever deleted.
    pub fn retention(mut self, retention: Retention) -> Self {
        self.retention = retention;
        self
    }
}
