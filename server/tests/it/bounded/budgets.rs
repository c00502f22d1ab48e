use std::time::Duration;

use subthread::{
    Limits,
    model::{ModelHandle, Price, Settings},
};

use super::*;

fn priced(model: ScriptedModel) -> ModelHandle {
    ModelHandle::new(model).price(Price { input: 1e6, output: 2e6, cached_input: None })
}

fn capped(tokens: u64) -> Settings {
    Settings { max_output_tokens: Some(tokens), ..Settings::default() }
}

fn ten_tasks() -> ScriptedModel {
    by_step(|step, _| match step {
        0 => fan_out((0..10).map(|_| json!({ "agent": "child", "task": "Go" }))).usage(0, 0),
        _ => Reply::text("Done.").usage(0, 0),
    })
}

#[tokio::test]
async fn usage_and_cost_roll_up_to_the_card_the_run_and_the_thread() {
    let spends =
        |reply: Reply| priced(by_step(move |step, _| [reply.clone(), Reply::text("Ok")][step].clone().usage(10, 1)));
    let leaf = define_agent("leaf").model(spends(Reply::text("Ok")));
    let middle = define_agent("middle").model(spends(delegate_to("leaf", "Go"))).tool("subagent", roster(&[&leaf]));
    let root = define_agent("lead").model(spends(delegate_to("middle", "Go"))).tool("subagent", roster(&[&middle]));
    let state = finish(App::new().agent(root)).await;

    let (run, thread) = (&state.runs[0], state.thread.as_ref().unwrap());
    let totals = [cards(&state)[0].usage, run.usage, run.total_usage, thread.usage].map(|it| (it.tokens(), it.cost));
    assert_eq!(totals, [(33, Some(36.0)), (22, Some(24.0)), (55, Some(60.0)), (55, Some(60.0))]);
}

#[tokio::test]
async fn parallel_children_cannot_race_past_a_trees_budget() {
    for limits in [Limits::new().tree_tokens(3500), Limits::new().tree_cost(7000.0)] {
        let model = ScriptedModel::new(|_| Reply::text("word ".repeat(1000)));
        let child = define_agent("child").model(priced(model)).settings(capped(1000));
        let root = define_agent("lead").model(priced(ten_tasks())).tool("subagent", roster(&[&child]));
        let state = finish(App::new().limits(limits).agent(root)).await;

        let spent = state.thread.as_ref().unwrap().usage;
        assert!(spent.tokens() <= 3510 && spent.cost.unwrap() <= 7000.0, "{spent:?}");
        let errors = card_errors(&state);
        assert_eq!(errors.iter().filter(|code| code.is_none()).count(), 3);
        assert_eq!(errors.iter().filter(|code| **code == Some(ErrorCode::LimitReached)).count(), 7);
    }
}

#[tokio::test]
async fn a_request_that_only_others_reservations_block_waits_its_turn() {
    let child = echo("child").settings(capped(3000));
    let app = App::new().limits(Limits::new().tree_tokens(4000)).agent(lead(&ten_tasks(), roster(&[&child])));
    assert_eq!(card_errors(&finish(app).await), [None; 10]);
}

#[tokio::test]
async fn waiting_for_budget_does_not_count_against_a_deadline() {
    let gates = [Gate::new(), Gate::new()];
    let turns = gates.iter().map(|gate| Reply::empty().and_wait(gate).and_text("Ok"));
    let child = define_agent("child").model(ScriptedModel::replies(turns)).settings(capped(3000));
    let model = once(fan_out(vec![json!({ "agent": "child", "task": "Go" }); 2]));
    let runtime = go(App::new().limits(Limits::new().tree_tokens(4000)).agent(lead(&model, roster(&[&child])))).await;
    until(&runtime.thread("main"), |state| cards(state).len() == 2).await;
    for gate in gates {
        gate.reached().await;
        runtime.advance(Duration::from_secs(400));
        gate.open();
    }
    assert_eq!(card_errors(&idle(&runtime).await), [None; 2]);
}

#[tokio::test]
async fn a_budget_caps_the_output_and_a_cut_answer_fails_with_its_text() {
    let model = ScriptedModel::new(|_| Reply::text("word ".repeat(500)));
    let tool = roster(&[&define_agent("child").model(model.clone())]).limits(Limits::new().run_tokens(100));
    let state = finish(App::new().agent(lead(&once(delegate_to("child", "Go")), tool))).await;

    // Two bytes of text and 24 for its turn, at three bytes a token, are 9 tokens.
    assert_eq!(model.requests()[0].settings.max_output_tokens, Some(91));
    let (code, text) = failure(calls(&state)[0]);
    assert_eq!((code, text.matches("word").count()), (ErrorCode::LimitReached, 91));
}

#[tokio::test]
async fn no_request_starts_whose_input_does_not_fit() {
    let model = once(Reply::text("Hello"));
    let agent = define_agent("lead").model(model.clone()).instructions("x".repeat(300));
    let state = finish(App::new().agent(agent.limits(Limits::new().run_tokens(100)))).await;
    assert_eq!((run_error(&state), model.requests().len()), (Some(ErrorCode::LimitReached), 0));
}

#[tokio::test]
async fn a_request_that_reports_nothing_is_charged_its_reservation() {
    let agent = define_agent("lead").model(once(Reply::text("Hello").without_usage())).settings(capped(50));
    let state = finish(App::new().limits(Limits::new().run_tokens(1000)).agent(agent)).await;
    assert_eq!(state.runs[0].usage.tokens(), 59);
}

#[tokio::test]
async fn a_restart_does_not_renew_a_budget() {
    let gate = Gate::new();
    let agent = gated("lead", &gate).settings(capped(91));
    let mut runtime = go(App::new().limits(Limits::new().tree_tokens(200)).agent(agent)).await;
    for requests in 1..=2 {
        gate.reached_by(requests).await;
        runtime.crash_and_reopen().await.unwrap();
    }
    let state = idle(&runtime).await;
    assert_eq!((run_error(&state), gate.arrivals()), (Some(ErrorCode::LimitReached), 2));
}

#[tokio::test]
async fn a_cost_limit_never_runs_a_model_that_has_no_price() {
    let limits = Limits::new().run_cost(1.0);
    assert!(problems(App::new().limits(limits).agent(echo("lead"))).await.contains("has no price"));

    let tool = roster(&[&echo("echo")]).limits(limits);
    let state = finish(App::new().agent(lead(&once(delegate_to("echo", "Go")), tool))).await;
    assert!(failure(calls(&state)[0]).1.contains("has no price"));
}
