//! Migrations, schemas, pools and URLs.

use futures_util::future::join_all;
use sqlx::{AssertSqlSafe, Executor, postgres::PgPoolOptions};
use subthread::{App, ListQuery, PostgresOptions, Runtime};

use super::Database;
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn nodes_that_start_together_share_one_schema_and_leave_it_tidy() {
    let (database, app) = (Database::new(), App::new().agent(echo("support")));
    let nodes = join_all((0..4).map(|_| database.node(&app))).await;
    for (turn, node) in nodes.iter().enumerate() {
        let run = main_thread(node).send(turn.to_string()).await.unwrap().wait().await.unwrap();
        assert_eq!(run.text, format!("support: {turn}"));
    }
    assert_eq!(main_thread(&nodes[0]).state().await.unwrap().messages.len(), 8);
    database.until_count("cluster_leases", 0).await;
    database.until_count("cluster_watches", 0).await;
    join_all(nodes.iter().map(Runtime::shutdown)).await;
    assert_eq!(database.count("cluster_nodes").await, 0);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn an_apps_pool_keeps_its_own_tables_and_stays_open() {
    let (ours, apps) = (Database::new(), Database::new());
    let server = apps.0.as_str().parse::<sqlx::postgres::PgConnectOptions>().unwrap();
    let pool =
        PgPoolOptions::new().max_connections(1).connect_lazy_with(server.options([("search_path", apps.schema())]));
    let set_up = format!("CREATE SCHEMA {}; CREATE TABLE threads AS SELECT 'forum' AS kind", apps.schema());
    pool.execute(AssertSqlSafe(set_up)).await.unwrap();

    let options = PostgresOptions { schema: ours.schema(), ..PostgresOptions::default() };
    let node = Runtime::open_on_pool(App::new().agent(echo("support")), pool.clone(), options).await.unwrap();
    assert_eq!(main_thread(&node).send("Hi").await.unwrap().wait().await.unwrap().text, "support: Hi");
    node.shutdown().await;

    let kinds: Vec<String> = sqlx::query_scalar("SELECT kind FROM threads").fetch_all(&pool).await.unwrap();
    assert_eq!((kinds, ours.count("threads").await), (vec!["forum".into()], 1));
    assert_eq!(apps.count("pg_tables WHERE schemaname = current_schema").await, 1);
}

#[tokio::test]
async fn a_bad_url_is_explained_without_its_password() {
    let closed = std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    for (query, start) in [
        ("schema=a;b", "schema: must be".to_owned()),
        ("lease=soon", "lease: must be".into()),
        ("connections=0", "connections: must be".into()),
        ("sslmode=maybe", "The Postgres URL is malformed".into()),
        ("", format!("Cannot open Postgres at {closed}")),
    ] {
        let url = format!("postgres://ada:hunter2@{closed}/agents?{query}");
        let error = Runtime::open(App::new().agent(echo("support")), &url).await.err().unwrap().to_string();
        assert!(error.contains(&start) && !error.contains("hunter2"), "{error}");
    }
}

#[tokio::test]
async fn either_database_stores_and_searches_for_a_nul() {
    let runtime = open(App::new().agent(echo("support"))).await;
    let thread = main_thread(&runtime);
    assert_eq!(thread.send("a\0b").await.unwrap().wait().await.unwrap().text, "support: a\0b");
    assert_eq!(thread.run("run\0").state().await.unwrap_err().code, subthread::ErrorCode::RunNotFound);
    let query = ListQuery { category: Some("\0".into()), ..ListQuery::default() };
    assert_eq!(runtime.client(()).unwrap().agent("support").threads(query).await.unwrap().items, []);
}
