//! Crashes, deploys and graceful shutdowns.

use std::time::Duration;

use super::*;

#[tokio::test]
async fn a_crash_repeats_only_replay_safe_tools_that_had_not_finished() {
    let gate = Gate::new();
    let (done, safe, risky) =
        (StubTool::returning(1), StubTool::returning(2).behind(&gate), StubTool::returning(3).behind(&gate));
    let model = script([call("done").and_call("safe", json!({})).and_call("risky", json!({})), say("Done.")]);
    let root = agent("support", &model)
        .tool("done", done.tool().replay_safe())
        .tool("safe", safe.tool().replay_safe())
        .tool("risky", risky.tool());
    let (mut runtime, thread) = start(app(&[&root])).await;
    gate.reached_by(2).await;
    until(&thread, |state| endings(state)[0] == "output-available").await;

    runtime.crash_and_reopen().await.unwrap();
    gate.open();
    assert_eq!(endings(&at_rest(&runtime).await), ["output-available", "output-available", "outcome_unknown"]);
    assert_eq!([done, safe, risky].map(|tool| tool.inputs().len()), [1, 2, 1]);
    assert_eq!(model.requests().len(), 2);
}

#[tokio::test]
async fn a_crash_after_the_receipt_or_after_the_child_settles_gives_one_trigger() {
    let (working, reporting) = (Gate::new(), Gate::new());
    let child_model = ScriptedModel::always(held("Found.", &working));
    let gate = reporting.clone();
    let slow_callback = Background::new().on_complete(move |done: Completion| {
        let gate = gate.clone();
        async move {
            gate.pass().await;
            Ok(Some(done.outcome.default_trigger()))
        }
    });
    let entry = specialist(&agent("digger", &child_model), "Digs.").background(slow_callback);
    let model = script([background("digger", "Dig"), say("Started."), say("Woken.")]);
    let root = agent("support", &model).tool("subagent", define_subagent_tool("support.v1").agent("digger", entry));
    let (mut runtime, thread) = start(app(&[&root])).await;
    idle_after(&thread, 1).await;
    working.reached().await;

    runtime.crash_and_reopen().await.unwrap();
    working.open();
    reporting.reached().await;
    runtime.crash_and_reopen().await.unwrap();
    reporting.open();
    at_rest(&runtime).await;
    runtime.crash_and_reopen().await.unwrap();

    assert_eq!(texts(&at_rest(&runtime).await), ["Go", "Started.", "Woken."]);
    assert_eq!(outline(&last_request(&model)), ["Go", ">[subagent]", ">Started.", "notice"]);
    assert_eq!((child_model.requests().len(), reporting.arrivals()), (2, 2));
}

#[tokio::test]
async fn a_child_that_crashes_its_server_each_time_fails_and_its_parent_goes_on() {
    let gate = Gate::new();
    let model = script([delegate_to("poison", "Try"), say("Gave up.")]);
    let poison = agent("poison", &ScriptedModel::always(held("", &gate)));
    let (mut runtime, _) = start(app(&[&parent("support", &model, &[&poison])])).await;
    for tries in 1..=6 {
        gate.reached_by(tries).await;
        runtime.crash_and_reopen().await.unwrap();
    }
    let state = at_rest(&runtime).await;
    assert_eq!((endings(&state), statuses(&state)), (vec!["limit_reached".into()], vec![RunStatus::Completed]));
    assert_eq!(gate.arrivals(), 6);
}

#[tokio::test]
async fn work_whose_code_a_deploy_removed_fails_by_name() {
    let (gate, model) = (Gate::new(), script([call("work"), say("Done.")]));
    let work = StubTool::returning(1).behind(&gate).tool().replay_safe();
    let (mut runtime, _) = start(app(&[&agent("support", &model).tool("work", work)])).await;
    gate.reached().await;
    runtime.crash_and_deploy(app(&[&agent("support", &model)])).await.unwrap();
    assert_eq!(endings(&at_rest(&runtime).await), ["definition_missing"]);
}

#[tokio::test]
async fn a_shutdown_lets_a_running_tool_finish_starts_nothing_and_is_not_a_counted_resume() {
    let (folder, gate) = (tempfile::tempdir().unwrap(), Gate::new());
    let work = StubTool::returning("paid").behind(&gate);
    let child_model = script([call("work"), say("Paid.")]);
    let child = agent("payer", &child_model).tool("work", work.tool());
    let root = parent("support", &script([delegate_to("payer", "Pay"), say("Done.")]), &[&child]);
    let app = app(&[&root]).limits(Limits::new().resumes(0));
    let database = lasting_database(&folder);
    let runtime = Runtime::open(app.clone(), &database).await.unwrap();
    let thread = main_thread(&runtime);
    thread.send("Go").await.unwrap();
    gate.reached().await;

    tokio::join!(runtime.shutdown(), async {
        assert_eq!(code(thread.send("Late").await), ErrorCode::Unavailable);
        gate.open();
    });
    assert_eq!(child_model.requests().len(), 1);

    let runtime = Runtime::open(app, &database).await.unwrap();
    assert_eq!(texts(&idle_after(&main_thread(&runtime), 1).await), ["Go", "Done."]);
    assert_eq!((results(&child_model), work.inputs().len()), (vec!["paid".into()], 1));
}

#[tokio::test]
async fn a_shutdown_gives_up_on_a_tool_after_25_seconds() {
    let gate = Gate::new();
    let root = agent("support", &script([call("work")])).tool("work", StubTool::returning(1).behind(&gate).tool());
    let (runtime, _) = start(app(&[&root])).await;
    gate.reached().await;

    let mut shutdown = std::pin::pin!(runtime.shutdown());
    assert!(tokio::time::timeout(Duration::from_millis(20), &mut shutdown).await.is_err());
    runtime.advance(Duration::from_secs(24));
    assert!(tokio::time::timeout(Duration::from_millis(20), &mut shutdown).await.is_err());
    runtime.advance(Duration::from_secs(1));
    shutdown.await;
}
