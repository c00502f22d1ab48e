//! The routes under `/v1/admin`. Each takes `?scope=`, which must be one that the app granted.

use axum::{
    Json,
    body::Body as Stream,
    extract::FromRequestParts,
    http::{Method, header, request::Parts},
    response::{IntoResponse, NoContent, Response},
};
use futures_util::StreamExt;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Shared,
    extract::{Body, Path, Query},
    openapi::{Describe, Operation},
    table::Table,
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

pub(super) fn add_routes(table: Table) -> Table {
    table
        .get("/v1/admin", "Say what this admin may reach", session)
        .get("/v1/admin/scopes", "List scopes", scopes)
        .add(Method::DELETE, "/v1/admin/scopes/{scope}", "Erase a scope", erase)
        .get("/v1/admin/threads", "List threads", threads)
        .get("/v1/admin/threads/{thread}", "Read a thread's summary", thread)
        .add(Method::DELETE, "/v1/admin/threads/{thread}", "Stop and delete a tree", delete_tree)
        .get("/v1/admin/threads/{thread}/tree", "Read a tree", tree)
        .get("/v1/admin/threads/{thread}/messages", "Read a whole transcript", messages)
        .get("/v1/admin/threads/{thread}/events", "Read a tree's audit record", events)
        .get("/v1/admin/threads/{thread}/export", "Export a tree, one ExportLine to a line", export)
        .replying(200, Some("application/x-ndjson"))
        .post("/v1/admin/threads/{thread}/stop", "Stop a tree", stop)
        .get("/v1/admin/runs", "List runs", runs)
        .get("/v1/admin/usage", "Sum usage", usage)
        .get("/v1/admin/actions", "List waiting actions", actions)
        .post("/v1/admin/actions/{id}", "Answer an action", answer)
        .get("/v1/admin/deliveries", "List deliveries", deliveries)
        .post("/v1/admin/deliveries/{id}/retry", "Retry a delivery", retry_delivery)
}

#[derive(Deserialize, JsonSchema)]
struct Choice {
    /// The default is the admin's own.
    scope: Option<Scope>,
}

impl Describe for Granted {
    fn describe(operation: &mut Operation<'_>) {
        Client::describe(operation);
    }
}

impl Describe for Admin {
    fn describe(operation: &mut Operation<'_>) {
        Client::describe(operation);
        Query::<Choice>::describe(operation);
    }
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

async fn delete_tree(admin: Admin, Path(id): Path<ThreadId>) -> Result<NoContent> {
    admin.threads().delete(id).await.map(|()| NoContent)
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

async fn export(admin: Admin, Path(id): Path<ThreadId>) -> Result<Response> {
    let encode = |lines: Vec<Result<ExportLine>>| {
        let mut text = Vec::new();
        for line in lines {
            serde_json::to_writer(&mut text, &line.inspect_err(Error::log)?)?;
            text.push(b'\n');
        }
        Result::<_>::Ok(text)
    };
    let chunks = admin.threads().export(id).await?.ready_chunks(64).map(encode);
    Ok(([(header::CONTENT_TYPE, "application/x-ndjson")], Stream::from_stream(chunks)).into_response())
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
