//! The routes under `/v1/admin`. Each takes `?scope=`, which must be one that the app granted.

use axum::{
    Json, Router,
    body::Body as Stream,
    extract::FromRequestParts,
    http::{StatusCode, header, request::Parts},
    response::IntoResponse,
    routing::{delete, get, post},
};
use futures_util::StreamExt;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Shared,
    extract::{Body, Path, Query},
};
use crate::{
    protocol::{
        Action, ActionId, AdminMessage, AdminRun, AdminRunQuery, AdminSession, AdminThreadQuery, AdminTree, Answer,
        AuditEvent, Delivery, DeliveryQuery, Erased, Error, ExportLine, ListQuery, Page, PageQuery, Result, Scope,
        Stopped, ThreadId, ThreadSummary, UsageQuery, UsageReport,
    },
    runtime::{Admin, Client, Granted},
};

type Reply<T> = Result<Json<T>>;

pub(super) fn routes() -> Router<Shared> {
    Router::new()
        .route("/v1/admin", get(session))
        .route("/v1/admin/scopes", get(scopes))
        .route("/v1/admin/scopes/{scope}", delete(erase))
        .route("/v1/admin/threads", get(threads))
        .route("/v1/admin/threads/{thread}", get(thread).delete(delete_tree))
        .route("/v1/admin/threads/{thread}/tree", get(tree))
        .route("/v1/admin/threads/{thread}/messages", get(messages))
        .route("/v1/admin/threads/{thread}/events", get(events))
        .route("/v1/admin/threads/{thread}/export", get(export))
        .route("/v1/admin/threads/{thread}/stop", post(stop))
        .route("/v1/admin/runs", get(runs))
        .route("/v1/admin/usage", get(usage))
        .route("/v1/admin/actions", get(actions))
        .route("/v1/admin/actions/{id}", post(answer))
        .route("/v1/admin/deliveries", get(deliveries))
        .route("/v1/admin/deliveries/{id}/retry", post(retry_delivery))
}

impl FromRequestParts<Shared> for Granted {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self> {
        Self::to(Client::from_request_parts(parts, server).await?).await
    }
}

impl FromRequestParts<Shared> for Admin {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, server: &Shared) -> Result<Self> {
        #[derive(Deserialize)]
        struct Choice {
            scope: Option<Scope>,
        }
        let granted = Granted::from_request_parts(parts, server).await?;
        granted.admin(Query::<Choice>::from_request_parts(parts, server).await?.0.scope)
    }
}

async fn session(granted: Granted) -> Json<AdminSession> {
    Json(granted.session())
}

async fn scopes(granted: Granted, Query(page): Query<PageQuery>) -> Reply<Page<Scope>> {
    granted.scopes(page).await.map(Json)
}

async fn erase(granted: Granted, Path(scope): Path<Scope>) -> Reply<Erased> {
    let admin = granted.admin(Some(scope))?;
    // A large scope can outlast a proxy's patience, and must not be left half erased for that.
    tokio::spawn(async move { admin.erase().await }).await?.map(Json)
}

async fn threads(
    admin: Admin,
    Query(list): Query<ListQuery>,
    Query(query): Query<AdminThreadQuery>,
) -> Reply<Page<ThreadSummary>> {
    admin.threads().list(AdminThreadQuery { list, ..query }).await.map(Json)
}

async fn thread(admin: Admin, Path(id): Path<ThreadId>) -> Reply<ThreadSummary> {
    admin.threads().get(id).await.map(Json)
}

async fn delete_tree(admin: Admin, Path(id): Path<ThreadId>) -> Result<StatusCode> {
    admin.threads().delete(id).await.map(|()| StatusCode::NO_CONTENT)
}

async fn tree(admin: Admin, Path(id): Path<ThreadId>) -> Reply<AdminTree> {
    admin.threads().tree(id).await.map(Json)
}

async fn messages(admin: Admin, Path(id): Path<ThreadId>, Query(page): Query<PageQuery>) -> Reply<Page<AdminMessage>> {
    admin.threads().messages(id, page).await.map(Json)
}

async fn events(admin: Admin, Path(id): Path<ThreadId>, Query(page): Query<PageQuery>) -> Reply<Page<AuditEvent>> {
    admin.threads().events(id, page).await.map(Json)
}

async fn export(admin: Admin, Path(id): Path<ThreadId>) -> Result<impl IntoResponse> {
    let encode = |lines: Vec<Result<ExportLine>>| {
        let mut text = Vec::new();
        for line in lines {
            serde_json::to_writer(&mut text, &line.inspect_err(Error::log)?)?;
            text.push(b'\n');
        }
        Result::<_>::Ok(text)
    };
    let chunks = admin.threads().export(id).await?.ready_chunks(64).map(encode);
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Stream::from_stream(chunks)))
}

async fn stop(admin: Admin, Path(id): Path<ThreadId>) -> Reply<Stopped> {
    admin.threads().stop(id).await.map(Json)
}

async fn runs(admin: Admin, Query(query): Query<AdminRunQuery>) -> Reply<Page<AdminRun>> {
    admin.runs(query).await.map(Json)
}

async fn usage(admin: Admin, Query(query): Query<UsageQuery>) -> Reply<UsageReport> {
    admin.usage(query).await.map(Json)
}

async fn actions(admin: Admin, Query(page): Query<PageQuery>) -> Reply<Page<Action>> {
    admin.actions(page).await.map(Json)
}

async fn answer(admin: Admin, Path(id): Path<ActionId>, Body(answer): Body<Answer>) -> Reply<Value> {
    admin.answer(id, answer).await.map(|()| Json(json!({})))
}

async fn deliveries(admin: Admin, Query(query): Query<DeliveryQuery>) -> Reply<Page<Delivery>> {
    admin.deliveries(query).await.map(Json)
}

async fn retry_delivery(admin: Admin, Path(id): Path<String>) -> Reply<Delivery> {
    admin.retry_delivery(&id).await.map(Json)
}
