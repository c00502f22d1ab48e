//! The main job: a roster, child threads, and background children that wake their parent.

use serde_json::json;
use subthread::{
    App, DelegationStatus, RunStatus, Runtime, define_agent, define_subagent_tool, specialist,
    testing::{Gate, Reply, ScriptedModel},
};

use crate::support::*;

#[tokio::test]
async fn a_child_answers_its_parent_on_a_thread_of_its_own() {
    let researcher = echo("researcher");
    let model = ScriptedModel::replies([delegate_to("finder", "Find it"), Reply::text("Found.")]);
    let tool = define_subagent_tool("test.v1").agent("finder", specialist(&researcher, "Finds.").category("research"));
    let runtime = open(
        App::new().agent(define_agent("support").model(model.clone()).tool("subagent", tool)).child_agent(researcher),
    )
    .await;
    let thread = main_thread(&runtime);

    let run = thread.send("Hello").await.unwrap().wait().await.unwrap();
    assert_eq!((run.run.status, &*run.text), (RunStatus::Completed, "Found."));

    let state = thread.state().await.unwrap();
    let card = &cards(&state)[0];
    assert_eq!(
        (card.status, card.result_preview.as_deref()),
        (DelegationStatus::Completed, Some("researcher: Find it"))
    );
    let result = json!({
        "status": "completed", "text": "researcher: Find it", "agent": "finder", "agentId": "researcher",
        "threadId": card.thread_id, "runId": card.run_id,
    });
    assert_eq!(calls(&state)[0].output(), Some(&result));
    assert_eq!(model.requests()[1].last_results()[0].result.content, result.to_string());

    let child = runtime.client(()).unwrap().agent("researcher").thread(&card.thread_id).state().await.unwrap();
    assert_eq!(texts(&child), ["Find it", "researcher: Find it"]);
    assert_eq!(child.thread.unwrap().category.as_deref(), Some("research"));
}

#[tokio::test]
async fn a_background_child_wakes_its_parent_once_across_a_crash() {
    let (folder, gate) = (tempfile::tempdir().unwrap(), Gate::new());
    let database = lasting_database(&folder);
    let held = gate.clone();
    let slow =
        define_agent("slow").model(ScriptedModel::new(move |_| Reply::text("Half ").and_wait(&held).and_text("done")));
    let model = ScriptedModel::replies([background("slow", "Dig"), Reply::text("Started."), Reply::text("Woken.")]);
    let tool = define_subagent_tool("test.v1").agent("slow", specialist(&slow, "Digs.").allow_background());
    let app = App::new().agent(define_agent("support").model(model.clone()).tool("subagent", tool)).child_agent(slow);

    let runtime = Runtime::open(app.clone(), &database).await.unwrap();
    main_thread(&runtime).send("Go").await.unwrap();
    let card = cards(&idle_after(&main_thread(&runtime), 1).await).remove(0);
    let child = runtime.client(()).unwrap().agent("slow").thread(&card.thread_id);
    until(&child, |state| texts(state) == ["Dig", "Half "]).await;
    runtime.halt().await;

    let runtime = Runtime::open(app, &database).await.unwrap();
    let mut watch = main_thread(&runtime).watch().await.unwrap();
    gate.open();
    let state = idle_after(&main_thread(&runtime), 2).await;
    assert_eq!(texts(&state), ["Go", "Started.", "Woken."]);
    assert_eq!(cards(&state)[0].status, DelegationStatus::Completed);
    assert!(model.requests()[2].last_user_text().contains("Half done"));
    watch.until(|watched| *watched == state).await.unwrap();
}
