//! Sees a run's deliveries out, since its database ends with the command.

use std::time::Duration;

use crate::{
    Runtime,
    cli::{Failure, Outcome},
    protocol::{Delivery, DeliveryQuery, DeliveryStatus},
};

/// The first three are within a few seconds. Later ones are too far apart to wait for.
const ATTEMPTS: u32 = 3;
const POLL: Duration = Duration::from_millis(50);

/// Waits until each delivery has arrived or had its attempts, and fails if one has not arrived.
pub(super) async fn drain(runtime: &Runtime) -> Outcome {
    let list = async |status| {
        let query = DeliveryQuery { status: Some(status), ..DeliveryQuery::default() };
        runtime.deliveries().list(query).await.map(|page| page.items)
    };
    while list(DeliveryStatus::Pending).await?.iter().any(|delivery| delivery.failures < ATTEMPTS) {
        tokio::time::sleep(POLL).await;
    }
    let unsent = list(DeliveryStatus::Pending).await?.into_iter().chain(list(DeliveryStatus::Parked).await?);
    let lines = unsent.map(|Delivery { target, last_error, .. }| {
        format!("error: A result was not delivered to {target}: {}.", last_error.unwrap_or_default())
    });
    match lines.collect::<Vec<_>>().join("\n") {
        lines if lines.is_empty() => Ok(()),
        lines => Err(Failure(lines)),
    }
}
