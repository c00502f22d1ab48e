//! Nodes that are cut off, shut down or replaced.

use std::time::Duration;

use subthread::{
    App, DelegationStatus, ErrorCode, Limits, RunStatus, Stop, define_agent, define_subagent_tool, specialist,
    testing::{Gate, Reply, ScriptedModel, StubTool},
};

use super::{Database, app_of, eventually, halting_app, paying_app};
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_node_that_was_cut_off_writes_nothing_and_then_serves_again() {
    let (database, gate) = (Database::new(), Gate::new());
    let stale = app_of(ScriptedModel::always(Reply::text("Stale ").and_wait(&gate).and_text("answer")));
    let (cut_off, proxy) = database.proxied_node(&stale, "2s").await;
    main_thread(&cut_off).send("Go").await.unwrap();
    let heir = database.node(&app_of(ScriptedModel::always(Reply::text("Fresh answer")))).await;
    let mut watches = [main_thread(&cut_off).watch().await.unwrap(), main_thread(&heir).watch().await.unwrap()];
    for watch in &mut watches {
        watch.until(|state| texts(state) == ["Go", "Stale "]).await.unwrap();
    }

    proxy.set(|faults| faults.frozen = true);
    gate.open();
    let stored = idle_after(&main_thread(&heir), 1).await;
    assert_eq!(texts(&stored), ["Go", "Fresh answer"]);
    proxy.set(|faults| faults.frozen = false);
    for watch in &mut watches {
        watch.until(|state| *state == stored).await.unwrap();
    }

    database.until_count("cluster_nodes", 2).await;
    main_thread(&cut_off).send("Again").await.unwrap();
    assert_eq!(texts(&idle_after(&main_thread(&heir), 2).await), ["Go", "Fresh answer", "Again", "Stale answer"]);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn an_owner_whose_lease_has_gone_acknowledges_nothing_before_it_notices() {
    let (database, gate) = (Database::new(), Gate::new());
    let (node, _) = database.proxied_node(&halting_app(&gate), "10min").await;
    let thread = main_thread(&node);
    let first = thread.send("Go").await.unwrap();
    thread.stop(Stop::default()).await.unwrap();
    thread.send("Again").await.unwrap();

    // Stopping a run that has settled changes nothing, so only the fence can refuse it.
    sqlx::query("DELETE FROM cluster_leases").execute(&mut database.connect().await).await.unwrap();
    assert_eq!(first.stop().await.unwrap_err().code, ErrorCode::Unavailable);
    gate.open();
    assert_eq!(idle_after(&thread, 2).await.runs[1].status, RunStatus::Completed);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_commit_whose_answer_is_lost_is_stored_once_and_disturbs_nothing() {
    let pay = StubTool::returning("Paid");
    let mut audited = Vec::new();
    for lost in [0, 100] {
        let database = Database::new();
        let (node, proxy) = database.proxied_node(&paying_app(&pay), "5s").await;
        proxy.set(|faults| faults.unanswered_commits = lost);
        main_thread(&node).send("Pay").await.unwrap();
        assert_eq!(texts(&idle_after(&main_thread(&node), 1).await), ["Pay", "Paid"]);
        assert!(proxy.get(|faults| faults.unanswered_commits) < 98);
        audited.push(database.count("audit").await);
    }
    assert_eq!((pay.inputs().len(), audited[0]), (2, audited[1]));
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_shutdown_hands_a_tree_over_once_its_tool_has_ended() {
    let (database, gate) = (Database::new(), Gate::new());
    let pay = StubTool::returning("Paid").behind(&gate);
    // With so long a lease the heir never sweeps, so it must be told.
    let (heir, _) = database.proxied_node(&paying_app(&pay), "10min").await;
    let leaving = database.node(&paying_app(&pay)).await;
    main_thread(&leaving).send("Pay").await.unwrap();
    gate.reached().await;

    tokio::join!(leaving.shutdown(), async {
        database.until_count("cluster_nodes WHERE accepting", 1).await;
        gate.open();
    });
    assert_eq!(texts(&idle_after(&main_thread(&heir), 1).await), ["Pay", "Paid"]);
    assert_eq!(pay.inputs().len(), 1);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_node_leaves_a_tree_to_one_that_has_its_agent_and_fails_it_only_when_none_has() {
    let (database, gate) = (Database::new(), Gate::new());
    let old = App::new().agent(echo("support"));
    let model = ScriptedModel::always(Reply::text("Half ").and_wait(&gate).and_text("done"));
    let new = old.clone().agent(define_agent("billing").model(model));
    let (eager, _) = database.proxied_node(&old, "1s").await;
    let (first, (second, _)) = tokio::join!(database.node(&new), database.proxied_node(&new, "10min"));
    let billing = |node: &subthread::Runtime| node.client(()).unwrap().agent("billing").thread("bill");
    let run = billing(&first).send("Go").await.unwrap();
    gate.reached().await;

    eventually(async || billing(&eager).state().await.unwrap_err().code == ErrorCode::Unavailable).await;
    first.halt().await;
    gate.reached_by(2).await;
    assert_eq!(billing(&second).run(run.id()).state().await.unwrap().run.status, RunStatus::Running);

    second.halt().await;
    database.until_count("runs WHERE status = 'failed'", 1).await;
    eventually(async || billing(&eager).state().await.unwrap_err().code == ErrorCode::AgentNotFound).await;
    let failed = billing(&database.node(&new).await).run(run.id()).state().await.unwrap();
    assert_eq!(failed.run.error.unwrap().code, ErrorCode::DefinitionMissing);
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_deadline_still_falls_on_the_next_node_and_wakes_the_parent_once() {
    let (database, gate) = (Database::new(), Gate::new());
    let slow = define_agent("slow").model(ScriptedModel::always(Reply::empty().and_wait(&gate)));
    let model = ScriptedModel::replies([background("slow", "Dig"), Reply::text("Started."), Reply::text("Woken.")]);
    let tool = define_subagent_tool("test.v1").agent("slow", specialist(&slow, "Digs.").allow_background());
    let app = App::new().agent(define_agent("support").model(model).tool("subagent", tool));
    let app = app.limits(Limits::new().child_deadline(Duration::from_secs(3)));
    let (first, second, third) = tokio::join!(database.node(&app), database.node(&app), database.node(&app));
    main_thread(&first).send("Go").await.unwrap().wait().await.unwrap();
    first.halt().await;

    let state = idle_after(&main_thread(&second), 2).await;
    assert_eq!(texts(&state), ["Go", "Started.", "Woken."]);
    assert_eq!(cards(&state)[0].status, DelegationStatus::Failed);
    assert_eq!(database.count("runs WHERE agent = 'slow' AND body LIKE '%timed_out%'").await, 1);
    assert_eq!(main_thread(&third).state().await.unwrap(), state);
}
