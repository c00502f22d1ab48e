use std::panic::AssertUnwindSafe;

use futures_util::{FutureExt, TryFutureExt};

use crate::protocol::{Error, ErrorCode, Result};

/// Turns a panic into a private error, so that it fails only this work.
///
/// It is not an `async fn`, whose future would hold `work` twice.
pub(super) fn guard<T>(work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    AssertUnwindSafe(work).catch_unwind().unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Err(Error::private(format!("panicked: {}", text.unwrap_or("no message"))))
    })
}

/// Guards a tool, hook or command. Its private errors are logged, and read as its own failure and not the server's.
pub(super) fn guard_app_code<T>(name: &str, work: impl Future<Output = Result<T>>) -> impl Future<Output = Result<T>> {
    guard(work).map_err(move |error| match error {
        Error { code: ErrorCode::Internal, detail: Some(detail), .. } => {
            tracing::warn!(name, ?detail, "the app's code failed");
            Error::public(format!("{name} failed.")).with_detail(detail)
        }
        error => error,
    })
}
