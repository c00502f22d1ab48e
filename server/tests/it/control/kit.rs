//! The test kit itself.

use super::*;

fn shipped() -> App {
    let never = script([]);
    let refund = StubTool::new(|_| panic!("the real tool ran")).tool().needs_approval();
    app(&[&parent("support", &never, &[&agent("researcher", &never)]).tool("refund", refund)])
}

#[tokio::test]
async fn stubs_replace_a_shipped_apps_parts_and_keep_its_rules() {
    let (model, refund) =
        (script([delegate_to("researcher", "Find"), call("refund"), say("Done.")]), StubTool::returning("ok"));
    let app = TestApp::from(shipped())
        .model("support", model.clone())
        .child("researcher", "Found.")
        .tool("support", "refund", &refund);
    let (runtime, thread) = start(app).await;
    thread.answer(next_action(&thread).await.action_id, Answer::approve()).await.unwrap();
    assert_eq!(calls(&at_rest(&runtime).await)[0].output().unwrap()["text"], "Found.");
    assert_eq!(refund.inputs(), [json!({})]);
}

#[tokio::test]
async fn a_misspelt_stub_is_refused() {
    let (app, stub) = (TestApp::from(shipped()), StubTool::returning(1));
    for wrong in [app.clone().child("reseacher", "Found."), app.tool("support", "refnd", &stub)] {
        assert_eq!(code(TestRuntime::open(wrong).await), ErrorCode::InvalidRequest);
    }
}

#[tokio::test]
async fn the_paused_clock_reaches_a_deadline_at_once() {
    let gate = Gate::new();
    let model = script([delegate_to("slow", "Dig"), say("Gave up.")]);
    let (runtime, _) =
        start(app(&[&parent("support", &model, &[&agent("slow", &script([held("Half", &gate)]))])])).await;
    gate.reached().await;
    runtime.advance(std::time::Duration::from_secs(600));
    assert_eq!(endings(&at_rest(&runtime).await), ["timed_out"]);
}
