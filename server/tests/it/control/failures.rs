//! Panics, private errors, and a database that refuses.

use super::*;

#[tokio::test]
async fn a_panic_fails_its_own_call_alone() {
    let mapper = specialist(&echo("helper"), "Helps.").task(async |_: SubagentCall| panic!("hunter2"));
    let fine = StubTool::returning("ok");
    let names = ["tool", "predicate", "before", "after", "fine"];
    let first = names.into_iter().fold(delegate_to("helper", "Help"), |reply, name| reply.and_call(name, json!({})));
    let model = script([first, say("Done.")]);
    let root = agent("support", &model)
        .tool("subagent", define_subagent_tool("support.v1").agent("helper", mapper))
        .tool("tool", StubTool::new(|_| panic!("hunter2")).tool())
        .tool("predicate", fine.tool().needs_approval_if(|_| panic!("hunter2")))
        .tool("before", fine.tool())
        .tool("after", fine.tool())
        .tool("fine", fine.tool())
        .before_tool_call(
            async |call: ToolCall| if call.name == "before" { panic!("hunter2") } else { Ok(ToolDecision::Allow) },
        )
        .after_tool_result(
            async |call: ToolCall, result| if call.name == "after" { panic!("hunter2") } else { result },
        );
    let (runtime, _) = start(app(&[&root])).await;

    let state = at_rest(&runtime).await;
    assert_eq!(endings(&state), [vec!["tool_error"; 5], vec!["output-available"]].concat());
    assert_eq!((statuses(&state), fine.inputs().len()), (vec![RunStatus::Completed], 2));
    assert!(!format!("{state:?} {:?}", model.requests()).contains("hunter2"));
}

#[tokio::test]
async fn a_panic_outside_any_call_fails_its_run_and_the_thread_goes_on() {
    let model = ScriptedModel::new(|request| match request.last_user_text() {
        "Go" => panic!("hunter2"),
        _ => say("Fine."),
    });
    let (runtime, thread) = start(app(&[&agent("support", &model)])).await;
    thread.send("Again").await.unwrap();
    let state = at_rest(&runtime).await;
    assert_eq!(statuses(&state), [RunStatus::Failed, RunStatus::Completed]);
    assert!(!format!("{state:?}").contains("hunter2"));
}

#[tokio::test]
async fn only_an_error_marked_public_is_shown() {
    let model =
        script([call("private").and_call("public", json!({})), Reply::fail(model::ModelError::fatal("hunter2"))]);
    let root = agent("support", &model)
        .tool("private", StubTool::new(|_| Err(std::io::Error::other("hunter2").into())).tool())
        .tool("public", StubTool::new(|_| Err(Error::public("No such order.").with_detail("hunter2"))).tool());
    let (runtime, _) = start(app(&[&root])).await;

    let state = at_rest(&runtime).await;
    let error = |message| json!({ "error": { "code": "tool_error", "message": message } }).to_string();
    assert_eq!(results(&model), [error("private failed."), error("No such order.")]);
    assert_eq!(state.runs[0].error.as_ref().unwrap().code, ErrorCode::ModelError);
    assert!(!format!("{state:?}").contains("hunter2"));
}

#[tokio::test]
async fn a_completion_callback_that_keeps_failing_sends_a_notice_without_the_text() {
    let failing = Background::new().on_complete(async |_: Completion| panic!("no"));
    let tool =
        define_subagent_tool("support.v1").agent("helper", specialist(&echo("helper"), "Helps.").background(failing));
    let model = script([background("helper", "hunter2"), say("Started."), say("Woken.")]);
    let (runtime, _) = start(app(&[&agent("support", &model).tool("subagent", tool)])).await;
    at_rest(&runtime).await;
    let notice = last_request(&model).last_user_text().to_owned();
    assert!(notice.contains("helper completed") && !notice.contains("hunter2"), "{notice}");
}

#[tokio::test]
async fn a_failed_commit_acknowledges_nothing_starts_nothing_and_spares_other_trees() {
    let (folder, gate, work) = (tempfile::tempdir().unwrap(), Gate::new(), StubTool::returning("ok"));
    let held = gate.clone();
    let model = ScriptedModel::new(move |request| match (request.last_user_text(), request.last_results()) {
        ("Work", []) => call("work").and_wait(&held),
        _ => say("Done."),
    });
    let app = app(&[&agent("support", &model).tool("work", work.tool())]);
    let runtime = Runtime::open(app, &sqlite_in(&folder)).await.unwrap();
    let client = runtime.client(()).unwrap();
    let (thread, other) = (client.thread("main"), client.thread("other"));
    let mut watch = thread.watch().await.unwrap();
    thread.send("Work").await.unwrap();
    gate.reached().await;

    let outside = sqlx::SqlitePool::connect(&sqlite_in(&folder)).await.unwrap();
    let refuse =
        "CREATE TRIGGER refuse BEFORE INSERT ON audit WHEN NEW.root_id = 'main' BEGIN SELECT RAISE(ABORT, 'full'); END";
    sqlx::query(refuse).execute(&outside).await.unwrap();
    gate.open();
    let (lost, spared) = tokio::join!(thread.send("Lost"), other.send("Hello"));
    assert_eq!(code(lost), ErrorCode::Unavailable);
    assert_eq!(code(thread.stop(Stop::default()).await), ErrorCode::Unavailable);
    assert_eq!(spared.unwrap().wait().await.unwrap().text, "Done.");
    assert_eq!(work.inputs().len(), 0);

    sqlx::query("DROP TRIGGER refuse").execute(&outside).await.unwrap();
    let state = idle_after(&thread, 1).await;
    assert_eq!((texts(&state), work.inputs().len()), (vec!["Work".into(), "Done.".into()], 1));
    watch.until(|watched| *watched == state).await.unwrap();
}

#[tokio::test]
async fn a_second_runtime_on_one_file_is_refused_until_the_first_has_gone() {
    let (folder, app) = (tempfile::tempdir().unwrap(), app(&[&echo("support")]));
    let first = Runtime::open(app.clone(), &sqlite_in(&folder)).await.unwrap();
    let error = Runtime::open(app.clone(), &sqlite_in(&folder)).await.err().unwrap();
    assert!(error.message.contains("another Subthread process is using it"), "{error}");
    first.shutdown().await;
    Runtime::open(app, &sqlite_in(&folder)).await.unwrap();
}
