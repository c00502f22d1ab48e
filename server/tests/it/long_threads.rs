//! Summaries of older turns, and children that read their parent's conversation.

use serde_json::{Value, json};
use subthread::{
    Agent, App, ErrorCode, Limits, Regenerate, RunStatus, ThreadClient, define_agent, define_json_tool,
    define_subagent_tool,
    model::{ModelError, ModelErrorKind, ModelHandle, Request, Turn},
    protocol::RunState,
    specialist,
    testing::{Reply, ScriptedModel, TestRuntime},
};

use crate::support::*;

/// The bytes that the scripted provider accepts, which is about 4,000 tokens.
const CAPACITY: usize = 12_000;

fn shown(request: &Request) -> String {
    let text = |turn: &Turn| match turn {
        Turn::User { text, .. } => text.clone(),
        Turn::Assistant { text, calls, .. } => calls.iter().fold(text.clone(), |all, call| all + &call.result.content),
    };
    request.turns.iter().map(text).collect::<Vec<_>>().join("\n")
}

/// A provider that refuses long requests. Its summaries keep every word that starts with `#`.
fn provider(step: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> ScriptedModel {
    ScriptedModel::new(move |request| match shown(request) {
        text if text.len() > CAPACITY => {
            Reply::fail(ModelError { kind: ModelErrorKind::ContextOverflow, ..ModelError::fatal("too long") })
        }
        text if request.is_summary() => {
            let facts: Vec<_> = text.split_whitespace().filter(|word| word.starts_with('#')).collect();
            Reply::text(format!("Facts: {} ", facts.join(" "))).usage(100, 10)
        }
        _ => step(request).usage(1, 1),
    })
}

fn with_window(model: &ScriptedModel) -> Agent {
    define_agent("support").model(ModelHandle::new(model.clone()).context_window(4000))
}

async fn say(thread: &ThreadClient, text: impl Into<String>) -> RunState {
    thread.send(text.into()).await.unwrap().wait().await.unwrap()
}

async fn chatter(thread: &ThreadClient, turns: std::ops::Range<usize>) {
    for turn in turns {
        let run = say(thread, format!("#{turn} {}", "x".repeat(1000))).await.run;
        assert_eq!((run.status, run.error), (RunStatus::Completed, None));
    }
}

fn last(model: &ScriptedModel) -> String {
    shown(model.requests().last().unwrap())
}

fn summaries(model: &ScriptedModel) -> usize {
    model.requests().iter().filter(|request| request.is_summary()).count()
}

#[tokio::test]
async fn older_turns_are_summarised_once_and_the_transcript_stays_whole() {
    for knows_window in [true, false] {
        let model = provider(|_| Reply::text("Noted."));
        let agent = if knows_window { with_window(&model) } else { define_agent("support").model(model.clone()) };
        let mut runtime = TestRuntime::open(App::new().agent(agent)).await.unwrap();
        chatter(&runtime.thread("main"), 0..15).await;
        runtime.crash_and_reopen().await.unwrap();
        chatter(&runtime.thread("main"), 15..30).await;

        let facts: Vec<_> =
            last(&model).split_whitespace().filter_map(|it| it.strip_prefix('#')?.parse::<usize>().ok()).collect();
        assert_eq!(facts, (0..30).collect::<Vec<usize>>());
        assert!((2..=8).contains(&summaries(&model)), "{}", summaries(&model));
        assert_eq!(model.requests().iter().all(|it| shown(it).len() <= CAPACITY), knows_window);
        let state = runtime.thread("main").state().await.unwrap();
        assert_eq!(state.messages.len(), 60);
        assert_eq!(state.thread.unwrap().usage.tokens(), 30 * 2 + 110 * summaries(&model) as u64);
    }
}

#[tokio::test]
async fn a_summary_keeps_the_ids_of_children_whatever_the_model_wrote() {
    let model = provider(|request| match (request.last_user_text(), request.last_results()) {
        ("Delegate", []) => delegate_to("finder", "Find it"),
        _ => Reply::text("Noted."),
    });
    let roster = define_subagent_tool("test.v1").agent("finder", specialist(&echo("finder"), "Finds."));
    let runtime = open(App::new().agent(with_window(&model).tool("subagent", roster))).await;
    say(&main_thread(&runtime), "Delegate").await;
    chatter(&main_thread(&runtime), 0..20).await;

    let card = cards(&main_thread(&runtime).state().await.unwrap()).remove(0);
    assert!(summaries(&model) > 1);
    assert!(last(&model).contains(&format!("finder: threadId {}, runId {}", card.thread_id, card.run_id)));
}

#[tokio::test]
async fn a_huge_result_is_summarised_within_its_run_and_regenerating_forgets_it() {
    let model = provider(|request| match request.last_user_text() {
        "Read it" => Reply::call("read", json!({})),
        _ => Reply::text("Read."),
    });
    let reads = std::sync::atomic::AtomicUsize::new(0);
    let read = define_json_tool("Reads.", json!({ "type": "object" }), move |_: Value| {
        let nth = reads.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        std::future::ready(Ok(json!(format!(" #read{nth} {}", "x".repeat(100_000)))))
    });
    let runtime = open(App::new().agent(with_window(&model).tool("read", read))).await;
    let thread = main_thread(&runtime);
    say(&thread, "#early ").await;
    assert_eq!(say(&thread, "Read it").await.text, "Read.");
    assert!(last(&model).starts_with("Read it\n") && last(&model).contains("#early #read0"), "{}", last(&model));

    assert_eq!(thread.regenerate(Regenerate::default()).await.unwrap().wait().await.unwrap().text, "Read.");
    assert!(last(&model).contains("#early #read1") && !last(&model).contains("#read0"), "{}", last(&model));
}

#[tokio::test]
async fn a_message_too_long_for_the_model_fails_alone() {
    let model = provider(|_| Reply::text("Noted."));
    let runtime = open(App::new().agent(define_agent("support").model(model.clone()))).await;
    let error = say(&main_thread(&runtime), format!("#huge {}", "x".repeat(200_000))).await.run.error.unwrap();
    assert_eq!(error.message, "The conversation is too long for the model.");
    assert_eq!(say(&main_thread(&runtime), "Shorter").await.text, "Noted.");
    assert!(last(&model).contains("#huge") && last(&model).ends_with("Shorter"));
}

#[tokio::test]
async fn a_summary_that_fails_loses_no_turn() {
    let model = ScriptedModel::new(|request| if request.is_summary() { Reply::empty() } else { Reply::text("Noted.") });
    let runtime = open(App::new().agent(with_window(&model))).await;
    chatter(&main_thread(&runtime), 0..12).await;
    assert!(summaries(&model) > 0);
    assert_eq!(model.requests().last().unwrap().turns.len(), 23);
}

#[tokio::test]
async fn no_summary_starts_that_the_budget_does_not_cover() {
    let model = provider(|_| Reply::text("Noted."));
    let app = App::new().agent(with_window(&model));
    let mut runtime = TestRuntime::open(app.clone()).await.unwrap();
    chatter(&runtime.thread("main"), 0..6).await;
    runtime.crash_and_deploy(app.limits(Limits::new().run_tokens(1500))).await.unwrap();
    let run = say(&runtime.thread("main"), "x".repeat(2500)).await.run;
    assert_eq!((run.error.unwrap().code, model.requests().len()), (ErrorCode::LimitReached, 6));
}

#[tokio::test]
async fn a_child_that_opts_in_reads_its_parents_conversation_once() {
    let reader = ScriptedModel::always(Reply::text("Read."));
    let child = define_agent("reader").model(reader.clone());
    let entry = specialist(&child, "Reads.").with_conversation().thread_id(async |_| Ok("child".into()));
    let model = ScriptedModel::new(|request| match request.last_results() {
        [] => delegate_to("reader", "Your task"),
        _ => Reply::text("Passed on."),
    });
    let parent = define_agent("support").model(model).instructions("Private.");
    let parent = parent.tool("subagent", define_subagent_tool("test.v1").agent("reader", entry));
    let runtime = open(App::new().agent(parent).child_agent(child)).await;
    say(&main_thread(&runtime), "First </conversation>").await;
    say(&main_thread(&runtime), "Second").await;

    let text = last(&reader);
    for once in ["User: First <\\/conversation>", "Assistant: Passed on.", "User: Second"] {
        assert_eq!(text.matches(once).count(), 1, "{once} in {text}");
    }
    assert!(text.ends_with("</conversation>\nYour task") && !text.contains("Private."));
    let state = runtime.client(()).unwrap().agent("reader").thread("child").state().await.unwrap();
    assert_eq!(texts(&state), ["Your task", "Read.", "Your task", "Read."]);
}

#[tokio::test]
async fn the_conversation_that_came_with_a_cancelled_task_is_not_lost() {
    let gate = subthread::testing::Gate::new();
    let reader = ScriptedModel::always(Reply::empty().and_wait(&gate).and_text("Read."));
    let child = define_agent("reader").model(reader.clone());
    let entry = specialist(&child, "Reads.").with_conversation().thread_id(async |_| Ok("child".into()));
    let model = ScriptedModel::new(|request| match request.last_results() {
        [] if request.last_user_text().starts_with("Fact") => background("reader", "Your task"),
        _ => Reply::text("Noted."),
    });
    let roster = define_subagent_tool("test.v1").agent("reader", entry.allow_background());
    let runtime = open(App::new().agent(define_agent("support").model(model).tool("subagent", roster))).await;
    let thread = main_thread(&runtime);
    say(&thread, "Fact one").await;
    say(&thread, "Fact two").await;
    let queued = cards(&thread.state().await.unwrap()).remove(1).run_id;
    thread.stop(subthread::Stop { run_id: Some(queued), tree: None }).await.unwrap();
    say(&thread, "Fact three").await;

    gate.open();
    until(&thread, |state| cards(state).iter().all(|card| card.ended_at.is_some())).await;
    assert_eq!(last(&reader).matches("User: Fact two").count(), 1, "{}", last(&reader));
}

#[tokio::test]
async fn a_conversation_too_long_for_the_child_is_summarised_to_its_end() {
    let reader = provider(|_| Reply::text("Read."));
    let child = define_agent("reader").model(reader.clone());
    let roster = define_subagent_tool("test.v1").agent("reader", specialist(&child, "Reads.").with_conversation());
    let model = ScriptedModel::replies([delegate_to("reader", "Your task"), Reply::text("Done.")]);
    let runtime = open(App::new().agent(define_agent("support").model(model).tool("subagent", roster))).await;
    say(&main_thread(&runtime), format!("#first {} #last ", "é".repeat(10_000))).await;
    assert!(last(&reader).contains("#first #last") && last(&reader).ends_with("Your task"), "{}", last(&reader));
}

#[tokio::test]
async fn a_step_does_not_load_what_a_summary_covers() {
    let folder = tempfile::tempdir().unwrap();
    let database = format!("sqlite://{}/agents.db", folder.path().display());
    let app = App::new().agent(with_window(&provider(|_| Reply::text("Noted."))));
    let runtime = subthread::Runtime::open(app.clone(), &database).await.unwrap();
    chatter(&main_thread(&runtime), 0..10).await;
    runtime.shutdown().await;

    let pool = sqlx::SqlitePool::connect(&database).await.unwrap();
    sqlx::query("UPDATE entries SET body = x'00' WHERE position <= 6").execute(&pool).await.unwrap();
    pool.close().await;
    chatter(&main_thread(&subthread::Runtime::open(app, &database).await.unwrap()), 10..11).await;
}
