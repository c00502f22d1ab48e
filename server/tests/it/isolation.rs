//! What passes between a parent and its child, and what does not.

use serde_json::json;
use subthread::{
    App, Background, Completion, DelegationStatus, Error, ErrorCode, RunContext, Stop, SubagentCall, Visibility,
    define_agent, define_subagent_tool,
    model::ModelError,
    specialist,
    testing::{Gate, Reply, ScriptedModel, StubTool},
};
use tokio::sync::mpsc::unbounded_channel;

use crate::support::*;

#[tokio::test]
async fn a_child_has_only_its_task_and_its_own_tools_context_and_roster() {
    let child_model = ScriptedModel::always(Reply::text("Found."));
    let below = define_subagent_tool("below.v1").agent("clerk", specialist(&echo("clerk"), "Files."));
    let child = define_agent("child")
        .runtime_context(async |run: RunContext| Ok(format!("the child's, for {}", run.identity)))
        .instructions_with(async |run| Ok(run.context.to_string()))
        .model(child_model.clone())
        .tool("ask", below);
    let steps = [delegate_to("child", "Look"), delegate_to("child", "Look"), delegate_to("clerk", "File")];
    let model = ScriptedModel::replies(steps.into_iter().chain([Reply::text("Done.")]));
    let parent = define_agent("parent")
        .runtime_context(async |_: RunContext| Ok("the parent's"))
        .instructions("Lead.")
        .model(model.clone())
        .tool("pay", StubTool::returning(()).tool())
        .tool("subagent", define_subagent_tool("test.v1").agent("child", specialist(&child, "Looks.")));
    let app = App::new().agent(parent).child_agent(child).scope_key(|user: String| user);
    let client = open(app).await.client("ada").unwrap();
    client.thread("main").send("A confidence").await.unwrap().wait().await.unwrap();

    let tools = |model: &ScriptedModel| Vec::from_iter(model.requests()[0].tools.iter().map(|it| it.name.clone()));
    assert_eq!(json!([tools(&model), tools(&child_model)]), json!([["pay", "subagent"], ["ask"]]));
    let second = &child_model.requests()[1];
    assert_eq!((second.turns.len(), second.last_user_text()), (1, "Look"));
    assert_eq!(second.instructions, "the child's, for \"ada\"");
    assert!(model.requests()[3].last_results()[0].result.content.contains("Choose one of: child."));

    let cards = cards(&client.thread("main").state().await.unwrap());
    assert_ne!(cards[0].thread_id, cards[1].thread_id);
    let summary = client.agent("child").thread(&cards[0].thread_id).state().await.unwrap().thread.unwrap();
    assert_eq!(
        (summary.parent_thread_id, summary.category, summary.list_visibility),
        (Some("main".into()), None, Visibility::Hidden)
    );
}

#[tokio::test]
async fn either_mapper_bars_direct_sends_and_neither_leaves_the_callers_scope() {
    let child = echo("child");
    let tool = define_subagent_tool("test.v1")
        .agent("identity", specialist(&child, "Helps.").identity(async |_| Ok(json!("bob"))))
        .agent("data", specialist(&child, "Helps.").client_data(async |_| Ok(json!({ "depth": 2 }))));
    let model =
        ScriptedModel::replies([delegate_to("identity", "Go"), delegate_to("data", "Go"), Reply::text("Done.")]);
    let parent = define_agent("parent").model(model).tool("subagent", tool);
    let runtime = open(App::new().agent(parent).child_agent(child).scope_key(|user: String| user)).await;
    let thread = runtime.client("ada").unwrap().thread("main");
    thread.send("Go").await.unwrap().wait().await.unwrap();

    let cards = cards(&thread.state().await.unwrap());
    assert_eq!(cards.len(), 2);
    for card in cards {
        let child = |user| runtime.client(user).unwrap().agent("child").thread(&card.thread_id);
        assert_eq!(texts(&child("ada").state().await.unwrap()), ["Go", "child: Go"]);
        assert_eq!(child("ada").send("Hi").await.unwrap_err().code, ErrorCode::ThreadDirectExecution);
        assert_eq!(child("bob").state().await.unwrap_err().code, ErrorCode::ThreadNotFound);
    }
}

#[tokio::test]
async fn a_mapper_that_fails_or_is_stopped_starts_no_child() {
    let (child_model, (signals, mut signalled)) = (ScriptedModel::replies([]), unbounded_channel());
    let frame = move |call: SubagentCall| {
        signals.send(call.signal).unwrap();
        async move {
            if call.task == "Fail" { Err(Error::public("No such project.")) } else { std::future::pending().await }
        }
    };
    let entry = specialist(&define_agent("child").model(child_model.clone()), "Helps.").task(frame);
    let model = ScriptedModel::replies([delegate_to("child", "Fail"), delegate_to("child", "Hang")]);
    let tool = define_subagent_tool("test.v1").agent("child", entry);
    let runtime = open(App::new().agent(define_agent("parent").model(model.clone()).tool("subagent", tool))).await;
    main_thread(&runtime).send("Go").await.unwrap();

    signalled.recv().await.unwrap();
    let signal = signalled.recv().await.unwrap();
    assert!(!signal.is_cancelled());
    main_thread(&runtime).stop(Stop::default()).await.unwrap();
    signal.cancelled().await;
    assert!(model.requests()[1].last_results()[0].result.content.contains("No such project."));
    assert!(cards(&main_thread(&runtime).state().await.unwrap()).is_empty() && child_model.requests().is_empty());
}

#[tokio::test]
async fn on_complete_hears_of_a_failure_and_of_a_cancellation() {
    let (gate, (outcomes, mut heard)) = (Gate::new(), unbounded_channel());
    let held = gate.clone();
    let child = define_agent("child").model(ScriptedModel::new(move |request| match request.last_user_text() {
        "Fail" => Reply::fail(ModelError::fatal("no")),
        _ => Reply::empty().and_wait(&held),
    }));
    let on_complete = move |Completion { task, outcome, .. }: Completion| {
        outcomes.send((task, outcome.status, outcome.error.map(|error| error.code))).unwrap();
        async { Ok(None) }
    };
    let tool = define_subagent_tool("test.v1")
        .agent("child", specialist(&child, "Helps."))
        .background(Background::new().cancel_with_parent().on_complete(on_complete));
    let model =
        ScriptedModel::replies([background("child", "Fail"), background("child", "Hang"), Reply::text("On it.")]);
    let runtime = open(App::new().agent(define_agent("parent").model(model).tool("subagent", tool))).await;
    main_thread(&runtime).send("Go").await.unwrap().wait().await.unwrap();

    assert_eq!(heard.recv().await, Some(("Fail".into(), DelegationStatus::Failed, Some(ErrorCode::ModelError))));
    gate.reached().await;
    main_thread(&runtime).stop(Stop::default()).await.unwrap();
    assert_eq!(heard.recv().await, Some(("Hang".into(), DelegationStatus::Cancelled, Some(ErrorCode::Cancelled))));
}
