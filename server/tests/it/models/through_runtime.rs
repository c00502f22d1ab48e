//! What a run makes of each provider's awkward replies.

use std::time::Duration;

use axum::response::Response;
use serde_json::{Value, json};
use subthread::{
    App, ErrorCode, RunStatus, Runtime, Stop, define_agent, define_json_tool, define_subagent_tool,
    model::{ModelHandle, OpenAiCompatible},
    protocol::{RunState, ToolState},
    specialist,
};

use super::{
    formats::{FORMATS, Format, SIGNATURE, Said, call, text},
    server::{Server, endless, events, framed, refusal, with_header},
};
use crate::support::*;

fn app(model: ModelHandle) -> App {
    let schema = json!({ "type": "object", "properties": { "task": { "type": "string" } } });
    let tool = define_json_tool("Repeats its input.", schema, async |input: Value| Ok(input));
    App::new().agent(define_agent("support").model(model.retry_delay(Duration::from_millis(1))).tool("repeat", tool))
}

async fn turn(runtime: &Runtime) -> RunState {
    main_thread(runtime).send("Go").await.unwrap().wait().await.unwrap()
}

async fn start(format: Format, answers: impl IntoIterator<Item = Response>) -> (Server, Runtime) {
    let server = Server::answering(answers).await;
    let runtime = open(app(format.handle(&server.url))).await;
    (server, runtime)
}

#[tokio::test]
async fn calls_that_share_a_providers_id_stay_distinct() {
    for &format in FORMATS {
        let replies = [call("repeat", r#"{"task":"a"}"#), call("repeat", r#"{"task":"b"}"#), text("Done")];
        let (_server, runtime) = start(format, replies.map(|said| events(format.reply(said)))).await;
        let run = turn(&runtime).await;
        assert_eq!(
            (&*run.text, run.run.usage.input_tokens, run.run.usage.cached_input_tokens),
            ("Done", 300, 180),
            "{format:?}"
        );

        let state = main_thread(&runtime).state().await.unwrap();
        let [first, second] = calls(&state)[..] else { panic!("{state:?}") };
        assert_ne!(first.tool_call_id, second.tool_call_id);
        assert_eq!([first.output(), second.output()], [Some(&json!({ "task": "a" })), Some(&json!({ "task": "b" }))]);
    }
}

#[tokio::test]
async fn watchers_see_a_failed_attempts_text_replaced() {
    for &format in FORMATS {
        let (resume, resumed) = tokio::sync::oneshot::channel::<()>();
        let rest = async move { resumed.await.map(|()| framed([format.overloaded()])) };
        let begun = futures_util::stream::iter([Ok(framed(format.unfinished("Lost words")))]);
        let body = futures_util::StreamExt::chain(begun, futures_util::stream::once(rest));
        let broken = super::server::streamed(axum::body::Body::from_stream(body));
        let (_server, runtime) =
            start(format, [broken, events(format.unfinished("Cut")), events(format.reply(text("Whole")))]).await;

        let mut watch = main_thread(&runtime).watch().await.unwrap();
        main_thread(&runtime).send("Go").await.unwrap();
        watch.until(|state| texts(state) == ["Go", "Lost words"]).await.unwrap();
        resume.send(()).unwrap();
        let state = watch.until(|state| state.runs[0].status.is_settled()).await.unwrap();
        assert_eq!(texts(state), ["Go", "Whole"], "{format:?}");
    }
}

#[tokio::test]
async fn endless_pings_fail_the_run() {
    for &format in FORMATS {
        let server = Server::answering([endless(String::new(), format.ping(), Duration::from_millis(5))]).await;
        let model = format.handle(&server.url).retries(0).progress_deadline(Duration::from_millis(100));
        assert_eq!(turn(&open(app(model)).await).await.run.error.unwrap().code, ErrorCode::ModelError, "{format:?}");
    }
}

#[tokio::test]
async fn stop_ends_the_wait_that_a_rate_limit_asked_for() {
    for &format in FORMATS {
        let limited = with_header(refusal(429, "slow down"), "retry-after", "50");
        let (server, runtime) = start(format, [limited, events(format.reply(text("Later")))]).await;
        let run = main_thread(&runtime).send("Go").await.unwrap();
        server.asked().await;
        main_thread(&runtime).stop(Stop::default()).await.unwrap();
        assert_eq!((run.state().await.unwrap().run.status, server.received().len()), (RunStatus::Cancelled, 1));
        assert_eq!(turn(&runtime).await.text, "Later", "{format:?}");
    }
}

#[tokio::test]
async fn cut_off_arguments_do_not_run_and_the_model_is_told() {
    // Gemini sends a call whole or not at all.
    for &format in FORMATS.iter().filter(|format| **format != Format::Gemini) {
        let cut = Said { cut_off: true, ..call("repeat", r#"{"task":"ab"#) };
        let (server, runtime) = start(format, [cut, text("Sorry")].map(|said| events(format.reply(said)))).await;
        assert_eq!(turn(&runtime).await.text, "Sorry");

        let state = main_thread(&runtime).state().await.unwrap();
        assert!(matches!(
            calls(&state)[0].state,
            ToolState::OutputError { error_code: ErrorCode::InvalidToolCall, .. }
        ));
        let next = server.body(1).to_string();
        assert!(next.contains("were cut off") && !next.contains(r#"\"ab"#), "{format:?}: {next}");
    }
}

#[tokio::test]
async fn signed_thinking_is_replayed_after_a_restart_and_never_shown() {
    for &format in FORMATS {
        let folder = tempfile::tempdir().unwrap();
        let database = crate::support::lasting_database(&folder);
        let replies = [Said { thinking: "Hmm", ..call("repeat", "{}") }, text("One"), text("Two")];
        let server = Server::answering(replies.map(|said| events(format.reply(said)))).await;
        for answer in ["One", "Two"] {
            let runtime = Runtime::open(app(format.handle(&server.url)), &database).await.unwrap();
            assert_eq!(turn(&runtime).await.text, answer);
            let shown = json!(main_thread(&runtime).state().await.unwrap()).to_string();
            assert!(shown.contains("Hmm") && !shown.contains(SIGNATURE));
            runtime.halt().await;
        }
        assert!(server.body(2).to_string().contains(SIGNATURE), "{format:?}");
    }
}

#[tokio::test]
#[ignore = "needs a model server at OPENAI_BASE_URL"]
async fn a_live_model_delegates() {
    let model = OpenAiCompatible::from_env(std::env::var("OPENAI_MODEL").unwrap_or_default());
    let keeper =
        define_agent("keeper").model(model.clone()).instructions("The door code is 4711. Answer in one sentence.");
    let tool = define_subagent_tool("live.v1").agent("keeper", specialist(&keeper, "Knows the door code."));
    let support = define_agent("support").model(model).instructions("Ask the keeper, with the subagent tool.");
    let runtime = open(App::new().agent(support.tool("subagent", tool))).await;
    let run = main_thread(&runtime).send("What is the door code?").await.unwrap().wait().await.unwrap();
    assert!(run.text.contains("4711"), "{run:?}");
}

#[cfg(feature = "providers")]
#[tokio::test]
async fn a_cache_write_costs_a_quarter_more_than_other_input() {
    let server = Server::answering([events(Format::Anthropic.reply(text("Hi")))]).await;
    let price = subthread::model::Price { input: 1e6, output: 0.0, cached_input: Some(0.0) };
    let runtime = open(app(Format::Anthropic.handle(&server.url).price(price))).await;
    assert_eq!(turn(&runtime).await.run.usage.cost, Some(30.0 + 10.0 * 1.25));
}
