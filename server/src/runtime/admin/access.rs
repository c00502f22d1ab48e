//! What the app grants an identity that comes over the network.

use super::Admin;
use crate::{
    agent::AdminGrant,
    protocol::{AdminSession, Error, ErrorCode, Page, PageQuery, Result, Scope},
    runtime::{Client, guard::guard},
};

/// An identity that the app has made an admin.
pub(crate) struct Granted {
    client: Client,
    grant: AdminGrant,
}

impl Granted {
    pub(crate) async fn to(client: Client) -> Result<Self> {
        let Some(grant) = &client.node.registry.app.admins else {
            let mend = "Open it with `App::admins`, or with an [admin] table in subthread.toml";
            return Err(Error::new(ErrorCode::NotFound, format!("The admin API is closed. {mend}.")));
        };
        let grant = guard(grant((*client.identity).clone())).await?;
        Ok(Self { grant: grant.ok_or_else(|| Error::new(ErrorCode::Forbidden, "You are not an admin."))?, client })
    }

    pub(crate) fn session(self) -> AdminSession {
        let agents = self.client.node.registry.app.agents.iter().filter(|(_, takes_roots)| *takes_roots);
        AdminSession {
            user: self.client.user.to_string(),
            scope: self.client.scope().clone(),
            scopes: self.grant.scopes,
            every_scope: self.grant.every_scope,
            read_only: self.grant.read_only,
            agents: agents.map(|(agent, _)| agent.name.clone()).collect(),
        }
    }

    /// With no scope named, it is their own.
    pub(crate) fn admin(self, scope: Option<Scope>) -> Result<Admin> {
        let Self { client, grant } = self;
        let scope = scope.unwrap_or_else(|| client.scope().clone());
        if !(grant.every_scope || scope == *client.scope() || grant.scopes.contains(&scope)) {
            return Err(Error::new(ErrorCode::Forbidden, "You are not an admin of this scope."));
        }
        let mut admin = Admin::new(client).in_scope(scope)?;
        admin.client.take_if(|_| grant.read_only);
        Ok(admin)
    }

    /// Other tenants' names are only for an admin of them all.
    pub(crate) async fn scopes(self, page: PageQuery) -> Result<Page<Scope>> {
        if self.grant.every_scope {
            return self.admin(None)?.scopes(page).await;
        }
        let granted = self.grant.scopes.into_iter().chain([self.client.scope().clone()]);
        Ok(Page { items: std::collections::BTreeSet::from_iter(granted).into_iter().collect(), next_cursor: None })
    }
}
