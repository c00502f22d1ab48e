//! Serves a thread's files, so that none can run as a page of this origin.

use axum::{
    http::header,
    response::{IntoResponse, Response},
};

use super::{extract::Path, routes::Id};
use crate::{model::media::MEDIA_TYPES, protocol::Result, runtime::ThreadClient};

pub(super) async fn get(thread: ThreadClient, Path(Id { id }): Path<Id>) -> Result<Response> {
    let file = thread.file(&id).await?;
    // Only these were checked against their bytes. HTML, SVG and scripts go out under no type that a browser acts on.
    let known = MEDIA_TYPES.into_iter().find(|known| *known == file.media_type);
    let is_image = known.is_some_and(|known| known.starts_with("image/"));
    let headers = [
        (header::CONTENT_TYPE, known.unwrap_or("application/octet-stream")),
        (header::CONTENT_DISPOSITION, if is_image { "inline" } else { "attachment" }),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox"),
        // The next user of this browser may be another tenant.
        (header::CACHE_CONTROL, "no-store"),
    ];
    Ok((headers, file.bytes).into_response())
}
