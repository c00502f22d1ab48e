//! A webhook's receiver: it checks each signature, drops repeats, and prints the report.

use std::{collections::HashSet, sync::Arc};

use axum::{
    http::{HeaderMap, StatusCode},
    routing::{MethodRouter, post},
};
use serde_json::Value;
use standardwebhooks::{Webhook, WebhookError};
use tokio::sync::Mutex;

pub(crate) fn route(secret: &str) -> Result<MethodRouter, WebhookError> {
    let (webhook, seen) = (Arc::new(Webhook::new(secret)?), Arc::new(Mutex::new(HashSet::new())));
    Ok(post(|headers: HeaderMap, body: String| async move {
        if webhook.verify(body.as_bytes(), &headers).is_err() {
            return StatusCode::UNAUTHORIZED;
        }
        // Delivery is at least once. A real receiver keeps these ids in its database.
        if seen.lock().await.insert(headers["webhook-id"].clone()) {
            let event: Value = serde_json::from_str(&body).unwrap_or_default();
            println!("The inbox got a report: {:?}", event["data"]["text"].as_str().unwrap_or_default());
        }
        StatusCode::NO_CONTENT
    }))
}
