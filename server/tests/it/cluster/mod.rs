//! Several nodes on one Postgres. `npm test -- cluster` starts one, and runs these.

mod copy;
mod failover;
mod forwarding;
mod opening;
mod proxy;
mod watching;

use std::time::Duration;

use serde_json::json;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use subthread::{
    App, Runtime, define_agent,
    testing::{Gate, Reply, ScriptedModel, StubTool},
};
use url::Url;

use self::proxy::Proxy;
use crate::support::postgres;

/// A schema of its own, for the nodes of one test.
struct Database(Url);

impl Database {
    fn new() -> Self {
        Self(postgres().expect("run this under scripts/with-postgres.js").parse().unwrap())
    }

    async fn node(&self, app: &App) -> Runtime {
        Runtime::open(app.clone(), self.0.as_str()).await.unwrap()
    }

    /// A node whose connections can be made to fail.
    async fn proxied_node(&self, app: &App, lease: &str) -> (Runtime, Proxy) {
        let (proxy, url) = Proxy::to(&self.0).await;
        (Runtime::open(app.clone(), &format!("{url}&lease={lease}")).await.unwrap(), proxy)
    }

    fn schema(&self) -> String {
        self.0.query_pairs().find(|(name, _)| name == "schema").unwrap().1.into()
    }

    /// Its tables need no schema before their names.
    async fn connect(&self) -> PgConnection {
        let mut connection = PgConnection::connect(self.0.as_str()).await.unwrap();
        connection.execute(AssertSqlSafe(format!("SET search_path = {}", self.schema()))).await.unwrap();
        connection
    }

    async fn count(&self, rows: &str) -> i64 {
        let sql = AssertSqlSafe(format!("SELECT count(*) FROM {rows}"));
        sqlx::query_scalar(sql).fetch_one(&mut self.connect().await).await.unwrap()
    }

    async fn until_count(&self, rows: &str, count: i64) {
        eventually(async || self.count(rows).await == count).await;
    }
}

async fn eventually(holds: impl AsyncFn() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(30), wait).await.expect("the condition never held");
}

fn app_of(model: ScriptedModel) -> App {
    App::new().agent(define_agent("support").model(model))
}

/// An app that writes `Half `, and `done` once the gate is open.
fn halting_app(gate: &Gate) -> App {
    app_of(ScriptedModel::always(Reply::text("Half ").and_wait(gate).and_text("done")))
}

/// An app that calls a tool which is not replay-safe, and then repeats its result.
fn paying_app(pay: &StubTool) -> App {
    let model = ScriptedModel::new(|request| match request.last_results().first() {
        Some(call) => Reply::text(call.result.content.clone()),
        None => Reply::call("pay", json!({})),
    });
    App::new().agent(define_agent("support").model(model).tool("pay", pay.tool()))
}
