use std::{sync::Arc, time::Duration};

use parking_lot::Mutex;
use subthread::{ErrorCode, Operation, PageQuery, Retention, testing::TestRuntime};

use super::*;

const DAY: Duration = Duration::from_secs(86_400);

#[tokio::test]
async fn a_stop_reaches_background_children_and_a_deletion_leaves_only_the_record() {
    let runtime = open(app()).await;
    let admin = admin(&runtime, "acme");
    turn(&runtime, "acme", "main", "background hang on").await;
    assert_eq!(admin.threads().stop("main").await.unwrap().cancelled.len(), 1);

    ask_refund(&runtime, "acme", "main").await;
    let child = admin.threads().tree("main").await.unwrap().threads.pop().unwrap().thread_id;
    assert_eq!(admin.threads().delete(child).await.unwrap_err().code, ErrorCode::InvalidRequest);
    admin.threads().delete("main").await.unwrap();

    assert!(listed(&admin, everything()).await.is_empty());
    assert_eq!(admin.actions(PageQuery::default()).await.unwrap().items, []);
    let last = events(&admin, "main").await.pop().unwrap();
    assert_eq!([&last["kind"], &last["user"]], ["deleted", "root"]);
}

#[tokio::test]
async fn a_deletion_reaches_the_watchers_of_its_whole_tree_and_no_others() {
    // Each snapshot is authorized.
    let reads = Arc::new(Mutex::new(0));
    let counter = reads.clone();
    let clerk = echo("clerk");
    let tool = define_subagent_tool("desk.v1").agent("clerk", specialist(&clerk, "Files."));
    let app = App::new().agent(define_agent("desk").model(model()).tool("subagent", tool)).child_agent(clerk);
    let runtime = open(app.authorize(move |(): (), operation, _| {
        *counter.lock() += usize::from(operation == Operation::Read);
        async { Ok(true) }
    }))
    .await;
    let client = runtime.client(()).unwrap();
    for id in ["main", "other"] {
        client.thread(id).send("delegate this").await.unwrap().wait().await.unwrap();
    }
    let child = cards(&client.thread("main").state().await.unwrap()).remove(0).thread_id;
    let mut child = client.agent("clerk").thread(child).watch().await.unwrap();
    let (mut root, mut other) =
        (client.thread("main").watch().await.unwrap(), client.thread("other").watch().await.unwrap());

    client.thread("main").delete().await.unwrap();
    for watch in [&mut root, &mut child] {
        watch.until(|state| state.thread.is_none()).await.unwrap();
    }
    let before = *reads.lock();
    let renamed = client.thread("other").rename("Renamed").await.unwrap();
    other.until(|state| state.thread.as_ref() == Some(&renamed)).await.unwrap();
    assert_eq!(*reads.lock(), before);
}

#[tokio::test]
async fn an_erasure_leaves_no_row_of_its_scope_and_all_of_the_others() {
    let folder = tempfile::tempdir().unwrap();
    let database = format!("sqlite://{}/agents.db", folder.path().display());
    let runtime = Runtime::open(app(), &database).await.unwrap();
    for scope in ["acme", "other"] {
        futures_util::future::join_all((0..70).map(async |n| turn(&runtime, scope, &format!("t{n}"), "Hi").await))
            .await;
        turn(&runtime, scope, "busy", "background hang on").await;
        ask_refund(&runtime, scope, "waiting").await;
        thread(&runtime, scope, "t0").delete().await.unwrap();
    }
    let pool = sqlx::SqlitePool::connect(&database).await.unwrap();
    let rows = async |scope: &str| {
        let tables = "SELECT name FROM sqlite_schema WHERE type = 'table' AND sql LIKE '%scope TEXT%'";
        let mut total = 0;
        for table in sqlx::query_scalar::<_, String>(tables).fetch_all(&pool).await.unwrap() {
            let count = sqlx::AssertSqlSafe(format!("SELECT COUNT(*) FROM {table} WHERE scope = $1"));
            total += sqlx::query_scalar::<_, i64>(count).bind(scope).fetch_one(&pool).await.unwrap();
        }
        total
    };
    let before = rows("other").await;
    assert_eq!(admin(&runtime, "acme").erase().await.unwrap().trees, 71);
    assert_eq!((rows("acme").await, rows("other").await), (0, before));
    assert!(before > 500);
}

/// Moves the clock, and waits until the sweep has done something.
async fn after(runtime: &TestRuntime, days: u32, done: impl AsyncFn() -> bool) {
    runtime.at_rest().await;
    runtime.advance(DAY * days);
    eventually(done).await;
}

async fn eventually(done: impl AsyncFn() -> bool) {
    let swept = async {
        while !done().await {
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), swept).await.unwrap();
}

#[tokio::test]
async fn retention_deletes_only_old_settled_trees_and_later_their_record() {
    let retention = Retention { threads: Some(DAY * 30), audit: Some(DAY * 10) };
    let runtime = TestRuntime::open(app().retention(retention)).await.unwrap();
    let admin = admin(&runtime, "acme");
    turn(&runtime, "acme", "old", "delegate this").await;
    turn(&runtime, "acme", "used", "Hi").await;
    ask_refund(&runtime, "acme", "waiting").await;
    after(&runtime, 20, async || true).await;
    turn(&runtime, "acme", "used", "Hi").await;

    after(&runtime, 11, async || admin.threads().get("old").await.is_err()).await;
    runtime.at_rest().await;
    assert_eq!(listed(&admin, everything()).await, ["clerk", "used", "waiting"]);
    assert_eq!(events(&admin, "old").await.pop().unwrap()["kind"], "deleted");

    // A new tree that takes the id keeps its own record.
    after(&runtime, 1, async || true).await;
    turn(&runtime, "acme", "old", "Hi").await;
    after(&runtime, 10, async || events(&admin, "old").await.len() == 3).await;
    assert_eq!(admin.usage(Default::default()).await.unwrap().runs, 5);
}

#[tokio::test]
async fn retention_applies_as_the_server_starts() {
    let folder = tempfile::tempdir().unwrap();
    let database = lasting_database(&folder);
    let mut runtime = Runtime::open(app(), &database).await.unwrap();
    turn(&runtime, "acme", "old", "delegate this").await;
    let reader = Admin::open(&database, "acme").await.unwrap();

    let (none, now) = (None, Some(Duration::ZERO));
    for (threads, audit, runs) in [(now, none, 2), (none, now, 0)] {
        runtime.shutdown().await;
        // Records are dated to the millisecond, and only earlier ones are old.
        tokio::time::sleep(Duration::from_millis(2)).await;
        runtime = Runtime::open(app().retention(Retention { threads, audit }), &database).await.unwrap();
        let counted = async || reader.usage(Default::default()).await.unwrap().runs;
        eventually(async || reader.threads().get("old").await.is_err() && counted().await == runs).await;
    }
    assert!(reader.threads().events("old", PageQuery::default()).await.is_err());
}
