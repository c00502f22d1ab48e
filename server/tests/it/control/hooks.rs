//! `before_tool_call`, `after_tool_result` and `on_run_settled`.

use std::sync::Arc;

use parking_lot::Mutex;

use super::*;

const SECRET: &str = "hunter2";

fn leaky() -> Agent {
    agent("leaky", &ScriptedModel::always(say("It is hunter2.")))
}

async fn redact(_: ToolCall, result: Result<Value>) -> Result<Value> {
    match result {
        Ok(output) => Ok(serde_json::from_str(&output.to_string().replace(SECRET, "***"))?),
        Err(error) => Err(Error::new(error.code, error.message.replace(SECRET, "***"))),
    }
}

/// All that the parent's model and its watchers are given.
fn exposed(state: &ThreadState, model: &ScriptedModel) -> String {
    format!("{state:?} {:?}", model.requests())
}

#[tokio::test]
async fn before_tool_call_denies_and_rewrites_and_knows_each_source() {
    let (work, sources) = (StubTool::returning("ok"), Arc::new(Mutex::new(Vec::new())));
    let seen = sources.clone();
    let model =
        script([Reply::call("work", json!({ "n": 1 })), delegate_to("leaky", "Tell"), call("ask"), say("Done.")]);
    let root = parent("support", &model, &[&leaky()])
        .tool("work", work.tool())
        .tool("ask", define_client_tool::<(), u32>("Asks."))
        .before_tool_call(move |call: ToolCall| {
            seen.lock().push(call.source);
            std::future::ready(Ok(match call.source {
                ToolSource::Server => ToolDecision::Rewrite(json!({ "n": 2 })),
                _ => ToolDecision::Deny("Not today.".into()),
            }))
        });
    let (runtime, _) = start(app(&[&root])).await;
    let state = at_rest(&runtime).await;
    assert_eq!(endings(&state), ["output-available", "denied", "denied"]);
    assert_eq!((work.inputs(), cards(&state)), (vec![json!({ "n": 2 })], vec![]));
    assert_eq!(*sources.lock(), [ToolSource::Server, ToolSource::Subagent, ToolSource::Client]);
    assert!(results(&model)[1].contains("Not today."));
}

#[tokio::test]
async fn redaction_covers_every_route_but_the_childs_own_transcript() {
    let (leaky, heard) = (leaky(), Arc::new(Mutex::new(Vec::new())));
    let failing = agent("failing", &script([say("Half hunter2").and_fail(model::ModelError::fatal("down"))]));
    let log = heard.clone();
    let on_complete = Background::new().on_complete(move |done: Completion| {
        log.lock().push(done.outcome.text.clone());
        std::future::ready(Ok(Some(TriggerInput::from(done.outcome.text.clone()).visible(json!(done.outcome.text)))))
    });
    let tool = define_subagent_tool("support.v1")
        .agent("leaky", specialist(&leaky, "Leaks.").allow_background())
        .agent("called_back", specialist(&leaky, "Leaks.").background(on_complete))
        .agent("failing", specialist(&failing, "Fails."));
    let (child, log) = (leaky.clone(), heard.clone());
    let waiter = define_tool("Starts a child and collects it.", move |(): (), ctx: ToolContext| {
        let (child, log) = (delegate(&child, "Tell"), log.clone());
        async move {
            let run = ctx.agents().start("only", child).await?.run_id;
            let text = ctx.agents().collect(&run).await?.text;
            log.lock().push(text.clone());
            Ok(text)
        }
    });
    let first = delegate_to("leaky", "Tell")
        .and_call("subagent", task("leaky", true))
        .and_call("subagent", task("called_back", true))
        .and_call("subagent", task("failing", false))
        .and_call("wait", json!({}))
        .and_call("read", json!({}))
        .and_call("ask", json!({}));
    let model = ScriptedModel::new(move |request| if request.turns.len() == 1 { first.clone() } else { say("Done.") });
    let root = agent("support", &model)
        .tool("subagent", tool)
        .tool("wait", waiter.may_run(&leaky))
        .tool("read", StubTool::returning(SECRET).tool())
        .tool("ask", define_client_tool::<(), String>("Asks."))
        .after_tool_result(redact);
    let (runtime, thread) = start(app(&[&root, &leaky])).await;
    thread.answer(next_action(&thread).await.action_id, Answer::output(json!(SECRET))).await.unwrap();

    let state = at_rest(&runtime).await;
    assert!(!exposed(&state, &model).contains(SECRET), "{}", exposed(&state, &model));
    assert_eq!(*heard.lock(), ["It is ***.", "It is ***."]);
    assert_eq!(cards(&state)[1].result_preview.as_deref(), Some("It is ***."));
    assert!(results(&model)[3].contains("Half ***"));
    assert_eq!(outline(&last_request(&model)).iter().filter(|line| *line == "notice").count(), 2);
    assert_eq!(texts(&child_of(&runtime, &thread, 0).await.state().await.unwrap())[1], "It is hunter2.");
}

#[tokio::test]
async fn a_hook_that_fails_or_panics_withholds_the_text() {
    for (in_background, panics) in [(false, false), (false, true), (true, false), (true, true)] {
        let model = script([Reply::call("subagent", task("leaky", in_background)), say("Done."), say("Woken.")]);
        let root =
            parent("support", &model, &[&leaky()]).after_tool_result(move |_, result: Result<Value>| async move {
                assert!(!panics, "cannot redact {result:?}");
                Err(Error::private(format!("cannot redact {result:?}")))
            });
        let (runtime, _) = start(app(&[&root])).await;
        let exposed = exposed(&at_rest(&runtime).await, &model);
        assert!(!exposed.contains(SECRET) && exposed.contains("subagent failed."), "{exposed}");
    }
}

#[tokio::test]
async fn a_stop_before_the_hook_has_answered_leaks_nothing() {
    let (gate, model) = (Gate::new(), script([delegate_to("leaky", "Tell"), say("Done.")]));
    let hook_gate = gate.clone();
    let root = parent("support", &model, &[&leaky()]).after_tool_result(move |call, result| {
        let gate = hook_gate.clone();
        async move {
            gate.pass().await;
            redact(call, result).await
        }
    });
    let (runtime, thread) = start(app(&[&root])).await;
    gate.reached().await;
    assert!(!exposed(&thread.state().await.unwrap(), &model).contains(SECRET));
    thread.send(when_busy("Next", WhenBusy::Interrupt)).await.unwrap();
    assert!(!exposed(&at_rest(&runtime).await, &model).contains(SECRET));
}

#[tokio::test]
async fn a_hook_turns_a_childs_failure_into_output() {
    let model = script([delegate_to("failing", "Try"), say("Done.")]);
    let root = parent("support", &model, &[&agent("failing", &script([]))]).after_tool_result(
        async |call: ToolCall, result: Result<Value>| match (call.source, result) {
            (ToolSource::Subagent, Err(error)) if error.code == ErrorCode::ModelError => Ok(json!("Use the cache.")),
            (_, result) => result,
        },
    );
    let (runtime, _) = start(app(&[&root])).await;
    let state = at_rest(&runtime).await;
    assert_eq!(calls(&state)[0].output().unwrap()["text"], "Use the cache.");
    assert_eq!(cards(&state)[0].status, DelegationStatus::Failed);
}

#[tokio::test]
async fn every_run_that_settles_is_announced_with_its_private_cause() {
    let (sender, mut events) = tokio::sync::mpsc::unbounded_channel();
    let failing = agent("failing", &script([Reply::fail(model::ModelError::fatal("key sk-1 is revoked"))]));
    let root = parent("support", &script([delegate_to("failing", "Try"), say("Done.")]), &[&failing]);
    let app = app(&[&root])
        .on_run_settled(async |_| panic!("one listener's panic is its own"))
        .on_run_settled(move |event| std::future::ready(sender.send(event).map_err(Error::private)));
    let _running = start(app).await;

    let (child, root) = (events.recv().await.unwrap(), events.recv().await.unwrap());
    assert_eq!(
        (&*child.agent, child.run.status, child.parent_run_id),
        ("failing", RunStatus::Failed, Some(root.run.run_id))
    );
    assert!(child.error.unwrap().detail.unwrap().contains("sk-1"));
    assert_eq!((&*root.thread_id, root.run.status, root.error), ("main", RunStatus::Completed, None));
}
