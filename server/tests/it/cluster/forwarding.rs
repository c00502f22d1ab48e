//! Requests for a tree that another node holds.

use futures_util::future::join_all;
use subthread::{
    App, ErrorCode, RunStatus, SendInput, Stop, WhenBusy,
    testing::{Gate, StubTool},
};

use super::{Database, halting_app, paying_app};
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn answers_and_errors_are_the_same_on_every_node() {
    let (database, gate) = (Database::new(), Gate::new());
    let app = halting_app(&gate);
    let (owner, other) = (database.node(&app).await, database.node(&app).await);
    let (here, there) = (main_thread(&owner), main_thread(&other));
    let first = SendInput { message_id: Some("first".into()), .."Go".into() };
    let run = here.send(first.clone()).await.unwrap();
    gate.reached().await;

    assert_eq!(there.send(first).await.unwrap().id(), run.id());
    let impatient = SendInput { when_busy: Some(WhenBusy::Reject), .."Now".into() };
    assert_eq!(there.send(impatient.clone()).await.unwrap_err(), here.send(impatient).await.unwrap_err());
    assert_eq!(there.rename("Renamed").await.unwrap().title.as_deref(), Some("Renamed"));
    let long = "é\0".repeat(20_000);
    let queued = there.send(long.clone()).await.unwrap();

    let stopped = there.stop(Stop { run_id: Some(run.id().clone()), tree: None }).await.unwrap();
    assert_eq!(stopped.cancelled, [run.id().clone()]);
    gate.open();
    assert_eq!(queued.wait().await.unwrap().run.status, RunStatus::Completed);
    assert_eq!(texts(&there.state().await.unwrap()), ["Go", "Half ", &long, "Half done"]);
    assert_eq!(database.count("cluster_requests WHERE reply IS NOT NULL").await, 5);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn sends_that_race_through_three_nodes_are_each_answered_once() {
    let (database, app) = (Database::new(), App::new().agent(echo("support")));
    let nodes = join_all((0..3).map(|_| database.node(&app))).await;
    let mut watch = main_thread(&nodes[0]).watch().await.unwrap();
    join_all(nodes.iter().map(async |node| {
        for turn in 0..15 {
            let input = SendInput { message_id: Some(format!("m{turn}").into()), ..turn.to_string().into() };
            let run = main_thread(node).send(input).await.unwrap().wait().await.unwrap();
            assert_eq!(run.text, format!("support: {turn}"));
        }
    }))
    .await;
    let stored = main_thread(&nodes[1]).state().await.unwrap();
    assert_eq!((stored.runs.len(), stored.messages.len()), (15, 30));
    watch.until(|watched| *watched == stored).await.unwrap();
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_request_that_times_out_is_never_applied() {
    let (database, gate) = (Database::new(), Gate::new());
    let app = paying_app(&StubTool::returning("Paid").behind(&gate));
    let (owner, (other, _)) = (database.node(&app).await, database.proxied_node(&app, "1s").await);
    main_thread(&owner).send("Pay").await.unwrap();
    gate.reached().await;

    // An owner that is shutting down takes no request while its tool runs.
    tokio::join!(owner.shutdown(), async {
        assert_eq!(main_thread(&other).send("Lost").await.unwrap_err().code, ErrorCode::Unavailable);
        gate.open();
    });
    assert_eq!(texts(&idle_after(&main_thread(&other), 1).await), ["Pay", "Paid"]);
    assert_eq!(database.count("cluster_requests").await, 0);
}
