//! What an admin may do with the outbox.

use std::sync::Arc;

use super::{Node, Runtime, courier::audit_event};
use crate::protocol::{AuditKind, Delivery, DeliveryQuery, DeliveryStatus, Error, ErrorCode, Page, Result, Scope};

/// The outbox of every scope. It is for trusted server code.
#[derive(Clone)]
pub struct Deliveries {
    pub(crate) node: Arc<Node>,
}

impl Runtime {
    /// The outbox of every scope.
    pub fn deliveries(&self) -> Deliveries {
        Deliveries { node: self.node.clone() }
    }
}

impl Deliveries {
    /// Newest first, 50 to a page.
    pub async fn list(&self, query: DeliveryQuery) -> Result<Page<Delivery>> {
        self.node.store.list_deliveries(&query).await
    }

    /// Gives a parked delivery a new round of attempts, under the same id. Any other is returned as it stands.
    ///
    /// `user` is whom the audit record names.
    pub async fn retry(&self, scope: &Scope, id: &str, user: Option<String>) -> Result<Delivery> {
        let missing = || Error::new(ErrorCode::NotFound, "There is no such delivery.");
        let delivery = self.node.store.delivery(scope, id).await?.ok_or_else(missing)?;
        if delivery.status != DeliveryStatus::Parked {
            return Ok(delivery);
        }
        let now = self.node.clock.now();
        let delivery = Delivery { status: DeliveryStatus::Pending, failures: 0, due_at: Some(now), ..delivery };
        let kind = AuditKind::DeliveryRetried { delivery_id: id.to_owned(), target: delivery.target.to_string() };
        self.node.store.unpark_delivery(&delivery, &audit_event(&delivery, now, user, kind)).await?;
        self.node.outbox_changed.notify_one();
        Ok(delivery)
    }
}
