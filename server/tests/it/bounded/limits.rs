use std::time::Duration;

use subthread::{Answer, Limits, testing::next_action};

use super::*;

fn tasks(agent: &str, count: usize) -> Reply {
    fan_out((0..count).map(|nth| json!({ "agent": agent, "task": format!("Task {nth}") })))
}

#[tokio::test]
async fn delegation_stops_at_a_depth_of_five() {
    let names = ["six", "five", "four", "three", "two", "one"];
    let top = names[1..].iter().fold(echo(names[0]), |below, name| {
        define_agent(*name).model(once(delegate_to(below.name(), "Go"))).tool("subagent", roster(&[&below]))
    });
    let state = finish(App::new().agent(lead(&once(delegate_to("one", "Go")), roster(&[&top])))).await;
    let answer = texts(&state).pop().unwrap();
    assert!(answer.contains("five") && answer.contains("delegation depth, 5") && !answer.contains("six:"), "{answer}");
}

#[tokio::test]
async fn a_tree_starts_a_hundred_children_for_each_send() {
    let runtime = go(App::new().agent(lead(&once(tasks("echo", 101)), roster(&[&echo("echo")])))).await;
    let state = idle(&runtime).await;
    let refused: Vec<_> = calls(&state).into_iter().filter(|call| call.output().is_none()).map(failure).collect();
    assert_eq!(
        refused,
        [(ErrorCode::LimitReached, "The limit of 100 delegations has been reached. Do the work yourself.")]
    );

    runtime.thread("main").send("Go").await.unwrap();
    assert_eq!(cards(&idle_after(&runtime.thread("main"), 2).await).len(), 200);
}

#[tokio::test]
async fn wake_ups_cannot_renew_the_starts() {
    let model = ScriptedModel::new(|request| match request.last_results() {
        [] => background("echo", "Again"),
        _ => Reply::text("Later."),
    });
    let tool = roster(&[&echo("echo")]).allow_background();
    let runtime = go(App::new().agent(lead(&model, tool)).limits(Limits::new().descendants(3))).await;
    runtime.at_rest().await;
    assert_eq!(cards(&idle(&runtime).await).len(), 3);
}

#[tokio::test]
async fn children_over_the_concurrency_limit_queue_with_their_clocks_stopped() {
    let gate = Gate::new();
    let runtime = go(App::new().agent(lead(&once(tasks("slow", 20)), roster(&[&gated("slow", &gate)])))).await;
    until(&runtime.thread("main"), |state| cards(state).len() == 20).await;
    gate.reached_by(16).await;
    assert_eq!(gate.arrivals(), 16);

    runtime.advance(Duration::from_secs(600));
    gate.reached_by(20).await;
    gate.open();
    let errors = card_errors(&idle(&runtime).await);
    assert_eq!(errors.iter().filter(|code| **code == Some(ErrorCode::TimedOut)).count(), 16);
    assert_eq!(errors.iter().filter(|code| code.is_none()).count(), 4);
}

#[tokio::test]
async fn a_deadline_leaves_out_the_wait_for_a_person() {
    let runtime = go(App::new().agent(lead(&once(delegate_to("asker", "Go")), roster(&[&asking("asker")])))).await;
    let action = next_action(&runtime.thread("main")).await;
    runtime.advance(Duration::from_secs(86_400));
    runtime.thread("main").answer(action.action_id, Answer::approve()).await.unwrap();
    assert_eq!(output(calls(&idle(&runtime).await)[0])["text"], "written");
}

#[tokio::test]
async fn the_lowest_of_the_apps_the_agents_the_tools_and_the_entrys_limits_binds() {
    for (app, agent, tool, own) in [(3, 9, 9, 9), (9, 3, 9, 9), (9, 9, 3, 9), (9, 9, 9, 3)] {
        let steps = |limit| Limits::new().steps(limit);
        let model = ScriptedModel::new(|_| Reply::call("noop", json!({})));
        let child = define_agent("loop").model(model.clone()).tool("noop", StubTool::returning(0).tool());
        let entry = entry(&child.limits(steps(agent))).limits(steps(own));
        let tool = define_subagent_tool("test").limits(steps(tool)).agent("loop", entry);
        let state = finish(App::new().limits(steps(app)).agent(lead(&once(delegate_to("loop", "Go")), tool))).await;
        assert_eq!((card_errors(&state), model.requests().len()), (vec![Some(ErrorCode::LimitReached)], 3));
    }
}

#[tokio::test]
async fn a_tools_limits_reach_grandchildren_that_ask_for_more() {
    let below = roster(&[&echo("echo")]).limits(Limits::new().depth(9));
    let middle = define_agent("middle").model(once(delegate_to("echo", "Go"))).tool("subagent", below);
    let tool = roster(&[&middle]).limits(Limits::new().depth(1));
    let state = finish(App::new().agent(lead(&once(delegate_to("middle", "Go")), tool))).await;
    assert!(output(calls(&state)[0])["text"].as_str().unwrap().contains("delegation depth, 1"));
}

#[tokio::test]
async fn a_step_that_passes_the_limit_on_calls_runs_none_of_them() {
    let stub = StubTool::returning(0);
    let reply = (0..201).fold(Reply::empty(), |reply, _| reply.and_call("noop", json!({})));
    let state = finish(App::new().agent(define_agent("lead").model(once(reply)).tool("noop", stub.tool()))).await;
    assert_eq!((run_error(&state), stub.inputs().len()), (Some(ErrorCode::LimitReached), 0));
}

#[tokio::test]
async fn a_long_answer_is_cut_between_characters_and_marked() {
    let tool = roster(&[&echo("echo")]).limits(Limits::new().child_text(100));
    let state = finish(App::new().agent(lead(&once(delegate_to("echo", &"🦀".repeat(200))), tool))).await;
    let text = output(calls(&state)[0])["text"].as_str().unwrap();
    assert_eq!(text.chars().count(), 100);
    assert!(text.ends_with("🦀\n\n[Cut: the rest is in the child's thread.]"));
}
