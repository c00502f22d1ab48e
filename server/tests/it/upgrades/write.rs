//! Writes this version's databases, as a kill would leave them.

use std::process::Command;

use super::*;

#[tokio::test]
#[ignore = "`npm run generate:databases` runs it"]
async fn this_versions_databases() {
    let file = |extension| folder().join(format!("{}.{extension}", env!("CARGO_PKG_VERSION")));

    let scratch = TempDir::new().unwrap();
    let url = format!("sqlite://{}/agents.db", scratch.path().display());
    let _working = put_to_work(&url).await;
    // VACUUM INTO takes an empty file. Small pages keep it small.
    std::fs::write(file("sqlite"), "").unwrap();
    let mut connection = SqliteConnection::connect(&url).await.unwrap();
    connection.execute("PRAGMA page_size = 512").await.unwrap();
    sqlx::query("VACUUM INTO $1").bind(file("sqlite").to_str()).execute(&mut connection).await.unwrap();

    let url = postgres().expect("run this under scripts/with-postgres.js");
    let _working = put_to_work(&url).await;
    std::fs::write(file("sql"), dump(&url)).unwrap();
}

async fn put_to_work(url: &str) -> Runtime {
    let desk = Desk::new();
    let runtime = Runtime::open(desk.app, url).await.unwrap();
    for id in ["finished", "running", "background", "waiting"] {
        thread(&runtime, id).send(id).await.unwrap();
    }
    idle_after(&thread(&runtime, "finished"), 1).await;
    idle_after(&thread(&runtime, "background"), 1).await;
    next_action(&thread(&runtime, "waiting")).await;
    desk.gate.reached_by(3).await;
    thread(&runtime, "running").send("Queued").await.unwrap();
    runtime
}

/// A schema's statements, with `{schema}` for its name and without the rows of live nodes.
pub(super) fn dump(url: &str) -> String {
    let (schema, server) = (schema_of(url), std::env::var("SUBTHREAD_TEST_POSTGRES").unwrap());
    let output = Command::new("pg_dump")
        .args(["--inserts", "--no-owner", "--no-privileges", "--schema", schema, "--exclude-table-data"])
        .args([format!("{schema}.cluster_*"), server])
        .output()
        .expect("pg_dump is not on the PATH");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8(output.stdout).unwrap().replace(schema, "{schema}");
    let is_noise = |line: &str| ["\n", "--", "\\", "SET "].iter().any(|start| line.starts_with(start));
    text.split_inclusive('\n').filter(|line| !is_noise(line)).collect()
}
