//! What a send does to a thread that is working.

use RunStatus::{Cancelled, Completed, Failed};

use super::*;

/// A thread whose first reply is held after `first`.
async fn busy(first: Reply) -> (TestRuntime, ThreadClient, ScriptedModel, Gate) {
    let gate = Gate::new();
    let model = script([held("One", &gate), first, say("Three")]);
    let (runtime, thread) = start(app(&[&agent("support", &model)])).await;
    gate.reached().await;
    (runtime, thread, model, gate)
}

#[tokio::test]
async fn queued_messages_are_visible_and_each_gets_a_run_in_order() {
    let (runtime, thread, _, gate) = busy(say("Two")).await;
    thread.send("B").await.unwrap();
    thread.send(when_busy("C", WhenBusy::Queue)).await.unwrap();
    let state = thread.state().await.unwrap();
    let queued: Vec<_> = state.messages.iter().filter(|message| message.queued).map(|it| it.text()).collect();
    assert_eq!(queued, ["B", "C"]);
    assert_eq!(statuses(&state), [RunStatus::Running, RunStatus::Queued, RunStatus::Queued]);

    gate.open();
    assert_eq!(texts(&at_rest(&runtime).await), ["Go", "One", "B", "Two", "C", "Three"]);
}

#[tokio::test]
async fn steer_joins_the_run_even_when_its_step_turns_out_to_be_the_last() {
    let (runtime, thread, model, gate) = busy(say("Two")).await;
    thread.send(when_busy("Also", WhenBusy::Steer)).await.unwrap();
    gate.open();
    assert_eq!(statuses(&at_rest(&runtime).await), [Completed]);
    assert_eq!(outline(&last_request(&model)), ["Go", ">One", "Also"]);
}

#[tokio::test]
async fn interrupt_keeps_the_partial_text_and_unread_messages_and_goes_ahead_of_the_queue() {
    let (runtime, thread, _, _gate) = busy(say("Two")).await;
    thread.send("Queued").await.unwrap();
    thread.send(when_busy("Unread", WhenBusy::Steer)).await.unwrap();
    thread.send(when_busy("Now", WhenBusy::Interrupt)).await.unwrap();
    let state = at_rest(&runtime).await;
    assert_eq!(texts(&state), ["Go", "One", "Unread", "Now", "Two", "Queued", "Three"]);
    assert_eq!(statuses(&state), [Cancelled, Completed, Completed]);
}

#[tokio::test]
async fn reject_stores_nothing_and_succeeds_once_the_thread_is_idle() {
    let (runtime, thread, _, gate) = busy(say("Two")).await;
    assert_eq!(code(thread.send(when_busy("B", WhenBusy::Reject)).await), ErrorCode::ThreadBusy);
    gate.open();
    idle_after(&thread, 1).await;
    thread.send(when_busy("C", WhenBusy::Reject)).await.unwrap();
    assert_eq!(texts(&at_rest(&runtime).await), ["Go", "One", "C", "Two"]);
}

#[tokio::test]
async fn a_full_queue_refuses_by_name() {
    let (_runtime, thread, _, _gate) = busy(say("Two")).await;
    for _ in 0..100 {
        thread.send("More").await.unwrap();
    }
    assert_eq!(code(thread.send("Too many").await), ErrorCode::LimitReached);
    assert_eq!(thread.stop(Stop::default()).await.unwrap().cancelled.len(), 101);
}

#[tokio::test]
async fn a_message_that_a_failed_run_never_read_gets_a_run_of_its_own() {
    let gate = Gate::new();
    let model = script([Reply::empty().and_wait(&gate).and_fail(model::ModelError::fatal("no")), say("Two")]);
    let (runtime, thread) = start(app(&[&agent("support", &model)])).await;
    gate.reached().await;
    thread.send(when_busy("Also", WhenBusy::Steer)).await.unwrap();
    gate.open();
    assert_eq!(statuses(&at_rest(&runtime).await), [Failed, Completed]);
    assert_eq!(outline(&last_request(&model)), ["Go", "Also"]);
}

#[tokio::test]
async fn a_reminder_dies_with_its_run_and_so_cannot_escape_the_step_limit() {
    let model = ScriptedModel::always(say("Done?"));
    let root = agent("support", &model)
        .before_finish(async |_| Ok(FinishDecision::Remind("Not yet.".into())))
        .limits(Limits::new().steps(3));
    let (runtime, _) = start(app(&[&root])).await;
    assert_eq!((statuses(&at_rest(&runtime).await), model.requests().len()), (vec![Failed], 3));
}
