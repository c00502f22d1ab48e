//! Results that arrive at awkward moments.

use super::*;

#[tokio::test]
async fn a_child_that_settles_during_its_parents_request_is_handled_once() {
    let (parent_gate, child_gate) = (Gate::new(), Gate::new());
    let child = agent("digger", &script([held("Found.", &child_gate)]));
    let model = script([background("digger", "Dig"), held("Started.", &parent_gate), say("Woken.")]);
    let (runtime, thread) = start(app(&[&parent("support", &model, &[&child])])).await;
    parent_gate.reached().await;
    child_gate.open();
    until(&thread, |state| cards(state)[0].status == DelegationStatus::Completed).await;
    parent_gate.open();

    assert_eq!(statuses(&at_rest(&runtime).await), [RunStatus::Completed]);
    assert_eq!(outline(&last_request(&model)), ["Go", ">[subagent]", ">Started.", "notice"]);
}

#[tokio::test]
async fn one_child_thread_backgrounded_twice_gives_two_triggers() {
    let entry =
        specialist(&echo("digger"), "Digs.").allow_background().thread_id(async |_: SubagentCall| Ok("pit".into()));
    let model = ScriptedModel::new(|request| match request.turns.len() {
        1 => background("digger", "Left").and_call("subagent", task("digger", true)),
        _ => say("Noted."),
    });
    let root = agent("support", &model).tool("subagent", define_subagent_tool("support.v1").agent("digger", entry));
    let (runtime, _) = start(app(&[&root])).await;
    assert!(cards(&at_rest(&runtime).await).iter().all(|card| &*card.thread_id == "pit"));
    let shown = format!("{:?}", last_request(&model).turns);
    assert_eq!(["digger: Left", "digger: Work"].map(|answer| shown.matches(answer).count()), [1, 1]);
}

#[tokio::test]
async fn a_trigger_between_two_results_comes_after_both() {
    let gate = Gate::new();
    let model = script([call("a").and_call("b", json!({})), say("Done.")]);
    let root = agent("support", &model)
        .tool("a", StubTool::returning("A").behind(&gate).tool())
        .tool("b", StubTool::returning("B").tool());
    let (runtime, thread) = start(app(&[&root])).await;
    until(&thread, |state| endings(state) == ["input-available", "output-available"]).await;
    thread.trigger("News").await.unwrap();
    gate.open();

    assert_eq!(texts(&at_rest(&runtime).await), ["Go", "Done."]);
    assert_eq!(outline(&last_request(&model)), ["Go", ">[a][b]", "notice"]);
    assert_eq!(results(&model), ["A", "B"]);
}

#[tokio::test]
async fn a_child_that_delegates_under_a_concurrency_of_one_does_not_deadlock() {
    let lead = parent("lead", &script([delegate_to("digger", "Dig"), say("Led.")]), &[&echo("digger")]);
    let root = parent("support", &script([delegate_to("lead", "Lead"), say("Done.")]), &[&lead]);
    let (runtime, _) = start(app(&[&root]).limits(Limits::new().concurrent_children(1))).await;
    assert_eq!(calls(&at_rest(&runtime).await)[0].output().unwrap()["text"], "Led.");
}

#[tokio::test]
async fn a_child_that_backgrounds_a_grandchild_answers_with_what_came_of_it() {
    let gate = Gate::new();
    let lead_model = script([background("digger", "Dig"), say("Started."), say("It found gold.")]);
    let lead = parent("lead", &lead_model, &[&agent("digger", &script([held("Gold.", &gate)]))]);
    let root = parent("support", &script([delegate_to("lead", "Lead"), say("Done.")]), &[&lead]);
    let (runtime, thread) = start(app(&[&root, &lead])).await;
    let is_stored = |state: &ThreadState| state.messages.iter().any(|it| it.text() == "Started." && !it.streaming);
    until(&child_of(&runtime, &thread, 0).await, is_stored).await;
    gate.open();

    assert_eq!(calls(&at_rest(&runtime).await)[0].output().unwrap()["text"], "It found gold.");
    assert!(last_request(&lead_model).last_user_text().contains("Gold."));
}

#[tokio::test]
async fn seven_long_answers_leave_the_parents_request_bounded() {
    let answer = "é".repeat(30_000);
    let seven = (0..7).fold(Reply::empty(), |reply, _| reply.and_call("subagent", task("talker", false)));
    let (talker, model) = (agent("talker", &ScriptedModel::always(say(&answer))), script([seven, say("Done.")]));
    let (runtime, thread) = start(app(&[&parent("support", &model, &[&talker]), &talker])).await;
    at_rest(&runtime).await;

    let length = |result: &String| result.parse::<Value>().unwrap()["text"].as_str().unwrap().chars().count();
    assert_eq!(results(&model).iter().map(length).collect::<Vec<_>>(), [16_000; 7]);
    assert!(results(&model)[0].contains("[Cut"));
    assert_eq!(texts(&child_of(&runtime, &thread, 0).await.state().await.unwrap())[1], answer);
}
