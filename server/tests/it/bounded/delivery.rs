//! The outbox, and which targets a model may name.

mod fuzz;

use std::{sync::Arc, time::Duration};

use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use subthread::{
    Background, Channel, ChannelError, Deliver, Error, Retention, Runtime,
    protocol::{Delivery, DeliveryQuery, DeliveryStatus},
};

use super::*;

/// Records each attempt, and fails the first few as told.
#[derive(Clone, Default)]
struct Recorder {
    attempts: Arc<Mutex<Vec<Delivery>>>,
    failures: Vec<ChannelError>,
    gate: Option<Gate>,
}

impl Channel for Recorder {
    fn send<'a>(&'a self, delivery: &'a Delivery, _: &'a str) -> BoxFuture<'a, Result<(), ChannelError>> {
        let failure = self.failures.get(self.attempts.lock().len()).cloned();
        self.attempts.lock().push(delivery.clone());
        Box::pin(async move {
            if let Some(gate) = &self.gate {
                gate.pass().await;
            }
            failure.map_or(Ok(()), Err)
        })
    }
}

impl Recorder {
    fn failing(failures: Vec<ChannelError>) -> Self {
        Self { failures, ..Self::default() }
    }

    fn ids(&self) -> Vec<String> {
        self.attempts.lock().iter().map(|delivery| delivery.delivery_id.clone()).collect()
    }
}

pub(super) fn delivering(child: &Agent, task: &str, token: &str, deliver: Deliver) -> Agent {
    let call = json!({ "agent": child.name(), "task": task, "runInBackground": true, "deliver": token });
    lead(&once(Reply::call("subagent", call)), roster(&[child]).allow_background().deliver(deliver))
}

fn to_ops(child: &Agent, channel: &Recorder) -> App {
    App::new().agent(delivering(child, "Go", "ops", Deliver::to(["ops"]))).channel("ops", channel.clone())
}

async fn outbox(runtime: &Runtime) -> Vec<Delivery> {
    runtime.deliveries().list(DeliveryQuery::default()).await.unwrap().items
}

/// The newest delivery, once it meets a condition.
pub(super) async fn delivery(runtime: &Runtime, holds: impl Fn(&Delivery) -> bool) -> Delivery {
    for _ in 0..6000 {
        match outbox(runtime).await.into_iter().next().filter(&holds) {
            Some(delivery) => return delivery,
            None => tokio::time::sleep(Duration::from_millis(5)).await,
        }
    }
    panic!("the condition never held: {:#?}", outbox(runtime).await)
}

pub(super) async fn delivered(runtime: &Runtime) -> Delivery {
    delivery(runtime, |it| it.status == DeliveryStatus::Delivered).await
}

#[tokio::test]
async fn a_result_is_delivered_once_and_still_wakes_the_parent() {
    let (gate, channel) = (Gate::new(), Recorder::default());
    let mut runtime = go(to_ops(&gated("slow", &gate), &channel)).await;
    idle(&runtime).await;
    runtime.crash_and_reopen().await.unwrap();
    gate.open();
    idle_after(&runtime.thread("main"), 2).await;
    assert_eq!(delivered(&runtime).await.message.text, "slow is done");

    runtime.crash_and_reopen().await.unwrap();
    runtime.advance(Duration::from_secs(3600));
    assert_eq!((outbox(&runtime).await.len(), channel.ids().len()), (1, 1));
    runtime.thread("main").delete().await.unwrap();
    assert_eq!(outbox(&runtime).await, []);
}

#[tokio::test]
async fn a_failure_delivers_a_short_notice_and_a_cancel_delivers_nothing() {
    let runtime = go(to_ops(&failing("broken"), &Recorder::default())).await;
    assert_eq!(delivered(&runtime).await.message.text, "broken could not finish its task (model_error).");

    let runtime = go(to_ops(&gated("slow", &Gate::new()), &Recorder::default())).await;
    idle(&runtime).await;
    runtime.thread("main").stop(subthread::Stop { tree: Some(true), run_id: None }).await.unwrap();
    runtime.at_rest().await;
    assert_eq!(outbox(&runtime).await, []);
}

#[tokio::test]
async fn a_hook_that_replaces_every_outcome_does_not_get_a_cancelled_child_delivered() {
    let root = delivering(&gated("slow", &Gate::new()), "Go", "ops", Deliver::to(["ops"]));
    let root = root.after_tool_result(async |_, _| Ok(json!("redacted")));
    let runtime = go(App::new().agent(root).channel("ops", Recorder::default())).await;
    idle(&runtime).await;
    runtime.thread("main").stop(subthread::Stop { tree: Some(true), run_id: None }).await.unwrap();
    runtime.at_rest().await;
    assert_eq!(outbox(&runtime).await, []);
}

#[tokio::test]
async fn a_delivery_passes_the_hook_and_outlives_a_broken_on_complete() {
    let call = json!({ "agent": "echo", "task": "secret", "runInBackground": true, "deliver": "ops" });
    let background = Background::new().on_complete(async |_| Err(Error::private("broken")));
    let tool = roster(&[&echo("echo")]).background(background).deliver(Deliver::to(["ops"]));
    let root = lead(&once(Reply::call("subagent", call)), tool).after_tool_result(async |_, _| Ok(json!("redacted")));
    let runtime = go(App::new().agent(root).channel("ops", Recorder::default())).await;
    assert_eq!(delivered(&runtime).await.message.text, "redacted");
}

#[tokio::test]
async fn failures_back_off_and_park_under_one_id_until_an_admin_retries() {
    let channel = Recorder::failing(vec![ChannelError::Transient("down".into()); 12]);
    let runtime = go(to_ops(&echo("echo"), &channel)).await;
    let (mut waits, mut now) = (Vec::new(), delivery(&runtime, |_| true).await.created_at);
    for failures in 1..12 {
        let due = delivery(&runtime, |it| it.failures == failures).await.due_at.unwrap();
        waits.push((due - now) / 1000);
        runtime.advance(Duration::from_millis((due - now) as u64));
        now = due;
    }
    assert_eq!(waits, [1, 3, 8, 20, 60, 300, 900, 3600, 10_800, 28_800, 43_200]);

    let parked = delivery(&runtime, |it| it.status == DeliveryStatus::Parked).await;
    assert_eq!(parked.last_error.as_deref(), Some("down"));
    let deliveries = runtime.deliveries();
    let others = DeliveryQuery { scope: Some("other".into()), ..Default::default() };
    assert_eq!(deliveries.list(others).await.unwrap().items, []);
    assert_eq!(
        deliveries.retry(&"other".into(), &parked.delivery_id, None).await.unwrap_err().code,
        ErrorCode::NotFound
    );

    deliveries.retry(&parked.scope, &parked.delivery_id, None).await.unwrap();
    delivered(&runtime).await;
    let again = deliveries.retry(&parked.scope, &parked.delivery_id, None).await.unwrap();
    assert_eq!((again.status, channel.ids()), (DeliveryStatus::Delivered, vec![parked.delivery_id; 13]));
}

#[tokio::test]
async fn an_attempt_that_a_crash_cut_off_is_repeated_within_ten_seconds() {
    let gate = Gate::new();
    let channel = Recorder { gate: Some(gate.clone()), ..Recorder::default() };
    let mut runtime = go(to_ops(&echo("echo"), &channel)).await;
    gate.reached().await;
    runtime.crash_and_reopen().await.unwrap();
    gate.open();
    runtime.advance(Duration::from_secs(9));
    assert_eq!(vec![delivered(&runtime).await.delivery_id; 2], channel.ids());
}

#[tokio::test]
async fn a_service_that_never_answers_counts_as_a_failure() {
    let gate = Gate::new();
    let runtime = go(to_ops(&echo("echo"), &Recorder { gate: Some(gate.clone()), ..Recorder::default() })).await;
    gate.reached().await;
    runtime.advance(Duration::from_secs(20));
    assert_eq!(delivery(&runtime, |it| it.failures > 0).await.last_error.unwrap(), "no answer in 20 s");
}

#[tokio::test]
async fn a_pause_that_the_service_asks_for_holds_back_its_whole_chat() {
    let channel = Recorder::failing(vec![ChannelError::Throttled(Duration::from_secs(30))]);
    let runtime = go(to_ops(&echo("echo"), &channel)).await;
    let first = delivery(&runtime, |it| it.failures == 1).await;
    runtime.advance(Duration::from_secs(29));
    runtime.thread("other").send("Go").await.unwrap();
    delivery(&runtime, |it| it.delivery_id != first.delivery_id).await;
    runtime.at_rest().await;
    assert_eq!(channel.ids().len(), 1);

    runtime.advance(Duration::from_secs(1));
    delivered(&runtime).await;
}

/// Where a token delivers for a user who writes from `chat:home:7`, or else what the model is told.
async fn targets_of(token: &str, user: &str) -> Result<Vec<String>, String> {
    let deliver = Deliver::to(["ops", "wide:*"]).per_scope(async |scope| Ok(vec![format!("chat:{scope}")]));
    targets_under(deliver, token, user).await
}

async fn targets_under(deliver: Deliver, token: &str, user: &str) -> Result<Vec<String>, String> {
    let app = App::new().agent(delivering(&echo("echo"), "Go", token, deliver)).scope_key(|user: String| user);
    let app = ["ops", "wide", "chat"].into_iter().fold(app, |app, name| app.channel(name, Recorder::default()));
    let runtime = TestRuntime::open(app).await.unwrap();
    let client = runtime.client(user).unwrap();
    let client = if user == "ada" { client.with_origin("chat:home:7".parse().unwrap()) } else { client };
    client.thread("main").send("Go").await.unwrap();
    runtime.at_rest().await;
    match calls(&client.thread("main").state().await.unwrap())[0] {
        call if call.output().is_none() => Err(failure(call).1.to_owned()),
        _ => Ok(outbox(&runtime).await.iter().rev().map(|it| it.target.to_string()).collect()),
    }
}

#[tokio::test]
async fn each_token_reaches_only_what_the_app_allows_that_scope() {
    for (token, targets) in [
        ("", &[][..]),
        ("origin", &["chat:home:7"]),
        ("all", &["ops", "chat:ada"]),
        ("ops", &["ops"]),
        ("chat:ada", &["chat:ada"]),
        ("chat:ada:17.5", &["chat:ada:17.5"]),
        ("wide:any", &["wide:any"]),
    ] {
        assert_eq!(targets_of(token, "ada").await.unwrap(), targets);
    }
    for token in ["origin", "chat:ada", "chat:home:7", "chat", "ops:room", "wide", "wide:*", "mail", "ops:"] {
        assert!(targets_of(token, "bob").await.unwrap_err().ends_with("one of: ops, wide:*, chat:bob."), "{token}");
    }
}

#[tokio::test]
async fn a_grandchild_under_another_identity_keeps_the_origin_of_the_senders_identity() {
    let middle = delivering(&echo("echo"), "Go", "origin", Deliver::to_origin());
    let tool = define_subagent_tool("top").agent("lead", entry(&middle).identity(async |_| Ok(json!("robot"))));
    let root = define_agent("root").model(once(delegate_to("lead", "Go"))).tool("subagent", tool);
    let app = App::new().agent(root).channel("chat", Recorder::default()).scope_key(|user: String| user);
    let app = app.delivery_origin(|user: String| format!("chat:{user}").parse().ok());
    let runtime = TestRuntime::open(app).await.unwrap();
    runtime.client("ada").unwrap().thread("main").send("Go").await.unwrap();
    assert_eq!(delivered(&runtime).await.target.to_string(), "chat:ada");
}

#[tokio::test]
async fn delivery_needs_its_channel_and_the_background() {
    let tool = roster(&[&echo("echo")]).deliver(Deliver::to(["ops"]));
    let problems = problems(App::new().agent(lead(&once(Reply::empty()), tool))).await;
    assert!(problems.contains("\"ops\", which is missing") && problems.contains("only background"), "{problems}");

    let model = once(Reply::call("subagent", json!({ "agent": "echo", "task": "Go", "deliver": "origin" })));
    let tool = roster(&[&echo("echo")]).allow_background().deliver(Deliver::to_origin());
    assert!(failure(calls(&finish(App::new().agent(lead(&model, tool))).await)[0]).1.contains("needs runInBackground"));
}

#[tokio::test]
async fn retention_keeps_a_tree_until_its_result_is_delivered() {
    const HOUR: Duration = Duration::from_secs(3600);
    let channel = Recorder::failing(vec![ChannelError::Throttled(HOUR * 5 / 2)]);
    let app = to_ops(&echo("echo"), &channel).agent(echo("plain"));
    let runtime = go(app.retention(Retention { threads: Some(HOUR), audit: None })).await;
    let plain = runtime.client(()).unwrap().agent("plain").thread("plain");
    plain.send("Hi").await.unwrap().wait().await.unwrap();
    delivery(&runtime, |it| it.failures == 1).await;
    runtime.at_rest().await;

    runtime.advance(HOUR * 2);
    until(&plain, |state| state.thread.is_none()).await;
    runtime.at_rest().await;
    assert_eq!(outbox(&runtime).await.pop().map(|it| it.status), Some(DeliveryStatus::Pending));

    // The clock stops short of the next sweep, which would race the delivery.
    runtime.advance(HOUR / 2);
    delivered(&runtime).await;
    runtime.advance(HOUR);
    until(&runtime.thread("main"), |state| state.thread.is_none()).await;
}
