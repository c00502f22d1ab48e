//! The outbox. A row is claimed by moving its due time, so any node may work on it and a dead node's claims lapse.

use super::{Store, body::pack, lists::PageSize, rows::word, sql::Sql};
use crate::protocol::{AuditEvent, Delivery, DeliveryQuery, Millis, Page, Result, Scope};

/// With the time as `$1`.
const IS_DUE: &str = " status = 'pending' AND due_at <= $1 AND NOT EXISTS (
    SELECT 1 FROM deliveries AS other WHERE other.lane = deliveries.lane AND other.held_until > $1)";

/// A node's hold on a row, while it makes an attempt.
pub(crate) struct Claim {
    token: String,
    scope: Scope,
    id: String,
    /// Nothing else may go to its chat meanwhile.
    exclusive: bool,
}

impl Claim {
    pub(crate) fn new(delivery: &Delivery, exclusive: bool) -> Self {
        let token = uuid::Uuid::new_v4().to_string();
        Self { token, scope: delivery.scope.clone(), id: delivery.delivery_id.clone(), exclusive }
    }

    fn row(&self, sql: Sql) -> Sql {
        sql.push_if(" scope = ?", Some(&*self.scope)).push_if(" AND id = ?", Some(&*self.id))
    }

    fn row_if_held(&self, sql: Sql) -> Sql {
        self.row(sql.push(" WHERE")).push_if(" AND claim = ?", Some(&*self.token))
    }

    fn held_until(&self, until: Millis) -> Millis {
        if self.exclusive { until } else { 0 }
    }
}

impl Store {
    /// The row that has been due longest.
    pub(crate) async fn due_delivery(&self, now: Millis) -> Result<Option<Delivery>> {
        let sql = Sql::new("SELECT body FROM deliveries WHERE").bind(now).push(IS_DUE);
        Ok(self.database.records(sql.push(" ORDER BY due_at, id LIMIT 1")).await?.pop())
    }

    /// When a row may next come due, or else `latest`.
    pub(crate) async fn next_delivery_time(&self, now: Millis, latest: Millis) -> Result<Millis> {
        let sql = Sql::new(
            "SELECT COALESCE((SELECT MIN(due_at) FROM deliveries WHERE status = 'pending' AND due_at > $1), $2)
             UNION ALL SELECT COALESCE((SELECT MIN(held_until) FROM deliveries WHERE held_until > $1), $2)",
        );
        let rows = self.database.fetch(sql.bind(now).bind(latest)).await?;
        rows.iter().try_fold(latest, |soonest, row| Ok(soonest.min(row.int(0)?)))
    }

    /// The row as it now stands, unless another node claimed it first.
    pub(crate) async fn claim_delivery(&self, claim: &Claim, now: Millis, until: Millis) -> Result<Option<Delivery>> {
        let update = Sql::new("UPDATE deliveries SET due_at = $2, held_until = $3, claim = $4 WHERE");
        let update = update.bind(now).bind(until).bind(claim.held_until(until)).bind(&*claim.token);
        self.database.transact(&[claim.row(update.push(IS_DUE).push(" AND"))]).await?;
        Ok(self.database.records(claim.row_if_held(Sql::new("SELECT body FROM deliveries"))).await?.pop())
    }

    pub(crate) async fn renew_claim(&self, claim: &Claim, until: Millis) -> Result<()> {
        let sql = Sql::new("UPDATE deliveries SET due_at = $1, held_until = $2");
        self.database.transact(&[claim.row_if_held(sql.bind(until).bind(claim.held_until(until)))]).await
    }

    /// Stores what came of an attempt. Nothing more goes to its chat before `held_until`.
    pub(crate) async fn release_claim(
        &self,
        claim: &Claim,
        delivery: &Delivery,
        held_until: Millis,
        event: Option<&AuditEvent>,
    ) -> Result<()> {
        let update = claim.row_if_held(rewrite(delivery)?.push_if(", held_until = ?", Some(held_until)));
        let mut statements = vec![update];
        statements.extend(event.map(|event| record(delivery, event)).transpose()?);
        self.database.transact(&statements).await
    }

    /// Replaces a parked row.
    pub(crate) async fn unpark_delivery(&self, delivery: &Delivery, event: &AuditEvent) -> Result<()> {
        let update = rewrite(delivery)?
            .push_if(" WHERE status = 'parked' AND scope = ?", Some(&*delivery.scope))
            .push_if(" AND id = ?", Some(&*delivery.delivery_id));
        self.database.transact(&[update, record(delivery, event)?]).await
    }

    /// Cuts short every backoff that would end later.
    pub(crate) async fn hasten_deliveries(&self, latest: Millis) -> Result<()> {
        let sql = Sql::new("UPDATE deliveries SET due_at = $1 WHERE status = 'pending' AND due_at > $1");
        self.database.transact(&[sql.bind(latest)]).await
    }

    pub(crate) async fn delivery(&self, scope: &Scope, id: &str) -> Result<Option<Delivery>> {
        let sql = Sql::new("SELECT body FROM deliveries WHERE scope = $1 AND id = $2");
        Ok(self.database.records(sql.bind(&**scope).bind(id)).await?.pop())
    }

    /// Newest first.
    pub(crate) async fn list_deliveries(&self, query: &DeliveryQuery) -> Result<Page<Delivery>> {
        let size = PageSize::new(None)?;
        let sql = Sql::new("SELECT body FROM deliveries WHERE 1 = 1")
            .push_if(" AND scope = ?", query.scope.as_deref())
            .push_if(" AND root_id = ?", query.root_thread_id.as_deref())
            .push_if(" AND status = ?", query.status.as_ref().map(word).transpose()?)
            .push_if(" AND id < ?", query.cursor.as_deref())
            .push_if(" ORDER BY id DESC LIMIT ?", Some(size.rows()));
        Ok(size.page(self.database.records(sql).await?, |last: &Delivery| last.delivery_id.clone()))
    }
}

fn rewrite(delivery: &Delivery) -> Result<Sql> {
    let sql = Sql::new("UPDATE deliveries SET claim = NULL, status = $1, due_at = $2, body = $3");
    Ok(sql.bind(word(&delivery.status)?).bind(delivery.due_at.unwrap_or(0)).bind(pack(delivery)?))
}

/// An attempt that ends after its tree was deleted or erased leaves nothing behind.
fn record(delivery: &Delivery, event: &AuditEvent) -> Result<Sql> {
    let sql = Sql::new(
        "INSERT INTO audit (scope, root_id, body) SELECT scope, root_id, $3 FROM deliveries WHERE scope = $1 AND id = $2",
    );
    Ok(sql.bind(&*delivery.scope).bind(&*delivery.delivery_id).bind(pack(event)?))
}
