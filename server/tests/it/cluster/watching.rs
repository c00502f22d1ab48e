//! Watchers on a node that does not hold the tree.

use std::time::Duration;

use subthread::{
    App, ErrorCode, Stop,
    testing::{Gate, Reply, ScriptedModel},
};

use super::{Database, app_of, eventually, halting_app};
use crate::support::*;

#[tokio::test]
#[ignore = "needs Postgres"]
async fn early_and_late_watchers_get_the_partial_text_and_then_the_rest() {
    let (database, gate) = (Database::new(), Gate::new());
    let app = halting_app(&gate);
    let (owner, early, late) = tokio::join!(database.node(&app), database.node(&app), database.node(&app));
    let mut early = main_thread(&early).watch().await.unwrap();
    main_thread(&owner).send("Go").await.unwrap();
    early.until(|state| texts(state) == ["Go", "Half "]).await.unwrap();

    eventually(async || texts(&main_thread(&late).state().await.unwrap()) == ["Go", "Half "]).await;
    let mut late = main_thread(&late).watch().await.unwrap();
    late.until(|state| texts(state) == ["Go", "Half "]).await.unwrap();
    gate.open();
    let stored = idle_after(&main_thread(&owner), 1).await;
    assert_eq!(texts(&stored), ["Go", "Half done"]);
    early.until(|state| *state == stored).await.unwrap();
    late.until(|state| *state == stored).await.unwrap();
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn whenever_a_watcher_joins_its_text_is_a_prefix_of_the_answer() {
    let answer: String = (0..400).map(|word| format!("wörd{word}{} ", "é".repeat(word))).collect();
    let database = Database::new();
    let app = app_of(ScriptedModel::always(Reply::text(answer.clone()).paced(Duration::from_millis(1))));
    let (owner, other) = (database.node(&app).await, database.node(&app).await);
    let run = main_thread(&owner).send("Go").await.unwrap();

    let mut watchers = Vec::new();
    while !run.state().await.unwrap().run.status.is_settled() {
        let (mut watch, answer) = (main_thread(&other).watch().await.unwrap(), answer.clone());
        watchers.push(tokio::spawn(async move {
            let is_whole = |state: &_| {
                let text = texts(state).get(1).cloned().unwrap_or_default();
                assert!(answer.starts_with(&text));
                text == answer
            };
            watch.until(is_whole).await.unwrap();
        }));
        tokio::time::sleep(Duration::from_millis(150)).await;
    }
    futures_util::future::try_join_all(watchers).await.unwrap();
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn losing_every_notification_loses_nothing() {
    let (database, gate) = (Database::new(), Gate::new());
    let app = halting_app(&gate);
    let ((owner, to_owner), (other, to_other)) =
        tokio::join!(database.proxied_node(&app, "5s"), database.proxied_node(&app, "5s"));
    let mut watch = main_thread(&other).watch().await.unwrap();
    main_thread(&owner).send("Go").await.unwrap();
    watch.until(|state| texts(state) == ["Go", "Half "]).await.unwrap();

    to_other.set(|faults| faults.drops_notifications = true);
    let renamed = main_thread(&other).rename("Renamed").await.unwrap();
    watch.until(|state| state.thread.as_ref() == Some(&renamed)).await.unwrap();
    to_other.set(|faults| faults.drops_notifications = false);
    watch.until(|state| texts(state) == ["Go", "Half "]).await.unwrap();

    [to_owner, to_other].iter().for_each(|proxy| proxy.set(|faults| faults.drops_notifications = true));
    main_thread(&owner).stop(Stop::default()).await.unwrap();
    let stored = main_thread(&other).state().await.unwrap();
    assert!(stored.runs[0].status.is_settled());
    watch.until(|state| *state == stored).await.unwrap();
    main_thread(&owner).delete().await.unwrap();
    watch.until(|state| state.thread.is_none()).await.unwrap();
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn nothing_is_published_unless_another_node_watches() {
    let (database, app) = (Database::new(), App::new().agent(echo("support")));
    let ((owner, to_owner), (other, to_other)) =
        tokio::join!(database.proxied_node(&app, "5s"), database.proxied_node(&app, "5s"));
    let heard = || to_owner.get(|it| it.notifications) + to_other.get(|it| it.notifications);
    main_thread(&owner).send("One").await.unwrap();
    idle_after(&main_thread(&owner), 1).await;
    database.until_count("cluster_leases", 0).await;
    assert_eq!(heard(), 0);

    let _watch = main_thread(&other).watch().await.unwrap();
    main_thread(&owner).send("Two").await.unwrap();
    eventually(async || heard() > 0).await;
}

#[tokio::test]
#[ignore = "needs Postgres"]
async fn a_deletion_reaches_watchers_everywhere_and_the_id_can_be_used_again() {
    let (database, app) = (Database::new(), App::new().agent(echo("support")));
    let (owner, other) = (database.node(&app).await, database.node(&app).await);
    let mut watch = main_thread(&other).watch().await.unwrap();
    main_thread(&owner).send("One").await.unwrap().wait().await.unwrap();
    watch.until(|state| texts(state) == ["One", "support: One"]).await.unwrap();

    main_thread(&owner).delete().await.unwrap();
    assert_eq!(main_thread(&other).state().await.unwrap_err().code, ErrorCode::ThreadNotFound);
    assert_eq!(database.count("cluster_revisions").await, 0);
    watch.until(|state| state.thread.is_none()).await.unwrap();
    main_thread(&owner).send("Two").await.unwrap();
    watch.until(|state| texts(state) == ["Two", "support: Two"]).await.unwrap();
}
