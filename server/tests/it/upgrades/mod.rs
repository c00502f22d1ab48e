//! Every version must open and resume the databases that earlier ones wrote.

mod write;

use std::path::{Path, PathBuf};

use serde_json::json;
use sqlx::{
    Connection, Executor, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode},
};
use subthread::{
    Admin, Answer, App, ErrorCode, RunStatus, Runtime, ThreadClient, UsageQuery, define_agent, define_subagent_tool,
    protocol::ToolState,
    specialist,
    testing::{Gate, Reply, ScriptedModel, StubTool, next_action},
};
use tempfile::TempDir;

use crate::support::*;

/// The app that wrote the databases. Its names are stored in them.
struct Desk {
    app: App,
    /// Holds the slow tasks and the payment.
    gate: Gate,
    pay: StubTool,
    refund: StubTool,
}

impl Desk {
    fn new() -> Self {
        let gate = Gate::new();
        let (pay, refund) = (StubTool::returning("Paid.").behind(&gate), StubTool::returning("Refunded."));
        let held = gate.clone();
        let model = ScriptedModel::new(move |request| match (request.last_results(), request.last_user_text()) {
            ([_, ..], _) => Reply::text("Done."),
            (_, "finished") => delegate_to("clerk", "Quick"),
            (_, "running") => delegate_to("clerk", "Slow").and_call("pay", json!({})),
            (_, "background") => background("clerk", "Slow"),
            (_, "waiting") => delegate_to("clerk", "Refund"),
            (_, "Refund") => Reply::call("refund", json!({ "order": 7 })),
            (_, "Slow") => Reply::empty().and_wait(&held).and_text("At last."),
            _ => Reply::text("Noted."),
        });
        let clerk = define_agent("clerk").model(model.clone()).tool("refund", refund.tool().needs_approval());
        let subagent = define_subagent_tool("desk.v1").agent("clerk", specialist(&clerk, "Helps.")).allow_background();
        let lead = define_agent("lead").model(model).tool("subagent", subagent).tool("pay", pay.tool());
        Self { app: App::new().agent(lead).child_agent(clerk).scope_key(|user: String| user), gate, pay, refund }
    }
}

fn thread(runtime: &Runtime, id: &str) -> ThreadClient {
    runtime.client("acme").unwrap().thread(id)
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/upgrades/databases")
}

/// Each release's database, of the kind that the tests run on.
fn releases() -> Vec<PathBuf> {
    let extension = if postgres().is_some() { "sql" } else { "sqlite" };
    let files = folder().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> = files.filter(|file| file.extension().is_some_and(|it| it == extension)).collect();
    assert!(!files.is_empty(), "There is no .{extension} database. Run `npm run generate:databases`.");
    files
}

/// The URL of a copy.
async fn restore(release: &Path, scratch: &TempDir) -> String {
    let url = lasting_database(scratch);
    match url.strip_prefix("sqlite://") {
        Some(file) => drop(std::fs::copy(release, file).unwrap()),
        None => on_postgres(&url, &std::fs::read_to_string(release).unwrap()).await,
    }
    url
}

/// Runs statements that have `{schema}` for the URL's.
#[cfg_attr(not(feature = "postgres"), allow(unused_variables))]
async fn on_postgres(url: &str, statements: &str) {
    #[cfg(feature = "postgres")]
    {
        let statements = sqlx::AssertSqlSafe(statements.replace("{schema}", schema_of(url)));
        sqlx::PgConnection::connect(url).await.unwrap().execute(statements).await.unwrap();
    }
}

fn schema_of(url: &str) -> &str {
    url.split_once("schema=").unwrap().1
}

#[tokio::test]
async fn each_releases_database_opens_and_its_work_resumes() {
    for release in releases() {
        let (scratch, desk) = (TempDir::new().unwrap(), Desk::new());
        desk.gate.open();
        let opened = Runtime::open(desk.app, &restore(&release, &scratch).await).await;
        let runtime =
            opened.expect("change the schema in a new migration, or before a release run `npm run generate:databases`");

        let finished = thread(&runtime, "finished").state().await.unwrap();
        let child = runtime.client("acme").unwrap().agent("clerk").thread(&cards(&finished)[0].thread_id);
        assert_eq!(texts(&finished), ["finished", "Done."]);
        child.send("More").await.unwrap();
        assert_eq!(texts(&idle_after(&child, 2).await), ["Quick", "Noted.", "More", "Noted."]);

        let running = idle_after(&thread(&runtime, "running"), 2).await;
        assert_eq!(texts(&running), ["running", "Done.", "Queued", "Noted."]);
        assert_eq!(calls(&running)[0].output().unwrap()["text"], "At last.");
        assert!(matches!(
            calls(&running)[1].state,
            ToolState::OutputError { error_code: ErrorCode::OutcomeUnknown, .. }
        ));
        assert!(desk.pay.inputs().is_empty());

        let woken = idle_after(&thread(&runtime, "background"), 2).await;
        assert_eq!(texts(&woken), ["background", "Done.", "Noted."]);

        let waiting = thread(&runtime, "waiting");
        waiting.answer(next_action(&waiting).await.action_id, Answer::approve()).await.unwrap();
        assert_eq!(idle_after(&waiting, 1).await.runs[0].status, RunStatus::Completed);
        assert_eq!(desk.refund.inputs(), [json!({ "order": 7 })]);

        let admin = runtime.admin("acme").unwrap();
        assert_eq!(admin.usage(UsageQuery::default()).await.unwrap().runs, 11);
        runtime.shutdown().await;
    }
}

#[tokio::test]
async fn a_database_from_a_newer_version_is_refused_untouched() {
    const LATER: &str = "(version, description, success, checksum, execution_time) VALUES (999, 'later', true, '', 0)";
    let scratch = TempDir::new().unwrap();
    let url = restore(&releases()[0], &scratch).await;
    let refuse = async || {
        let (served, read) = (Runtime::open(Desk::new().app, &url).await.err(), Admin::open(&url, "acme").await.err());
        for error in [served, read] {
            assert!(error.as_ref().is_some_and(|it| it.message.contains("a newer version of Subthread")), "{error:?}");
        }
    };

    if let Some(file) = url.strip_prefix("sqlite://") {
        let options = SqliteConnectOptions::new().filename(file).journal_mode(SqliteJournalMode::Wal);
        let mut newer = SqliteConnection::connect_with(&options).await.unwrap();
        let migrate = format!("INSERT INTO _sqlx_migrations {}", LATER.replace("''", "x''"));
        newer.execute(sqlx::AssertSqlSafe(migrate)).await.unwrap();
        newer.close().await.unwrap();
        let before = std::fs::read(file).unwrap();
        refuse().await;
        assert!(std::fs::read(file).unwrap() == before);
        assert_eq!(std::fs::read(format!("{file}-wal")).unwrap_or_default().len(), 0);
    } else {
        on_postgres(&url, &format!("INSERT INTO {{schema}}.subthread_migrations {LATER}")).await;
        let before = write::dump(&url);
        refuse().await;
        assert!(write::dump(&url) == before);
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_new_sqlite_database_is_for_its_owner_alone() {
    use std::os::unix::fs::PermissionsExt;
    let scratch = TempDir::new().unwrap();
    let file = format!("{}/agents.db", scratch.path().display());
    let _runtime = Runtime::open(Desk::new().app, &format!("sqlite://{file}")).await.unwrap();
    for file in [format!("{file}-wal"), file] {
        assert_eq!(std::fs::metadata(&file).unwrap().permissions().mode() & 0o077, 0, "{file}");
    }
}
