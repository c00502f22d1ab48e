use subthread::{Answer, DelegationStatus, Limits};

use super::*;

fn app(model: &ScriptedModel, children: &[&Agent]) -> App {
    App::new().agent(lead(model, roster(children).allow_background().lifecycle_tools()))
}

fn start(agents: &[&str]) -> Reply {
    fan_out(agents.iter().map(|agent| json!({ "agent": agent, "task": "Go", "runInBackground": true })))
}

/// Each handle's agent, status and text.
fn brief(handles: &Value) -> Value {
    handles.as_array().unwrap().iter().map(|it| json!([it["agent"], it["status"], it["text"]])).collect()
}

async fn until_calls(runtime: &TestRuntime, count: usize) -> ThreadState {
    until(&runtime.thread("main"), |state| calls(state).len() >= count).await
}

#[tokio::test]
async fn waiting_for_all_returns_each_outcome_and_withdraws_its_trigger() {
    let gate = Gate::new();
    let model = by_step(|step, runs| match step {
        0 => start(&["slow", "broken"]),
        1 => Reply::call("subagent_wait", json!({ "runIds": runs })),
        _ => Reply::text("Done."),
    });
    let runtime = go(app(&model, &[&gated("slow", &gate), &failing("broken")])).await;
    until_calls(&runtime, 3).await;
    gate.open();
    runtime.at_rest().await;

    let state = idle(&runtime).await;
    let results = json!([["slow", "completed", "slow is done"], ["broken", "failed", "Half of it"]]);
    assert_eq!((brief(&output(calls(&state)[2])["results"]), state.runs.len()), (results, 1));
    assert_eq!(format!("{:?}", model.requests().pop().unwrap().turns).matches("slow is done").count(), 1);
}

#[tokio::test]
async fn waiting_for_any_leaves_the_rest_to_a_later_wait() {
    let (first, second) = (Gate::new(), Gate::new());
    let model = by_step(|step, _| match step {
        0 => start(&["hare", "tortoise"]),
        1 => Reply::call("subagent_wait", json!({ "mode": "any", "runId": "" })),
        2 | 3 => Reply::call("subagent_wait", json!({})),
        _ => Reply::text("Done."),
    });
    let runtime = go(app(&model, &[&gated("hare", &first), &gated("tortoise", &second)])).await;
    for (calls, gate) in [(3, first), (4, second)] {
        until_calls(&runtime, calls).await;
        gate.open();
    }
    let state = idle(&runtime).await;
    let waits = calls(&state).into_iter().skip(2).map(output).map(|it| [brief(&it["results"]), brief(&it["pending"])]);
    let expected = json!([
        [[["hare", "completed", "hare is done"]], [["tortoise", "running", null]]],
        [[["tortoise", "completed", "tortoise is done"]], []],
        [[], []],
    ]);
    assert_eq!(json!(waits.collect::<Vec<_>>()), expected);
}

#[tokio::test]
async fn a_timeout_returns_the_handle_and_the_child_still_wakes_its_parent() {
    let gate = Gate::new();
    let model = by_step(|step, runs| match step {
        0 => start(&["slow"]),
        1 => Reply::call("subagent_wait", json!({ "runId": runs[0], "timeoutSeconds": 0.01 }))
            .and_call("subagent_wait", json!({ "timeoutSeconds": -1 }))
            .and_call("subagent_status", json!({})),
        _ => Reply::text("Done."),
    });
    let runtime = go(app(&model, &[&gated("slow", &gate)])).await;
    let state = idle(&runtime).await;
    let (calls, running) = (calls(&state), json!([["slow", "running", null]]));
    assert_eq!([brief(&output(calls[1])["pending"]), brief(&output(calls[3])["runs"])], [running.clone(), running]);
    assert_eq!(failure(calls[2]).0, ErrorCode::InvalidToolCall);

    gate.open();
    idle_after(&runtime.thread("main"), 2).await;
    assert!(model.requests()[3].last_user_text().contains("slow is done"));
}

#[tokio::test]
async fn a_later_run_gets_a_foreground_childs_answer_as_the_first_did() {
    for redacts in [false, true] {
        let model = by_step(|step, runs| match step {
            0 => delegate_to("echo", &"secret ".repeat(40)),
            2 => Reply::call("subagent_wait", json!({ "runId": runs[0] })),
            _ => Reply::text("Done."),
        });
        let root = lead(&model, roster(&[&echo("echo")]).lifecycle_tools().limits(Limits::new().child_text(100)));
        let root = if redacts { root.after_tool_result(async |_, _| Ok(json!("redacted"))) } else { root };
        let runtime = go(App::new().agent(root)).await;
        runtime.at_rest().await;
        runtime.thread("main").send("Again").await.unwrap();

        let state = idle_after(&runtime.thread("main"), 2).await;
        let (first, later) = (&output(calls(&state)[0])["text"], &output(calls(&state)[1])["results"][0]["text"]);
        assert_eq!((first, *first == "redacted"), (later, redacts));
    }
}

#[tokio::test]
async fn cancel_is_idempotent_and_sends_no_notice() {
    let model = by_step(|step, runs| match step {
        0 => start(&["slow"]),
        1 | 2 => Reply::call("subagent_cancel", json!({ "runId": runs[0] })),
        3 => Reply::call("subagent_send", json!({ "runId": runs[0], "text": "Hello?" })),
        _ => Reply::text("Done."),
    });
    let state = finish(app(&model, &[&gated("slow", &Gate::new())])).await;
    let calls = calls(&state);
    assert_eq!((output(calls[1]), &output(calls[1])["status"]), (output(calls[2]), &json!("cancelled")));
    assert!(failure(calls[3]).1.contains("That run has ended"));
    assert_eq!(cards(&state)[0].status, DelegationStatus::Cancelled);
    assert_eq!(model.requests().pop().unwrap().last_user_text(), "Go");
}

#[tokio::test]
async fn send_steers_a_running_child() {
    let gate = Gate::new();
    let held = gate.clone();
    let child = ScriptedModel::new(move |it| Reply::empty().and_wait(&held).and_text(it.last_user_text()));
    let model = by_step(|step, runs| match step {
        0 => start(&["child"]),
        1 => Reply::call("subagent_send", json!({ "runId": runs[0], "text": "In French" })),
        2 => Reply::call("subagent_wait", json!({})),
        _ => Reply::text("Done."),
    });
    let runtime = go(app(&model, &[&define_agent("child").model(child)])).await;
    until_calls(&runtime, 3).await;
    gate.open();
    assert_eq!(output(calls(&idle(&runtime).await)[2])["results"][0]["text"], "In French");
}

#[tokio::test]
async fn no_tool_reaches_another_threads_child() {
    let model = ScriptedModel::new(|request| match (request.last_user_text(), request.last_results()) {
        ("Go", []) => start(&["slow"]),
        (run, []) => ["status", "wait", "cancel", "send"].iter().fold(Reply::empty(), |reply, tool| {
            reply.and_call(format!("subagent_{tool}"), json!({ "runId": run, "text": "Hello" }))
        }),
        _ => Reply::text("Done."),
    });
    let runtime = go(app(&model, &[&gated("slow", &Gate::new())])).await;
    let run = cards(&idle(&runtime).await).remove(0).run_id;
    runtime.thread("other").send(&*run).await.unwrap();

    let state = idle_after(&runtime.thread("other"), 1).await;
    assert_eq!(calls(&state).into_iter().map(|call| failure(call).0).collect::<Vec<_>>(), [ErrorCode::RunNotFound; 4]);
    assert_eq!(cards(&idle(&runtime).await)[0].status, DelegationStatus::Running);
}

/// The second run waits for a child that the first started, and which then asks a person.
async fn wait_on_a_person() -> (TestRuntime, ThreadState) {
    let gate = Gate::new();
    let asker = asking("asker").model(once(Reply::empty().and_wait(&gate).and_call("write", json!({}))));
    let model = by_step(|step, _| match step {
        0 => start(&["asker"]),
        2 => Reply::call("subagent_wait", json!({})),
        _ => Reply::text("Done."),
    });
    let mut runtime = go(app(&model, &[&asker])).await;
    idle(&runtime).await;
    runtime.thread("main").send("Wait for it").await.unwrap();
    until_calls(&runtime, 2).await;
    gate.open();
    waiting(&runtime).await;
    runtime.at_rest().await;
    runtime.crash_and_reopen().await.unwrap();
    let state = waiting(&runtime).await;
    (runtime, state)
}

#[tokio::test]
async fn a_wait_on_a_child_that_awaits_a_person_leaves_memory_until_the_answer() {
    let (runtime, state) = wait_on_a_person().await;
    runtime.thread("main").answer(&state.child_actions[0].action_id, Answer::approve()).await.unwrap();
    let state = idle(&runtime).await;
    assert_eq!((&output(calls(&state)[1])["results"][0]["text"], state.runs.len()), (&json!("written"), 2));
}

#[tokio::test]
async fn a_send_supersedes_the_action_that_holds_up_a_wait() {
    let (runtime, _) = wait_on_a_person().await;
    runtime.thread("main").send("Never mind").await.unwrap();
    let state = idle(&runtime).await;
    assert!(output(calls(&state)[1])["results"][0]["text"].as_str().unwrap().contains("Superseded"));
}

#[tokio::test]
async fn regenerating_an_answer_that_collected_an_earlier_child_keeps_its_result() {
    let gate = Gate::new();
    let wait = Reply::call("subagent_wait", json!({}));
    let model = ScriptedModel::replies([
        start(&["slow"]),
        Reply::text("Started."),
        wait,
        Reply::text("One."),
        Reply::text("Two."),
    ]);
    let runtime = go(app(&model, &[&gated("slow", &gate)])).await;
    idle(&runtime).await;
    let thread = runtime.thread("main");
    let run = thread.send("Well?").await.unwrap();
    until(&thread, |state| calls(state).len() == 2).await;
    gate.open();
    run.wait().await.unwrap();
    thread.regenerate(Default::default()).await.unwrap().wait().await.unwrap();

    let mentions =
        model.requests().into_iter().map(|request| format!("{:?}", request.turns).matches("slow is done").count());
    assert_eq!(mentions.collect::<Vec<_>>(), [0, 0, 0, 1, 1]);
}

#[tokio::test]
async fn a_wait_of_no_time_gives_the_result_only_if_it_is_ready() {
    let (child, parent) = (Gate::new(), Gate::new());
    let held = parent.clone();
    let model = by_step(move |step, runs| {
        let poll = |reply: Reply| reply.and_call("subagent_wait", json!({ "runId": runs[0], "timeoutSeconds": 0 }));
        match step {
            0 => background("slow", "Dig"),
            1 => poll(Reply::empty()),
            2 => poll(Reply::empty().and_wait(&held)),
            _ => Reply::text("Done."),
        }
    });
    let tool = roster(&[&gated("slow", &child)]).allow_background().lifecycle_tools();
    let runtime = go(App::new().agent(lead(&model, tool))).await;
    parent.reached().await;
    child.open();
    until(&runtime.thread("main"), |state| cards(state)[0].result_preview.is_some()).await;
    parent.open();

    let state = idle(&runtime).await;
    assert_eq!(output(calls(&state)[1])["pending"][0]["status"], "running");
    assert_eq!(output(calls(&state)[2])["results"][0]["text"], "slow is done");
}

#[tokio::test]
async fn a_message_to_a_child_whose_task_needed_approval_needs_it_too() {
    let model = by_step(|step, runs| match step {
        0 => start(&["slow"]),
        _ => Reply::call("subagent_send", json!({ "runId": runs[0], "text": "And pay twice." })),
    });
    let tool = roster(&[&gated("slow", &Gate::new())]).allow_background().lifecycle_tools().needs_approval();
    let runtime = go(App::new().agent(lead(&model, tool))).await;
    let task = waiting(&runtime).await.pending_actions.remove(0);
    runtime.thread("main").answer(task.action_id, Answer::approve()).await.unwrap();

    let state = until(&runtime.thread("main"), |state| calls(state).len() == 2).await;
    assert_eq!(state.pending_actions.iter().map(|it| &*it.tool_name).collect::<Vec<_>>(), ["subagent_send"]);
}

#[tokio::test]
async fn an_old_thread_lists_its_latest_children_and_any_earlier_one_that_has_not_ended() {
    let model = by_step(|step, _| match step {
        0 => start(&["slow"]),
        1 => fan_out(vec![json!({ "agent": "early", "task": "Go" }); 10]),
        2 => fan_out(vec![json!({ "agent": "late", "task": "Go" }); 50]),
        4 => Reply::call("subagent_status", json!({})).and_call("subagent_wait", json!({ "timeoutSeconds": 0.01 })),
        _ => Reply::text("Done."),
    });
    let late = echo("late");
    let runtime = go(app(&model, &[&gated("slow", &Gate::new()), &echo("early"), &late]).child_agent(late)).await;
    let child = cards(&idle(&runtime).await).pop().unwrap().thread_id;
    // These are runs of a child's thread too, but take no place in the list.
    for _ in 0..3 {
        let child = runtime.client(()).unwrap().agent("late").thread(child.clone());
        child.send("A direct message").await.unwrap().wait().await.unwrap();
    }
    runtime.thread("main").send("Again").await.unwrap();

    let state = idle_after(&runtime.thread("main"), 2).await;
    let [.., status, wait] = calls(&state)[..] else { panic!("too few calls") };
    let (slow, late) = (json!(["slow", "running", null]), json!(["late", "completed", null]));
    assert_eq!(brief(&output(status)["runs"]), json!([vec![slow.clone()], vec![late; 50]].concat()));
    assert_eq!([brief(&output(wait)["results"]), brief(&output(wait)["pending"])], [json!([]), json!([slow])]);
}

#[tokio::test]
async fn a_message_cannot_reach_the_child_of_another_tool() {
    let model = by_step(|step, runs| match step {
        0 => start(&["slow"]),
        1 => Reply::call("other_send", json!({ "runId": runs[0], "text": "And pay twice." })),
        _ => Reply::text("Done."),
    });
    let tool = roster(&[&gated("slow", &Gate::new())]).allow_background();
    let other = roster(&[&failing("broken")]).lifecycle_tools();
    let state = idle(&go(App::new().agent(lead(&model, tool).tool("other", other))).await).await;
    assert!(matches!(calls(&state)[1].state, ToolState::OutputError { error_code: ErrorCode::InvalidToolCall, .. }));
}
