//! `[admin]` and `[retention]`.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Builder, Key,
    auth::raw_claim,
    values::{Apply, Span},
};
use crate::{AdminGrant, App, Retention};

#[derive(Clone, Deserialize, JsonSchema)]
pub(super) struct AdminKeys {
    /// The claim that marks an admin, such as "role" or "realm_access.roles". With `[auth]` it is required.
    claim: Option<String>,
    /// What that claim must be, or hold if it is a list. Without it the claim must be `true`.
    value: Option<String>,
    /// Scopes that admins may reach besides their own.
    #[serde(default)]
    scopes: Vec<String>,
    /// Lets admins reach every tenant's scope.
    #[serde(default)]
    every_scope: bool,
    /// Lets admins read, but not answer, stop, retry, delete or erase.
    #[serde(default)]
    read_only: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
pub(super) struct RetentionKeys {
    /// Deletes a tree that has not changed for this long, such as "90d", unless it has unsettled work.
    threads: Option<Span>,
    /// Removes a deleted tree's audit record and usage this long after its deletion.
    audit: Option<Span>,
}

impl AdminKeys {
    fn grant(&self, claims: &Value) -> Option<AdminGrant> {
        let wanted = self.value.as_deref().map_or(Value::Bool(true), Value::from);
        let holds = |found: &Value| *found == wanted || found.as_array().is_some_and(|all| all.contains(&wanted));
        let is_admin = self.claim.as_ref().is_none_or(|name| raw_claim(claims, name).is_some_and(holds));
        let grant = if self.every_scope { AdminGrant::every_scope() } else { AdminGrant::scopes(self.scopes.clone()) };
        is_admin.then(|| grant.apply_if(self.read_only, AdminGrant::read_only))
    }
}

impl Builder<'_> {
    pub(super) fn administered(&mut self, app: App) -> App {
        let file = self.file;
        let RetentionKeys { threads, audit } = file.retention;
        for (name, span) in [("threads", threads), ("audit", audit)] {
            // "6m" is six minutes, and would delete nearly everything for someone who meant months.
            if span.is_some_and(|span| span.0.as_secs() < 3600) {
                self.report(&Key::new("retention").join(name), "This must be at least \"1h\". Write days as \"180d\".");
            }
        }
        let app = app.retention(Retention { threads: threads.map(Into::into), audit: audit.map(Into::into) });

        let Some(keys) = file.admin.clone() else { return app };
        match (&file.auth, &keys.claim) {
            (Some(_), None) => self.report(
                &Key::new("admin"),
                "Every user would be an admin. Add `claim` and `value`, such as \"role\" and \"admin\".",
            ),
            (None, Some(_)) => {
                self.report(&Key::new("admin").join("claim"), "There are no claims without [auth]. Remove it.")
            }
            _ => {}
        }
        app.admins(move |claims: Value| std::future::ready(Ok(keys.grant(&claims))))
    }
}
