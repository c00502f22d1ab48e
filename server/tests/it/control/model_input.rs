//! What models really send.

use super::*;

/// The state after a model made this one reply, and the result that it was given.
async fn after(reply: Reply) -> (ThreadState, String, TestRuntime) {
    let model = script([reply, say("Done.")]);
    let root = parent("support", &model, &[&echo("helper"), &echo("checker")]);
    let (runtime, _) = start(app(&[&root.tool("unknown", StubTool::returning("ran").tool())])).await;
    (at_rest(&runtime).await, results(&model).remove(0), runtime)
}

#[tokio::test]
async fn blanks_are_absent_and_a_quoted_false_is_false() {
    for flag in [json!(null), json!("False"), json!("")] {
        let input = json!({ "agent": "helper", "task": "Help", "threadId": "", "runInBackground": flag });
        let (state, ..) = after(Reply::call("subagent", input)).await;
        assert_eq!(calls(&state)[0].output().unwrap()["text"], "helper: Help");
    }
}

#[tokio::test]
async fn an_invented_thread_id_is_an_error_that_says_to_omit_it() {
    for id in ["thr_123", "main", "a\0b"] {
        let (_, result, runtime) =
            after(Reply::call("subagent", json!({ "agent": "helper", "task": "Help", "threadId": id }))).await;
        assert!(result.contains("Omit threadId"), "{result}");
        let everything = AdminThreadQuery { include_hidden: true, ..Default::default() };
        assert_eq!(runtime.admin(()).unwrap().threads().list(everything).await.unwrap().items.len(), 1);
    }
}

#[tokio::test]
async fn an_unknown_tool_or_key_is_an_error_that_lists_the_valid_ones() {
    for name in ["search", "not a name!"] {
        assert!(after(call(name)).await.1.contains("subagent, unknown"));
    }
    assert!(after(delegate_to("nobody", "Help")).await.1.contains("helper, checker"));
}

#[tokio::test]
async fn malformed_arguments_do_not_run_and_the_model_is_told() {
    for (arguments, told) in
        [(r#"{"task":"ab"#, "cut off"), ("[1]", "JSON object"), ("{oops}", "not JSON"), ("{}", "agent")]
    {
        let (state, result, _) = after(Reply::empty().and_raw_call("subagent", arguments)).await;
        assert!(result.contains(told) && calls(&state)[0].input.is_object(), "{result}");
        assert_eq!(endings(&state), ["invalid_tool_call"]);
    }
}

#[tokio::test]
async fn an_answer_beside_a_call_survives_an_empty_last_turn() {
    let child_model = script([say("The answer.").and_call("log", json!({})), Reply::empty()]);
    let child = agent("helper", &child_model).tool("log", StubTool::returning("ok").tool());
    let (runtime, _) =
        start(app(&[&parent("support", &script([delegate_to("helper", "Help"), say("Done.")]), &[&child])])).await;
    assert_eq!(calls(&at_rest(&runtime).await)[0].output().unwrap()["text"], "The answer.");
}
