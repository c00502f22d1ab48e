//! Works through the outbox: claims each row that is due, makes one attempt, and stores what came of it.

use std::{sync::Arc, time::Duration};

use tokio::sync::Semaphore;

use super::{Node, guard::guard};
use crate::{
    agent::{Channel, ChannelError},
    protocol::{AuditEvent, AuditKind, Delivery, DeliveryStatus, Millis, Result},
    store::Claim,
};

/// The seconds after each failure. One more failure parks the delivery, about a day after its first attempt.
const BACKOFF: [Millis; 11] = [1, 3, 8, 20, 60, 300, 900, 3600, 3 * 3600, 8 * 3600, 12 * 3600];
/// How long a claim outlives its node.
const CLAIM: Millis = 6_000;
const RENEWAL: Millis = CLAIM / 3;
/// How soon a row is found that another node stored and then left.
const POLL: Millis = 3_000;
const ATTEMPT: Millis = 20_000;
const MAX_PAUSE: Duration = Duration::from_secs(24 * 3600);
const MAX_IN_FLIGHT: usize = 32;
const MAX_REASON_BYTES: usize = 500;

impl Node {
    pub(super) fn start_courier(self: &Arc<Self>) {
        if !self.registry.app.channels.is_empty() {
            tokio::spawn(self.closing.clone().run_until_cancelled_owned(self.clone().deliver_all()));
        }
    }

    async fn deliver_all(self: Arc<Self>) {
        // A restart often comes with the mended secret or address.
        self.store.hasten_deliveries(self.clock.now() + CLAIM).await.unwrap_or_else(|error| error.log());
        let slots = Arc::new(Semaphore::new(MAX_IN_FLIGHT));
        loop {
            let next = self.start_due(&slots).await.unwrap_or_else(|error| {
                error.log();
                self.clock.now() + POLL
            });
            tokio::select! {
                () = self.outbox_changed.notified() => {}
                () = self.clock.sleep_until(next) => {}
            }
        }
    }

    /// Returns when to look again.
    async fn start_due(self: &Arc<Self>, slots: &Arc<Semaphore>) -> Result<Millis> {
        loop {
            let slot = slots.clone().acquire_owned().await?;
            let now = self.clock.now();
            let Some(due) = self.store.due_delivery(now).await? else {
                return self.store.next_delivery_time(now, now + POLL).await;
            };
            let pace = self.channel_of(&due).map_or(Duration::ZERO, |channel| channel.pace(&due.target));
            let claim = Claim::new(&due, !pace.is_zero());
            let Some(delivery) = self.store.claim_delivery(&claim, now, now + CLAIM).await? else { continue };
            let node = self.clone();
            self.owners.spawn(self.halted.clone().run_until_cancelled_owned(async move {
                node.attempt_delivery(&claim, delivery, pace).await.unwrap_or_else(|error| error.log());
                drop(slot);
                node.outbox_changed.notify_one();
            }));
        }
    }

    /// Another node may still have a channel that this one lacks.
    fn channel_of(&self, delivery: &Delivery) -> Result<&Arc<dyn Channel>, ChannelError> {
        let name = &delivery.target.channel;
        let channel = self.registry.app.channels.get(name);
        channel.ok_or_else(|| ChannelError::Transient(format!("the app has no channel named \"{name}\"")))
    }

    async fn attempt_delivery(&self, claim: &Claim, mut delivery: Delivery, pace: Duration) -> Result<()> {
        let sent = tokio::select! {
            sent = guard(async { Ok(self.send_piece(&delivery).await) }) => {
                sent.unwrap_or_else(|panic| Err(ChannelError::Transient(panic.to_string())))
            }
            () = self.keep_claim(claim) => Err(ChannelError::Transient(format!("no answer in {} s", ATTEMPT / 1000))),
        };
        let now = self.clock.now();
        let pause = if let Err(ChannelError::Throttled(pause)) = sent { pause.max(pace) } else { pace };
        let held_until = if pause.is_zero() { 0 } else { now + pause.min(MAX_PAUSE).as_millis() as Millis };
        let event = note_attempt(&mut delivery, sent, now).map(|kind| audit_event(&delivery, now, None, kind));
        self.store.release_claim(claim, &delivery, held_until, event.as_ref()).await
    }

    /// Returns whether that was the last piece.
    async fn send_piece(&self, delivery: &Delivery) -> Result<bool, ChannelError> {
        let channel = self.channel_of(delivery)?;
        let pieces = channel.split(&delivery.message.text);
        if let Some(piece) = pieces.get(delivery.pieces_sent) {
            channel.send(delivery, piece).await?;
        }
        Ok(delivery.pieces_sent + 1 >= pieces.len())
    }

    /// Returns when the attempt has had its time.
    async fn keep_claim(&self, claim: &Claim) {
        let end = self.clock.now() + ATTEMPT;
        while self.clock.now() < end {
            self.clock.sleep_until(self.clock.now() + RENEWAL).await;
            self.store.renew_claim(claim, self.clock.now() + CLAIM).await.unwrap_or_else(|error| error.log());
        }
    }
}

/// Moves a delivery on, and returns what the audit record should say of it.
fn note_attempt(delivery: &mut Delivery, sent: Result<bool, ChannelError>, now: Millis) -> Option<AuditKind> {
    let (delivery_id, target) = (delivery.delivery_id.clone(), delivery.target.to_string());
    let backoff = BACKOFF.get(delivery.failures as usize).map(|seconds| now + seconds * 1000);
    let (mut error, due_at) = match sent {
        Ok(is_whole) => {
            delivery.pieces_sent += 1;
            // The next piece goes ahead of every later delivery to its chat.
            delivery.due_at = (!is_whole).then_some(delivery.created_at);
            delivery.status = if is_whole { DeliveryStatus::Delivered } else { DeliveryStatus::Pending };
            return is_whole.then_some(AuditKind::Delivered { delivery_id, target });
        }
        Err(ChannelError::Transient(reason)) => (reason, backoff),
        Err(ChannelError::Throttled(pause)) => (format!("the service asked for a pause of {pause:?}"), backoff),
        Err(ChannelError::Refused(reason)) => (reason, None),
    };
    error.truncate(error.floor_char_boundary(MAX_REASON_BYTES));
    let parked = due_at.is_none();
    tracing::warn!(delivery_id, ?target, ?error, parked, "a delivery failed");
    delivery.failures += 1;
    delivery.status = if parked { DeliveryStatus::Parked } else { DeliveryStatus::Pending };
    (delivery.due_at, delivery.last_error) = (due_at, Some(error.clone()));
    Some(AuditKind::DeliveryFailed { delivery_id, target, error, parked })
}

pub(super) fn audit_event(delivery: &Delivery, at: Millis, user: Option<String>, kind: AuditKind) -> AuditEvent {
    let message = &delivery.message;
    AuditEvent { at, thread_id: message.thread_id.clone(), run_id: Some(message.run_id.clone()), user, kind }
}
