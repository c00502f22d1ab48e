//! From SQLite to Postgres.

use sqlx::{AssertSqlSafe, Connection, SqliteConnection};
use subthread::{
    App, Runtime, copy_database, define_agent, define_subagent_tool, specialist,
    testing::{Gate, Reply, ScriptedModel},
};

use super::Database;
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_copy_has_every_row_and_its_unsettled_work_resumes() {
    let (folder, database, gate) = (tempfile::tempdir().unwrap(), Database::new(), Gate::new());
    let (file, postgres) = (format!("sqlite://{}/agents.db", folder.path().display()), database.0.as_str());
    let slow = define_agent("slow").model(ScriptedModel::always(Reply::empty().and_wait(&gate).and_text("Dug")));
    let model = ScriptedModel::replies([background("slow", "Dig"), Reply::text("Started."), Reply::text("Woken.")]);
    let tool = define_subagent_tool("test.v1").agent("slow", specialist(&slow, "Digs.").allow_background());
    let app = App::new().agent(define_agent("support").model(model).tool("subagent", tool)).child_agent(slow);
    let copy = async || copy_database(&file, postgres, |_, _| {}).await.map_err(|error| error.message);
    assert!(copy().await.unwrap_err().starts_with("There is no database at"));

    let awkward = format!("\"a\",\\N\r\n\\.\n\0é{}", "x".repeat(2 << 20));
    let before = Runtime::open(app.clone(), &file).await.unwrap();
    main_thread(&before).send(awkward.clone()).await.unwrap();
    let state = idle_after(&main_thread(&before), 1).await;
    assert!(copy().await.unwrap_err().contains("another Subthread process is using it"));
    before.shutdown().await;

    let copied = copy().await.unwrap();
    let mut source = SqliteConnection::connect(&file).await.unwrap();
    let catalogue = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT IN ('_sqlx_migrations', 'sqlite_stat1', 'sqlite_stat4')";
    let mut rows = 0;
    for table in sqlx::query_scalar::<_, String>(catalogue).fetch_all(&mut source).await.unwrap() {
        let count = sqlx::query_scalar(AssertSqlSafe(format!("SELECT count(*) FROM {table}")));
        let count: i64 = count.fetch_one(&mut source).await.unwrap();
        assert_eq!(database.count(&table).await, count, "{table}");
        rows += count as u64;
    }
    assert_eq!(copied, rows);
    assert!(copy().await.unwrap_err().starts_with("Postgres already has"));

    let after = database.node(&app).await;
    assert!(main_thread(&after).state().await.unwrap().messages == state.messages);
    gate.open();
    assert!(texts(&idle_after(&main_thread(&after), 2).await) == [&awkward, "Started.", "Woken."]);
}
