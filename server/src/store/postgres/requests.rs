//! Requests that wait in the database for their tree's owner.

use std::time::Duration;

use super::{Member, NodeId, Token};
use crate::{
    protocol::{Error, ErrorCode, Result, parse_own},
    store::database::Row,
    tree::{Reply, Request, TreeKey},
};

pub(crate) struct Taken {
    pub(crate) id: String,
    pub(crate) sender: NodeId,
    /// An error if another version wrote it in a shape that this one does not know.
    pub(crate) request: Result<Request>,
}

pub(crate) enum Progress {
    Waiting,
    Answered(Result<Reply>),
    /// It has not been applied, and never will be.
    Withdrawn,
}

impl Member {
    /// No owner takes it after `patience`.
    pub(crate) async fn file(&self, id: &str, key: &TreeKey, request: &Request, patience: Duration) -> Result<()> {
        let sql = "INSERT INTO cluster_requests (id, scope, root_id, agent, sender, expires_at, body)
                   VALUES ($1, $2, $3, $4, $5, now() + $6, $7) ON CONFLICT DO NOTHING";
        let body = serde_json::to_string(request)?;
        let query = || self.db.query(sql).bind(id).bind(&*key.scope).bind(&*key.root).bind(&request.agent);
        self.db.patiently(|| query().bind(&*self.id).bind(patience).bind(&body)).await.map(drop)
    }

    /// A tree's unanswered requests, oldest first. They cannot be withdrawn while this lease lasts.
    pub(crate) async fn take(&self, key: &TreeKey, token: Token) -> Result<Vec<Taken>> {
        let sql = "
            WITH taken AS (
                UPDATE cluster_requests SET taken_by = $3
                WHERE scope = $1 AND root_id = $2 AND reply IS NULL AND (expires_at > now() OR taken_by = $3)
                    AND EXISTS (SELECT FROM cluster_leases WHERE token = $3)
                RETURNING id, sender, body, expires_at
            )
            SELECT id, sender, body FROM taken ORDER BY expires_at";
        let rows = self.db.once(self.db.query(sql).bind(&*key.scope).bind(&*key.root).bind(token)).await?;
        let unreadable =
            |cause| Error::new(ErrorCode::Unavailable, "A deploy is under way. Try again.").with_detail(cause);
        let taken = |row: Row| {
            Ok(Taken {
                id: row.text(0)?.into(),
                sender: row.text(1)?.into(),
                request: parse_own(row.text(2)?).map_err(unreadable),
            })
        };
        rows.into_iter().map(Row::Postgres).map(taken).collect()
    }

    /// With `withdraw`, takes the request back unless a live owner is applying it.
    pub(crate) async fn progress(&self, id: &str, withdraw: bool) -> Result<Progress> {
        let sql = "
            WITH withdrawn AS (
                DELETE FROM cluster_requests WHERE id = $1 AND $2 AND reply IS NULL
                    AND NOT EXISTS (SELECT FROM cluster_leases WHERE token = taken_by)
                RETURNING 1
            )
            SELECT COALESCE(reply, '') FROM cluster_requests WHERE id = $1 AND NOT EXISTS (SELECT FROM withdrawn)";
        Ok(match self.db.once(self.db.query(sql).bind(id).bind(withdraw)).await?.pop().map(Row::Postgres) {
            None => Progress::Withdrawn,
            Some(row) if row.text(0)?.is_empty() => Progress::Waiting,
            Some(row) => Progress::Answered(parse_own(row.text(0)?)?),
        })
    }
}
