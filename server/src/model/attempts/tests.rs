//! The policy, on a paused clock.

use futures_util::future::{BoxFuture, join_all};
use tokio::time::{Instant, sleep};

use super::*;
use crate::model::Model;
use crate::testing::{Gate, Reply, ScriptedModel};

const SECOND: Duration = Duration::from_secs(1);

/// Loops as the runtime does, and tells how long that took.
async fn ask(model: &ModelHandle, request: &Request) -> (Result<String, ModelError>, Duration) {
    let start = Instant::now();
    let mut attempts = Attempts::new(model);
    loop {
        let mut text = String::new();
        let Err(error) = attempts.attempt(request, &mut text).await else { return (Ok(text), start.elapsed()) };
        if let Err(error) = attempts.back_off(error).await {
            return (Err(error), start.elapsed());
        }
    }
}

fn failing(error: ModelError) -> ScriptedModel {
    ScriptedModel::new(move |_| Reply::fail(error.clone()))
}

fn rate_limit(seconds: u32) -> ModelError {
    ModelError { retry_after: Some(SECOND * seconds), ..ModelError::transient("slow down") }
}

#[tokio::test(start_paused = true)]
async fn transient_failures_are_retried_with_growing_jittered_waits() {
    let model = failing(ModelError::transient("overloaded"));
    let (handle, request) = (ModelHandle::new(model.clone()), Request::default());
    let outcomes = join_all((0..5).map(|_| ask(&handle, &request))).await;
    assert_eq!(model.requests().len(), 5 * 5);
    for (result, waited) in &outcomes {
        assert_eq!(result, &Err(ModelError::transient("overloaded")));
        assert!((SECOND * 7..SECOND * 16).contains(waited), "{waited:?}");
    }
    assert!(outcomes.iter().any(|(_, waited)| *waited != outcomes[0].1));
}

#[tokio::test(start_paused = true)]
async fn retry_after_is_honoured_within_the_cap() {
    for (asked, expected) in [(20, 20), (u32::MAX, 60)] {
        let model = ScriptedModel::replies([Reply::fail(rate_limit(asked)), Reply::text("Done")]);
        let (result, waited) = ask(&model.into(), &Request::default()).await;
        assert_eq!((result.unwrap().as_str(), waited.as_secs()), ("Done", expected));
    }
}

#[tokio::test(start_paused = true)]
async fn a_fallback_takes_over_when_retries_cannot_help() {
    for (error, tries) in [(ModelError::transient("down"), 3), (ModelError::fatal("bad key"), 1), (rate_limit(600), 1)]
    {
        let (first, second) = (failing(error), failing(ModelError::fatal("gone")));
        let third = ScriptedModel::replies([Reply::text("Third")]);
        let handle = ModelHandle::new(first.clone()).retries(2).fallback(second.clone()).fallback(third.clone());
        let mut request = Request::default();
        request.settings.extra.insert("reasoning_effort".into(), "low".into());

        assert_eq!(ask(&handle, &request).await.0.unwrap(), "Third");
        assert_eq!(first.requests(), vec![request; tries]);
        assert_eq!([second.requests(), third.requests()], [[Request::default()], [Request::default()]]);
    }
}

#[tokio::test(start_paused = true)]
async fn an_overflow_is_neither_retried_nor_passed_to_a_fallback() {
    let overflow = ModelError { kind: ModelErrorKind::ContextOverflow, ..ModelError::fatal("too long") };
    let model = failing(overflow.clone());
    let handle = ModelHandle::new(model.clone()).fallback(model.clone());
    assert_eq!(ask(&handle, &Request::default()).await.0, Err(overflow));
    assert_eq!(model.requests().len(), 1);
}

struct OnlyPings;

impl Model for OnlyPings {
    fn name(&self) -> &str {
        "pings"
    }

    fn stream<'a>(&'a self, _: &'a Request, sink: &'a mut dyn Sink) -> BoxFuture<'a, Result<Finish, ModelError>> {
        Box::pin(async move {
            loop {
                sleep(SECOND * 15).await;
                sink.heartbeat();
            }
        })
    }
}

#[tokio::test(start_paused = true)]
async fn silence_ends_an_attempt_sooner_than_pings_do() {
    let silent = ModelHandle::new(ScriptedModel::replies([Reply::empty().and_hang()]));
    for (handle, message, seconds) in [
        (silent, "the provider sent nothing for 3m", 180),
        (ModelHandle::new(OnlyPings), "the reply made no progress for 6m", 360),
    ] {
        let (result, waited) = ask(&handle.retries(0), &Request::default()).await;
        assert_eq!((result, waited.as_secs()), (Err(ModelError::transient(message)), seconds));
    }
}

#[tokio::test(start_paused = true)]
async fn a_slow_reply_that_keeps_advancing_has_no_deadline() {
    let model = ScriptedModel::replies([Reply::text("a b c d e f").paced(SECOND * 179)]);
    assert_eq!(ask(&model.into(), &Request::default()).await.0.unwrap(), "a b c d e f");
}

#[tokio::test(start_paused = true)]
async fn requests_over_the_cap_queue_without_timing_out() {
    let gate = Gate::new();
    let reply = Reply::text("Done").and_wait(&gate);
    let handle = ModelHandle::new(ScriptedModel::new(move |_| reply.clone())).max_in_flight(2).retries(0);
    let request = Request::default();
    let (outcomes, ()) = tokio::join!(join_all((0..5).map(|_| ask(&handle, &request))), async {
        sleep(SECOND * 3600).await;
        assert_eq!(gate.arrivals(), 2);
        gate.open();
    });
    assert!(outcomes.iter().all(|(result, _)| result.as_deref() == Ok("Done")));
}

#[tokio::test]
async fn a_call_cut_off_before_its_arguments_is_left_unfinished() {
    let reply = Reply::empty().and_raw_call("list", "").and_raw_call("delete", "").cut_off();
    let handle = ModelHandle::new(ScriptedModel::replies([reply]));
    let finish = Attempts::new(&handle).attempt(&Request::default(), &mut String::new()).await.unwrap();
    assert_eq!(Vec::from_iter(finish.calls.iter().map(|call| &call.arguments)), ["", "{"]);
}
