//! Approvals and client tools.

use super::*;

#[derive(serde::Deserialize, schemars::JsonSchema, ts_rs::TS)]
struct Refund {
    amount: u32,
}

fn refunder(model: &ScriptedModel) -> Agent {
    let refund = define_tool("Refunds.", async |refund: Refund| Ok(format!("refunded {}", refund.amount)));
    agent("support", model).tool("refund", refund.needs_approval_if(|refund| refund.amount > 10))
}

fn refund(amount: u32) -> Reply {
    Reply::call("refund", json!({ "amount": amount }))
}

/// A child that writes, with approval, and then answers.
fn writer(write: &StubTool) -> Agent {
    agent("writer", &script([call("write"), say("Written.")])).tool("write", write.tool().needs_approval())
}

#[tokio::test]
async fn only_the_calls_that_match_wait_and_the_first_answer_wins() {
    let model = script([refund(5).and_call("refund", json!({ "amount": 50 })), say("Done.")]);
    let (_runtime, thread) = start(app(&[&refunder(&model)])).await;
    let state = until(&thread, |state| status(state) == ThreadStatus::Waiting).await;
    assert_eq!(endings(&state), ["output-available", "approval-requested"]);
    let action = &state.pending_actions[0];
    assert_eq!((&*action.tool_name, &action.input), ("refund", &json!({ "amount": 50 })));

    let answer = || thread.answer(&action.action_id, Answer::approve());
    let (first, second) = tokio::join!(answer(), answer());
    assert_eq!(
        [first, second].into_iter().filter_map(Result::err).map(|it| it.code).collect::<Vec<_>>(),
        [ErrorCode::ActionClosed]
    );
    assert_eq!(idle_after(&thread, 1).await.pending_actions, []);
    assert_eq!(results(&model), ["refunded 5", "refunded 50"]);
    assert_eq!(code(thread.answer("act_unknown", Answer::approve()).await), ErrorCode::ActionNotFound);
}

#[tokio::test]
async fn a_denial_tells_the_model_why() {
    let model = script([refund(50), say("Understood.")]);
    let (_runtime, thread) = start(app(&[&refunder(&model)])).await;
    thread.answer(next_action(&thread).await.action_id, Answer::deny("Too much.")).await.unwrap();
    assert_eq!(endings(&idle_after(&thread, 1).await), ["output-denied"]);
    let message = "The user denied this call, so it did not run. Too much.";
    assert_eq!(results(&model), [json!({ "error": { "code": "denied", "message": message } }).to_string()]);
}

#[tokio::test]
async fn an_edit_passes_validation_and_hooks_again_and_a_refused_one_leaves_the_action_open() {
    let model = script([refund(50), say("Done.")]);
    let capped = refunder(&model).before_tool_call(async |call: ToolCall| {
        Ok(if call.input["amount"] == 999 { ToolDecision::Deny("Over the cap.".into()) } else { ToolDecision::Allow })
    });
    let (_runtime, thread) = start(app(&[&capped])).await;
    let id = next_action(&thread).await.action_id;

    let error = thread.answer(&id, Answer::approve_with(json!({ "amount": "all" }))).await.unwrap_err();
    assert!(error.code == ErrorCode::InvalidRequest && error.message.contains("amount"), "{error}");
    assert_eq!(code(thread.answer(&id, Answer::approve_with(json!({ "amount": 999 }))).await), ErrorCode::Denied);
    assert_eq!(code(thread.answer(&id, Answer::output(json!("forged"))).await), ErrorCode::InvalidRequest);

    thread.answer(&id, Answer::approve_with(json!({ "amount": 20 }))).await.unwrap();
    assert_eq!(calls(&idle_after(&thread, 1).await)[0].input, json!({ "amount": 20 }));
    assert_eq!(results(&model), ["refunded 20"]);
}

#[tokio::test]
async fn one_tab_claims_a_client_tool_whose_output_is_checked_and_which_children_never_see() {
    let child_model = script([say("Helped.")]);
    let model = script([call("locate").and_call("locate", json!({})), delegate_to("helper", "Help"), say("Done.")]);
    let root = parent("support", &model, &[&agent("helper", &child_model)]);
    let (_runtime, thread) = start(app(&[&root.tool("locate", define_client_tool::<(), u32>("Locates."))])).await;
    let actions = until(&thread, |state| state.pending_actions.len() == 2).await.pending_actions;
    let id = &actions[0].action_id;

    thread.claim(id, "tab-1").await.unwrap();
    thread.claim(id, "tab-1").await.unwrap();
    assert_eq!(code(thread.claim(id, "tab-2").await), ErrorCode::ActionClosed);
    assert!(thread.state().await.unwrap().pending_actions[0].claimed);
    assert_eq!(code(thread.answer(id, Answer::output(json!("north"))).await), ErrorCode::InvalidRequest);
    assert_eq!(code(thread.answer(id, Answer::approve()).await), ErrorCode::InvalidRequest);

    thread.answer(id, Answer::output(json!(7))).await.unwrap();
    thread
        .answer(&actions[1].action_id, Answer { error: Some("No signal.".into()), ..Answer::default() })
        .await
        .unwrap();
    assert_eq!(endings(&idle_after(&thread, 1).await), ["output-available", "tool_error", "output-available"]);
    assert_eq!(results(&model)[0], "7");
    assert_eq!(last_request(&child_model).tools, []);
}

#[tokio::test]
async fn a_client_tool_that_needs_approval_reaches_the_browser_only_once_approved() {
    let model = script([call("locate"), say("Done.")]);
    let root = agent("support", &model).tool("locate", define_client_tool::<(), u32>("Locates.").needs_approval());
    let (_runtime, thread) = start(app(&[&root])).await;
    let approval = next_action(&thread).await;
    assert_eq!(code(thread.claim(&approval.action_id, "tab").await), ErrorCode::InvalidRequest);
    thread.answer(approval.action_id, Answer::approve()).await.unwrap();
    thread.answer(next_action(&thread).await.action_id, Answer::output(json!(7))).await.unwrap();
    idle_after(&thread, 1).await;
    assert_eq!(results(&model), ["7"]);
}

#[tokio::test]
async fn every_ancestor_lists_and_can_answer_an_unregistered_grandchilds_action() {
    let write = StubTool::returning("ok");
    let lead = parent("lead", &script([delegate_to("writer", "Write"), say("Led.")]), &[&writer(&write)]);
    let root = parent("support", &script([delegate_to("lead", "Lead"), say("Done."), say("Other.")]), &[&lead]);
    let (runtime, thread) = start(app(&[&root, &lead])).await;

    let state = until(&thread, |state| status(state) == ThreadStatus::Waiting).await;
    assert_eq!((state.pending_actions.len(), state.child_actions.len()), (0, 1));
    assert!(cards(&state)[0].waiting);
    let middle = child_of(&runtime, &thread, 0).await.state().await.unwrap();
    assert_eq!((status(&middle), &middle.child_actions), (ThreadStatus::Waiting, &state.child_actions));

    let id = &state.child_actions[0].action_id;
    thread.answer(id, Answer::approve()).await.unwrap();
    let state = idle_after(&thread, 1).await;
    assert_eq!(
        (texts(&state), state.child_actions.len(), write.inputs().len()),
        (vec!["Go".into(), "Done.".into()], 0, 1)
    );

    let other = runtime.thread("other");
    other.send("Hello").await.unwrap();
    assert_eq!(code(other.answer(id, Answer::approve()).await), ErrorCode::ActionNotFound);
}

#[tokio::test]
async fn a_waiting_background_child_does_not_block_its_parent() {
    let write = StubTool::returning("ok");
    let model = script([background("writer", "Write"), say("Started."), say("Chatting."), say("Woken.")]);
    let (runtime, thread) = start(app(&[&parent("support", &model, &[&writer(&write)])])).await;
    assert_eq!(status(&at_rest(&runtime).await), ThreadStatus::Idle);

    assert_eq!(thread.send("Chat").await.unwrap().wait().await.unwrap().text, "Chatting.");
    thread.answer(next_action(&thread).await.action_id, Answer::approve()).await.unwrap();
    assert_eq!(texts(&idle_after(&thread, 3).await), ["Go", "Started.", "Chat", "Chatting.", "Woken."]);
}

#[tokio::test]
async fn a_tree_that_only_waits_leaves_memory_and_resumes_days_and_restarts_later() {
    let write = StubTool::returning("ok");
    let model = script([delegate_to("writer", "Write"), say("Done.")]);
    let root = parent("support", &model, &[&writer(&write)]);
    let (mut runtime, _) = start(app(&[&root]).limits(Limits::new().resumes(0))).await;
    let parked = at_rest(&runtime).await;
    assert_eq!(status(&parked), ThreadStatus::Waiting);

    runtime.advance(std::time::Duration::from_secs(3 * 86_400));
    runtime.crash_and_reopen().await.unwrap();
    assert_eq!(at_rest(&runtime).await, parked);
    runtime.thread("main").answer(&parked.child_actions[0].action_id, Answer::approve()).await.unwrap();
    let state = at_rest(&runtime).await;
    assert_eq!((statuses(&state), endings(&state)), (vec![RunStatus::Completed], vec!["output-available".into()]));
    assert_eq!(write.inputs().len(), 1);
}

#[tokio::test]
async fn approving_a_childs_write_runs_it_once_and_repeats_neither_its_read_nor_its_sibling() {
    let (read, write) = (StubTool::returning("text"), StubTool::returning("ok"));
    let editor = agent("editor", &script([call("read"), call("write"), say("Edited.")]))
        .tool("read", read.tool().replay_safe())
        .tool("write", write.tool().needs_approval());
    let sibling_model = script([say("Helped.")]);
    let model = script([delegate_to("editor", "Edit").and_call("subagent", task("sibling", false)), say("Done.")]);
    let (runtime, thread) =
        start(app(&[&parent("support", &model, &[&editor, &agent("sibling", &sibling_model)])])).await;

    thread.answer(&at_rest(&runtime).await.child_actions[0].action_id, Answer::approve()).await.unwrap();
    assert_eq!(endings(&at_rest(&runtime).await), ["output-available", "output-available"]);
    assert_eq!((read.inputs().len(), write.inputs().len(), sibling_model.requests().len()), (1, 1, 1));
}

#[tokio::test]
async fn a_send_to_a_waiting_thread_supersedes_its_actions_unless_it_asks_to_queue() {
    let model = script([refund(50), say("Dropped it."), say("Later.")]);
    let (runtime, thread) = start(app(&[&refunder(&model)])).await;
    let action = next_action(&thread).await;
    thread.send(when_busy("Afterwards", WhenBusy::Queue)).await.unwrap();
    assert_eq!(at_rest(&runtime).await.pending_actions, std::slice::from_ref(&action));

    assert_eq!(*thread.send("Never mind").await.unwrap().id(), action.run_id);
    assert_eq!(texts(&at_rest(&runtime).await), ["Go", "Never mind", "Dropped it.", "Afterwards", "Later."]);
    assert!(results(&model)[0].contains("Superseded"));
    assert_eq!(code(thread.answer(action.action_id, Answer::approve()).await), ErrorCode::ActionClosed);
}
