use super::*;

const UNRESOLVED: Option<ErrorCode> = Some(ErrorCode::UnresolvedDelegation);

/// `flaky` fails the task `Bad`, and `slow` never ends. Returns the run's error, and how often it was reminded.
async fn play(model: ScriptedModel) -> (Option<ErrorCode>, usize) {
    let flaky = define_agent("flaky").model(ScriptedModel::new(|request| match request.last_user_text() {
        "Bad" => Reply::fail(subthread::model::ModelError::fatal("no")),
        _ => Reply::text("Fine"),
    }));
    let tool = roster(&[&flaky, &echo("echo"), &gated("slow", &Gate::new())]).allow_background().fail_closed();
    let state = finish(App::new().agent(lead(&model, tool))).await;
    (run_error(&state), format!("{:?}", model.requests().pop().unwrap().turns).matches("cannot finish yet").count())
}

fn then_done(steps: Vec<Reply>) -> ScriptedModel {
    by_step(move |step, _| steps.get(step).cloned().unwrap_or(Reply::text("Done.")))
}

#[tokio::test]
async fn a_run_that_only_checked_on_its_child_is_reminded_once_and_then_fails() {
    let model = then_done(vec![background("slow", "Go"), Reply::call("subagent_status", json!({}))]);
    assert_eq!(play(model).await, (UNRESOLVED, 1));
}

#[tokio::test]
async fn a_wait_resolves_a_child_and_so_does_a_cancel_after_the_reminder() {
    let model = then_done(vec![background("echo", "Go"), Reply::call("subagent_wait", json!({}))]);
    assert_eq!(play(model).await, (None, 0));

    let model = by_step(|step, runs| match step {
        0 => background("slow", "Go"),
        2 => Reply::call("subagent_cancel", json!({ "runId": runs[0] })),
        _ => Reply::text("Done."),
    });
    assert_eq!(play(model).await, (None, 1));
}

#[tokio::test]
async fn a_failure_is_made_good_only_by_a_later_success_of_its_agent_or_its_task() {
    let failed = || delegate_to("flaky", "Bad");
    for (steps, expected) in [
        (vec![failed()], (UNRESOLVED, 1)),
        (vec![background("flaky", "Bad"), Reply::call("subagent_wait", json!({}))], (UNRESOLVED, 1)),
        (vec![failed(), delegate_to("echo", "Other")], (UNRESOLVED, 1)),
        (vec![delegate_to("flaky", "Other"), failed()], (UNRESOLVED, 1)),
        (vec![failed(), delegate_to("flaky", "Other")], (None, 0)),
        (vec![failed(), Reply::text("Done."), delegate_to("echo", "Bad")], (None, 1)),
    ] {
        assert_eq!(play(then_done(steps)).await, expected);
    }
}
