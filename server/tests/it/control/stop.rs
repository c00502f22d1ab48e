//! Stop, its reach, and regeneration.

use RunStatus::{Cancelled, Completed};

use super::*;

fn stalled(name: &str, gate: &Gate) -> Agent {
    agent(name, &ScriptedModel::always(held("Half ", gate).and_text("done")))
}

fn card_statuses(state: &ThreadState) -> Vec<DelegationStatus> {
    cards(state).iter().map(|card| card.status).collect()
}

#[tokio::test]
async fn stop_keeps_partial_text_and_cancels_queued_runs() {
    let gate = Gate::new();
    let model = script([held("Half ", &gate), say("Again.")]);
    let (runtime, thread) = start(app(&[&agent("support", &model)])).await;
    gate.reached().await;
    thread.send("Queued").await.unwrap();

    assert_eq!(thread.stop(Stop::default()).await.unwrap().cancelled.len(), 2);
    let state = at_rest(&runtime).await;
    assert_eq!(texts(&state), ["Go", "Half ", "Queued"]);
    assert_eq!(statuses(&state), [Cancelled, Cancelled]);
    assert!(state.messages.iter().all(|message| !message.queued && !message.streaming));
    assert_eq!(thread.stop(Stop::default()).await.unwrap().cancelled, []);

    thread.send("More").await.unwrap().wait().await.unwrap();
    assert_eq!(outline(&last_request(&model)), ["Go", ">Half ", "More"]);
}

#[tokio::test]
async fn a_stop_before_any_text_or_during_a_tool_leaves_a_valid_request() {
    let (thinking, working) = (Gate::new(), Gate::new());
    let model = script([Reply::empty().and_reasoning("Hmm").and_wait(&thinking), call("work"), say("Done.")]);
    let root = agent("support", &model).tool("work", StubTool::returning(1).behind(&working).tool());
    let (_runtime, thread) = start(app(&[&root])).await;
    for (gate, next) in [(thinking, "Second"), (working, "Third")] {
        gate.reached().await;
        thread.stop(Stop::default()).await.unwrap();
        thread.send(next).await.unwrap();
    }
    assert_eq!(endings(&idle_after(&thread, 3).await), ["cancelled"]);
    assert_eq!(outline(&last_request(&model)), ["Go", "Second", ">[work]", "Third"]);
    assert!(results(&model)[0].contains("cancelled"));
}

#[tokio::test]
async fn a_tool_gets_the_signal() {
    let (begun, signalled) = (Gate::new(), Gate::new());
    let gates = (begun.clone(), signalled.clone());
    let work = define_tool("Works.", move |(): (), ctx: ToolContext| {
        let ((begun, signalled), signal) = (gates.clone(), ctx.signal().clone());
        tokio::spawn(async move {
            signal.cancelled().await;
            signalled.pass().await;
        });
        async move {
            begun.pass().await;
            Ok(())
        }
    });
    let (_runtime, thread) = start(app(&[&agent("support", &script([call("work")])).tool("work", work)])).await;
    begun.reached().await;
    assert_eq!(signalled.arrivals(), 0);
    thread.stop(Stop::default()).await.unwrap();
    signalled.reached().await;
}

#[tokio::test]
async fn a_stop_while_a_child_is_starting_a_grandchild_runs_no_grandchild() {
    let (mapping, returned, grandchild_model) = (Gate::new(), Gate::new(), script([]));
    returned.open();
    let gates = (mapping.clone(), returned.clone());
    // The mapper returns as soon as it is signalled, so its start races the stop.
    let entry = specialist(&agent("grandchild", &grandchild_model), "Helps.").task(move |call: SubagentCall| {
        let (mapping, returned) = gates.clone();
        async move {
            call.signal.run_until_cancelled(mapping.pass()).await;
            returned.pass().await;
            Ok(call.task)
        }
    });
    let child = agent("child", &script([delegate_to("grandchild", "Dig")]))
        .tool("subagent", define_subagent_tool("child.v1").agent("grandchild", entry));
    let root = parent("support", &script([delegate_to("child", "Lead")]), &[&child]);
    let (runtime, thread) = start(app(&[&root, &child])).await;
    mapping.reached().await;

    assert_eq!(thread.stop(Stop::default()).await.unwrap().cancelled.len(), 2);
    returned.reached().await;
    assert_eq!(card_statuses(&at_rest(&runtime).await), [DelegationStatus::Cancelled]);
    assert_eq!(cards(&child_of(&runtime, &thread, 0).await.state().await.unwrap()), []);
    assert_eq!(grandchild_model.requests(), []);
}

#[tokio::test]
async fn stopping_an_idle_parent_cancels_only_its_tied_children_whose_notices_start_nothing() {
    let gate = Gate::new();
    let tool = define_subagent_tool("support.v1")
        .agent("tied", specialist(&stalled("tied", &gate), "Ends.").background(Background::new().cancel_with_parent()))
        .agent("free", specialist(&stalled("free", &gate), "Goes on.").allow_background());
    let model =
        script([background("tied", "Work").and_call("subagent", task("free", true)), say("Started."), say("Woken.")]);
    let (runtime, thread) = start(app(&[&agent("support", &model).tool("subagent", tool)])).await;
    idle_after(&thread, 1).await;

    assert_eq!(thread.stop(Stop::default()).await.unwrap().cancelled.len(), 1);
    let state = until(&thread, |state| cards(state)[0].status == DelegationStatus::Cancelled).await;
    assert_eq!((statuses(&state), cards(&state)[1].status), (vec![Completed], DelegationStatus::Running));

    gate.open();
    assert_eq!(statuses(&at_rest(&runtime).await), [Completed, Completed]);
    assert_eq!(outline(&last_request(&model)), ["Go", ">[subagent][subagent]", ">Started.", "notice", "notice"]);
}

#[tokio::test]
async fn a_tree_stop_cancels_every_background_descendant_and_wakes_nobody() {
    let gate = Gate::new();
    let lead = parent("lead", &script([background("digger", "Dig"), say("Waiting.")]), &[&stalled("digger", &gate)]);
    let model = script([background("lead", "Lead"), say("Started.")]);
    let (runtime, thread) = start(app(&[&parent("support", &model, &[&lead]), &lead])).await;
    gate.reached().await;
    idle_after(&thread, 1).await;

    assert_eq!(thread.stop(Stop { tree: Some(true), run_id: None }).await.unwrap().cancelled.len(), 2);
    assert_eq!(statuses(&at_rest(&runtime).await), [Completed]);
    let lead = child_of(&runtime, &thread, 0).await.state().await.unwrap();
    assert_eq!((statuses(&lead), card_statuses(&lead)), (vec![Cancelled], vec![DelegationStatus::Cancelled]));
}

#[tokio::test]
async fn stopping_one_child_by_its_run_fails_only_its_call() {
    let gate = Gate::new();
    let model =
        script([delegate_to("slow", "A").and_call("subagent", task("slow", false)), say("Done."), say("Other.")]);
    let (runtime, thread) = start(app(&[&parent("support", &model, &[&stalled("slow", &gate)])])).await;
    gate.reached_by(2).await;
    let run = cards(&thread.state().await.unwrap()).remove(0).run_id;
    let stop = Stop { run_id: Some(run.clone()), tree: None };

    assert_eq!(thread.stop(stop.clone()).await.unwrap().cancelled, [run]);
    gate.open();
    let state = at_rest(&runtime).await;
    assert_eq!(endings(&state), ["cancelled", "output-available"]);
    assert_eq!(statuses(&state), [Completed]);
    assert!(results(&model)[0].contains("Half"));

    runtime.thread("other").send("Hello").await.unwrap();
    assert_eq!(code(runtime.thread("other").stop(stop).await), ErrorCode::RunNotFound);
}

#[tokio::test]
async fn stopping_a_parked_tree_closes_its_actions() {
    let write = StubTool::returning("ok");
    let writer = agent("writer", &script([call("write")])).tool("write", write.tool().needs_approval());
    let (runtime, thread) =
        start(app(&[&parent("support", &script([delegate_to("writer", "Write")]), &[&writer])])).await;
    let action = at_rest(&runtime).await.child_actions.remove(0);

    thread.stop(Stop::default()).await.unwrap();
    assert_eq!(code(thread.answer(action.action_id, Answer::approve()).await), ErrorCode::ActionClosed);
    let state = at_rest(&runtime).await;
    assert_eq!((statuses(&state), state.child_actions, write.inputs()), (vec![Cancelled], vec![], vec![]));
}

#[tokio::test]
async fn regenerate_replaces_the_answer_and_stops_only_what_that_answer_started() {
    let gate = Gate::new();
    let model = script([
        background("slow", "Earlier"),
        say("First."),
        background("slow", "Later"),
        say("Second."),
        say("Better."),
        say("Woken."),
    ]);
    let slow = stalled("slow", &gate);
    let (runtime, thread) = start(app(&[&parent("support", &model, &[&slow]), &slow])).await;
    let mut watch = thread.watch().await.unwrap();
    thread.send("More").await.unwrap().wait().await.unwrap();
    let later = child_of(&runtime, &thread, 1).await;

    assert_eq!(thread.regenerate(Regenerate::default()).await.unwrap().wait().await.unwrap().text, "Better.");
    assert_eq!(statuses(&later.state().await.unwrap()), [Cancelled]);
    gate.open();
    let state = at_rest(&runtime).await;
    assert_eq!(texts(&state), ["Go", "First.", "More", "Better.", "Woken."]);
    assert_eq!(outline(&last_request(&model)), ["Go", ">[subagent]", ">First.", "More", ">Better.", "notice"]);
    watch.until(|watched| *watched == state).await.unwrap();
}

#[tokio::test]
async fn regenerate_in_mid_stream_drops_the_partial_answer() {
    let gate = Gate::new();
    let model = script([held("Half ", &gate), say("Whole.")]);
    let (runtime, thread) = start(app(&[&agent("support", &model)])).await;
    let mut watch = thread.watch().await.unwrap();
    watch.until(|state| texts(state) == ["Go", "Half "]).await.unwrap();
    thread.regenerate(Regenerate::default()).await.unwrap();

    let state = at_rest(&runtime).await;
    assert_eq!((texts(&state), statuses(&state)), (vec!["Go".into(), "Whole.".into()], vec![Cancelled, Completed]));
    assert_eq!(outline(&last_request(&model)), ["Go"]);
    watch.until(|watched| *watched == state).await.unwrap();
}

#[tokio::test]
async fn deleting_a_working_tree_stops_it_and_frees_its_id() {
    let gate = Gate::new();
    let (slow, model) = (stalled("slow", &gate), script([background("slow", "Dig"), say("Started."), say("Fresh.")]));
    let (runtime, thread) = start(app(&[&parent("support", &model, &[&slow]), &slow])).await;
    let child = child_of(&runtime, &thread, 0).await;
    idle_after(&thread, 1).await;

    thread.delete().await.unwrap();
    gate.open();
    assert_eq!(code(child.state().await), ErrorCode::ThreadNotFound);
    thread.send("Anew").await.unwrap();
    assert_eq!(texts(&at_rest(&runtime).await), ["Anew", "Fresh."]);
    assert_eq!(outline(&last_request(&model)), ["Anew"]);
}
