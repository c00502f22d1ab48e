//! Children behind AG-UI. The `.sse` files are what `tests/remote/agents.py` sent, less LangGraph's raw events.

use std::time::Duration;

use axum::response::Response;
use serde_json::{Value, json};
use subthread::{
    Agent, App, DelegationStatus, ErrorCode, FilePart, Limits, PermissionMode, RunStatus, Runtime, Stop, ThreadClient,
    define_agent, define_remote_agent, define_subagent_tool,
    model::AgUi,
    protocol::SubagentToolData,
    specialist,
    testing::{Reply, ScriptedModel, TestApp, TestRuntime},
};

use crate::{models::server::*, support::*};

/// It hands each message to the remote agent.
fn parent(remote: &Agent) -> Agent {
    let model = ScriptedModel::new(|request| match request.last_results() {
        [] => delegate_to("orders", request.last_user_text()),
        _ => Reply::text("Done."),
    });
    let roster = define_subagent_tool("test.v1").agent("orders", specialist(remote, "Finds orders.").with_files());
    define_agent("support").model(model).tool("subagent", roster)
}

fn app(remote: Agent) -> App {
    App::new().agent(parent(&remote)).child_agent(remote)
}

fn remote(server: &Server) -> Agent {
    define_remote_agent("orders", AgUi::new(format!("{}/agent/", server.url)).token("secret-token"))
}

async fn start(answers: impl IntoIterator<Item = Response>) -> (Server, TestRuntime) {
    let server = Server::answering(answers).await;
    let runtime = TestRuntime::open(app(remote(&server))).await.unwrap();
    (server, runtime)
}

async fn card_after(runtime: &Runtime, runs: usize) -> SubagentToolData {
    cards(&idle_after(&main_thread(runtime), runs).await).pop().unwrap()
}

async fn ask(runtime: &Runtime) -> SubagentToolData {
    main_thread(runtime).send("Find my orders").await.unwrap();
    card_after(runtime, 1).await
}

fn child(runtime: &Runtime, card: &SubagentToolData) -> ThreadClient {
    runtime.client(()).unwrap().agent("orders").thread(&card.thread_id)
}

fn said(text: &str) -> Value {
    json!({ "type": "TEXT_MESSAGE_CHUNK", "delta": text })
}

fn finished() -> Value {
    json!({ "type": "RUN_FINISHED" })
}

/// An agent that starts a tool and never ends, and what resolves when its client hangs up.
fn stuck() -> (Response, tokio::sync::oneshot::Receiver<()>) {
    use futures_util::{StreamExt, stream};
    let call = json!({ "type": "TOOL_CALL_START", "toolCallId": "1", "toolCallName": "dig" });
    let start = framed([said("Digging."), call, json!({ "type": "TOOL_CALL_END", "toolCallId": "1" })]);
    let (held, dropped) = tokio::sync::oneshot::channel();
    let body = stream::iter([start]).chain(stream::pending()).map(move |chunk| {
        let _held = &held;
        Ok::<_, std::io::Error>(chunk)
    });
    (streamed(axum::body::Body::from_stream(body)), dropped)
}

async fn until_digging(runtime: &Runtime) {
    main_thread(runtime).send("Dig").await.unwrap();
    until(&main_thread(runtime), |state| cards(state).iter().any(|it| it.activity.as_deref() == Some("dig"))).await;
}

#[tokio::test]
async fn a_remote_run_becomes_an_ordinary_child_thread() {
    for (recording, tokens) in [(include_str!("pydantic-orders.sse"), 0), (include_str!("langgraph-orders.sse"), 26)] {
        let (server, runtime) = start([streamed(recording)]).await;
        let card = ask(&runtime).await;
        assert_eq!(
            (card.status, card.result_preview.as_deref(), card.usage.tokens()),
            (DelegationStatus::Completed, Some("Found 2 orders."), tokens)
        );
        let state = child(&runtime, &card).state().await.unwrap();
        assert_eq!(texts(&state), ["Find my orders", "Looking up.", "Found 2 orders."]);
        let shown: Vec<_> = calls(&state).iter().map(|it| json!([it.name(), it.input, it.output()])).collect();
        let lookup = |order| json!(["lookup", { "order": order }, { "order": order, "status": "shipped" }]);
        assert_eq!(shown, [lookup("A1"), lookup("B2")]);

        let [request] = &server.received()[..] else { panic!("not one request") };
        assert_eq!(request.uri, "/agent/");
        assert_eq!(request.headers["authorization"], "Bearer secret-token");
    }
}

#[tokio::test]
async fn a_later_run_is_sent_the_whole_thread_with_its_files() {
    let (server, runtime) =
        start([streamed(include_str!("pydantic-orders.sse")), events([said("Yes."), finished()])]).await;
    let child = child(&runtime, &ask(&runtime).await);
    let input = subthread::SendInput::from("This one?").with_files([FilePart::new("image/png", b"\x89PNG")]);
    assert_eq!(child.send(input).await.unwrap().wait().await.unwrap().text, "Yes.");

    let body = server.body(1);
    let messages = body["messages"].as_array().unwrap();
    let roles: Vec<_> = messages.iter().map(|it| it["role"].as_str().unwrap()).collect();
    assert_eq!(roles, ["user", "assistant", "tool", "assistant", "tool", "assistant", "user"]);
    assert_eq!(messages[1]["toolCalls"][0]["id"], messages[2]["toolCallId"]);
    assert_eq!(
        messages[6]["content"][1],
        json!({ "type": "image", "source": { "type": "data", "mimeType": "image/png", "value": "iVBORw==" } })
    );
    assert_ne!(body["threadId"], server.body(0)["threadId"]);
}

#[tokio::test]
async fn a_failure_is_reported_without_its_text_and_never_retried() {
    let failed = "The remote agent failed.";
    let asked = "The remote agent stopped to ask for an approval or an answer, which it cannot be given from here.";
    for (answer, message) in [
        (streamed(include_str!("pydantic-fail.sse")), failed),
        (streamed(include_str!("langgraph-fail.sse")), failed),
        (streamed(include_str!("pydantic-refund.sse")), asked),
        (streamed(include_str!("langgraph-refund.sse")), asked),
        (events([said("Half an ans")]), failed),
        (events([json!("<html>")]), failed),
        (refusal(503, "overloaded"), failed),
    ] {
        let (server, runtime) = start([answer]).await;
        let card = ask(&runtime).await;
        assert_eq!((card.status, card.error.map(|it| it.message)), (DelegationStatus::Failed, Some(message.into())));
        assert_eq!(server.received().len(), 1);
    }
}

#[tokio::test]
async fn an_answer_is_found_in_each_form_that_the_protocol_allows() {
    let snapshot = json!({ "type": "MESSAGES_SNAPSHOT", "messages": [{ "role": "assistant", "content": "Yes." }] });
    let nested = json!({ "type": "TEXT_MESSAGE_CONTENT", "delta": "No.", "subagentRunId": "inner" });
    let chunk = json!({ "type": "TOOL_CALL_CHUNK", "toolCallId": "1", "toolCallName": "look", "delta": "{}" });
    let result = json!({ "type": "TOOL_CALL_RESULT", "toolCallId": "1", "content": "seen" });
    for (answer, outputs) in [
        (vec![snapshot, finished()], vec![]),
        (vec![json!({ "type": "RUN_FINISHED", "result": "Yes." })], vec![]),
        (vec![nested, json!({ "type": "NEW_KIND" }), said("Yes."), finished()], vec![]),
        (vec![chunk, result, said("Yes."), finished()], vec![json!("seen")]),
    ] {
        let (_server, runtime) = start([events(answer)]).await;
        let card = ask(&runtime).await;
        assert_eq!(card.result_preview.as_deref(), Some("Yes."));
        let state = child(&runtime, &card).state().await.unwrap();
        assert_eq!(calls(&state).iter().filter_map(|it| it.output().cloned()).collect::<Vec<_>>(), outputs);
    }
}

#[tokio::test]
async fn a_typed_result_is_checked_and_repaired() {
    let server = Server::answering([events([said("Two"), finished()]), events([said("2"), finished()])]).await;
    let runtime = open(app(remote(&server).output::<u32>())).await;
    assert_eq!(ask(&runtime).await.output, Some(json!(2)));
    assert!(server.body(0)["messages"][1]["content"].as_str().unwrap().contains("JSON Schema"));
}

#[tokio::test]
async fn a_stop_and_a_deadline_each_hang_up() {
    for code in [ErrorCode::Cancelled, ErrorCode::TimedOut] {
        let (answer, hung_up) = stuck();
        let (_server, runtime) = start([answer]).await;
        until_digging(&runtime).await;
        match code {
            ErrorCode::Cancelled => drop(main_thread(&runtime).stop(Stop::default()).await.unwrap()),
            _ => runtime.advance(Duration::from_secs(601)),
        }
        assert_eq!(card_after(&runtime, 1).await.error.unwrap().code, code);
        tokio::time::timeout(Duration::from_secs(30), hung_up).await.unwrap().unwrap_err();
    }
}

#[tokio::test]
async fn a_run_that_a_crash_cut_off_fails_and_is_not_sent_again() {
    let (server, mut runtime) = start([stuck().0]).await;
    until_digging(&runtime).await;
    runtime.crash_and_reopen().await.unwrap();
    assert_eq!(card_after(&runtime, 1).await.error.unwrap().code, ErrorCode::OutcomeUnknown);
    assert_eq!(server.received().len(), 1);

    let (server, mut runtime) = start([endless(framed([said("Thinking")]), ":\n", Duration::from_secs(1))]).await;
    main_thread(&runtime).send("Think").await.unwrap();
    server.asked().await;
    runtime.crash_and_reopen().await.unwrap();
    assert_eq!(card_after(&runtime, 1).await.error.unwrap().code, ErrorCode::OutcomeUnknown);
    assert_eq!(server.received().len(), 1);
}

#[tokio::test]
async fn what_a_remote_agent_cannot_do_is_refused_when_the_app_is_built() {
    let remote = || define_remote_agent("orders", AgUi::new("http://127.0.0.1/never-called"));
    let under = |bound: fn(Agent) -> Agent| App::new().agent(bound(parent(&remote())));
    for (app, words) in [
        (app(remote()).limits(Limits::new().tree_tokens(1000)), "a token or cost budget, which the app sets"),
        (under(|it| it.limits(Limits::new().run_tokens(1000))), "budget, which agent \"support\" sets"),
        (under(|it| it.permission_mode(PermissionMode::ReadOnly)), "a permission mode"),
        (under(|it| it.approval_policy(|_| true)), "an approval policy"),
        (under(|it| it.working_directory("/srv")), "a working directory"),
        (app(remote().instructions("Be brief.")), "cannot be given instructions"),
        (app(define_remote_agent("orders", AgUi::new("orders.internal"))), "its URL is not"),
    ] {
        let message = TestRuntime::open(app).await.err().unwrap().message;
        assert!(message.contains("Agent \"orders\": ") && message.contains(words), "{message}");
    }
}

#[tokio::test]
async fn a_rosters_budget_is_refused_for_a_remote_agent_anywhere_below_it() {
    let lead = parent(&define_remote_agent("orders", AgUi::new("http://127.0.0.1/never-called")));
    let roster =
        define_subagent_tool("top.v1").agent("lead", specialist(&lead, "Leads.").limits(Limits::new().run_tokens(9)));
    let message =
        TestRuntime::open(App::new().agent(echo("top").tool("subagent", roster))).await.err().unwrap().message;
    assert!(message.contains("the remote agent \"orders\" cannot be held to a token or cost budget"), "{message}");
}

#[tokio::test]
async fn a_test_can_stub_a_remote_child() {
    let app = app(define_remote_agent("orders", AgUi::new("http://127.0.0.1/never-called")));
    let runtime = TestRuntime::open(TestApp::from(app).child("orders", "Stubbed.")).await.unwrap();
    assert_eq!(ask(&runtime).await.result_preview.as_deref(), Some("Stubbed."));
    assert_eq!(main_thread(&runtime).state().await.unwrap().runs[0].status, RunStatus::Completed);
}

fn digging() -> String {
    let call = json!({ "type": "TOOL_CALL_START", "toolCallId": "1", "toolCallName": "dig" });
    framed([call, json!({ "type": "TOOL_CALL_END", "toolCallId": "1" })])
}

#[tokio::test]
async fn a_message_that_steers_it_during_a_call_is_sent_once_the_remote_run_has_ended() {
    use futures_util::{StreamExt, stream};
    let gate = subthread::testing::Gate::new();
    let passing = gate.clone();
    let rest = stream::once(async move {
        passing.pass().await;
        framed([json!({ "type": "TOOL_CALL_RESULT", "toolCallId": "1", "content": "" }), said("All."), finished()])
    });
    let body = stream::iter([digging()]).chain(rest).map(Ok::<_, std::io::Error>);
    let (server, runtime) =
        start([streamed(axum::body::Body::from_stream(body)), events([said("The open ones."), finished()])]).await;
    until_digging(&runtime).await;
    let card = cards(&main_thread(&runtime).state().await.unwrap()).remove(0);
    let steer = subthread::SendInput { when_busy: Some(subthread::WhenBusy::Steer), .."Only open ones".into() };
    child(&runtime, &card).send(steer).await.unwrap();
    gate.open();

    assert_eq!(card_after(&runtime, 1).await.result_preview.as_deref(), Some("The open ones."));
    assert_eq!(server.body(1)["messages"].as_array().unwrap().last().unwrap()["content"], "Only open ones");
}

#[cfg(feature = "prometheus")]
#[tokio::test]
async fn its_tool_names_make_no_metric_labels() {
    let server = Server::answering([streamed(include_str!("pydantic-orders.sse"))]).await;
    let metrics = subthread::Metrics::new();
    ask(&open(app(remote(&server)).metrics(&metrics)).await).await;
    let page = metrics.render();
    assert!(page.contains("tool=\"remote\"") && !page.contains("lookup"), "{page}");
}
