use std::time::Duration;

use subthread::{
    Answer, DelegationStatus, Limits, ScriptLimits, WorkflowTool, define_workflow_tool, protocol::SubagentToolData,
};

use super::*;

fn workflow(agents: &[&Agent]) -> WorkflowTool {
    agents.iter().fold(define_workflow_tool("test"), |tool, agent| tool.agent(agent.name(), entry(agent)))
}

fn running(code: &str, tool: WorkflowTool) -> App {
    App::new().agent(lead(&once(Reply::call("subagent", json!({ "code": code }))), tool))
}

fn children(state: &ThreadState) -> Vec<&SubagentToolData> {
    state.messages.iter().flat_map(|message| &message.children).collect()
}

fn statuses(state: &ThreadState) -> Vec<DelegationStatus> {
    children(state).into_iter().map(|child| child.status).collect()
}

/// An agent that answers with its task, and its model.
fn parrot(name: &str) -> (Agent, ScriptedModel) {
    let model = ScriptedModel::new(|request| Reply::text(request.last_user_text()));
    (define_agent(name).model(model.clone()), model)
}

#[tokio::test]
async fn a_script_fans_out_and_feeds_typed_results_on() {
    let counter = parrot("word-counter").0.output_schema(json!({ "type": "integer" }));
    let code = "const counts = await Promise.all(['1', '2', '2'].map((task) => word_counter({ task })));
                return (await echo(`${counts.reduce((sum, it) => sum + it.output, 0)}`)).text";
    let model = once(Reply::call("subagent", json!({ "code": code })));
    let state = finish(App::new().agent(lead(&model, workflow(&[&counter, &echo("echo")])))).await;

    assert_eq!(output(calls(&state)[0]), "echo: 5");
    let cards: Vec<_> = children(&state).into_iter().map(|it| json!([it.agent, it.output])).collect();
    assert_eq!(json!(cards), json!([["word-counter", 1], ["word-counter", 2], ["word-counter", 2], ["echo", null]]));
    let description = &model.requests()[0].tools[0].description;
    assert!(description.contains("{\"type\":\"integer\"}\nasync function word_counter(input: {task: string"));
}

#[tokio::test]
async fn a_script_follows_up_on_a_childs_thread() {
    let (child, model) = parrot("child");
    let code = "const { threadId } = await child('One'); await child({ task: 'Two', threadId }); return 0";
    finish(running(code, workflow(&[&child]))).await;
    assert_eq!(model.requests()[1].turns.len(), 3);
}

#[tokio::test]
async fn a_childs_failure_can_be_caught() {
    let code = "try { await broken('Go') } catch (error) { return [error.code, error.message.includes('Half of it')] }";
    let state = finish(running(code, workflow(&[&failing("broken")]))).await;
    assert_eq!(output(calls(&state)[0]), &json!(["model_error", true]));
}

#[tokio::test]
async fn a_spent_budget_cannot_be_caught() {
    let child = define_agent("child").model(once(Reply::text("Ok").usage(0, 1000)));
    for limits in [Limits::new().descendants(3), Limits::new().tree_tokens(3000)] {
        let state =
            finish(running("for (;;) try { await child('Go') } catch {}", workflow(&[&child]).limits(limits))).await;
        let (code, text) = failure(calls(&state)[0]);
        assert_eq!((code, text.matches("\n- child").count()), (ErrorCode::LimitReached, 3), "{text}");
    }
}

#[tokio::test]
async fn an_error_lists_finished_children_and_those_left_over_are_cancelled() {
    let tool = workflow(&[&echo("echo"), &gated("slow", &Gate::new())]);
    let state = finish(running("slow('Go'); await echo('Paid for'); throw new Error('Oops')", tool)).await;
    let thread = &children(&state)[1].thread_id;
    let text = format!(
        "The script failed: Error: Oops (line 1)\n\nThese children had finished:\n- echo (threadId {thread}): echo: Paid for"
    );
    assert_eq!(failure(calls(&state)[0]).1, text);
    assert_eq!(statuses(&state), [DelegationStatus::Cancelled, DelegationStatus::Completed]);
}

#[tokio::test]
async fn a_stop_ends_the_script_and_its_children() {
    let (gate, (after, model)) = (Gate::new(), parrot("after"));
    let runtime =
        go(running("await slow('Go').catch(() => after('Go'))", workflow(&[&gated("slow", &gate), &after]))).await;
    gate.reached().await;
    runtime.thread("main").stop(Default::default()).await.unwrap();
    runtime.at_rest().await;
    assert_eq!((statuses(&idle(&runtime).await), model.requests().len()), (vec![DelegationStatus::Cancelled], 0));
}

#[tokio::test]
async fn a_replay_runs_no_finished_child_again_and_keeps_a_races_winner() {
    let (first, last, (quick, model)) = (Gate::new(), Gate::new(), parrot("quick"));
    let code = "const racers = [late('Go'), quick('Same'), quick('Same')];
                const winner = await Promise.race(racers);
                await Promise.all(racers);
                await last(winner.text);
                return winner.text";
    let mut runtime = go(running(code, workflow(&[&gated("late", &first), &quick, &gated("last", &last)]))).await;
    until(&runtime.thread("main"), |state| statuses(state).ends_with(&[DelegationStatus::Completed; 2])).await;
    first.open();
    last.reached().await;
    runtime.crash_and_reopen().await.unwrap();
    last.open();

    let state = idle(&runtime).await;
    assert_eq!(output(calls(&state)[0]), "Same");
    assert_eq!((children(&state).len(), model.requests().len(), first.arrivals()), (4, 2, 1));
}

#[tokio::test]
async fn a_script_leaves_memory_while_a_child_awaits_a_person() {
    let (quick, model) = parrot("quick");
    let code = "await quick('Before'); const { text } = await asker('Go'); return (await quick(text)).text";
    let runtime = go(running(code, workflow(&[&quick, &asking("asker")]))).await;
    let action = waiting(&runtime).await.child_actions.remove(0);
    runtime.at_rest().await;
    runtime.thread("main").answer(action.action_id, Answer::approve()).await.unwrap();
    assert_eq!((output(calls(&idle(&runtime).await)[0]), model.requests().len()), (&json!("written"), 2));
}

#[tokio::test]
async fn a_script_with_work_to_do_is_not_held_up_by_a_child_that_awaits_a_person() {
    let (slow, mapper) = (Gate::new(), Gate::new());
    let held = mapper.clone();
    let next = entry(&echo("next")).task(move |call| {
        let held = held.clone();
        async move {
            held.pass().await;
            Ok(call.task)
        }
    });
    let tool = workflow(&[&asking("asker"), &gated("slow", &slow)]).agent("next", next);
    let mut runtime = go(running("asker('Go'); await slow('Go'); return (await next('Go')).text", tool)).await;
    until(&runtime.thread("main"), |state| !state.child_actions.is_empty()).await;
    slow.open();
    mapper.reached().await;
    assert_eq!(runtime.thread("main").state().await.unwrap().thread.unwrap().status, ThreadStatus::Running);

    runtime.crash_and_reopen().await.unwrap();
    mapper.reached_by(2).await;
    assert_eq!(runtime.thread("main").state().await.unwrap().thread.unwrap().status, ThreadStatus::Running);
    mapper.open();
    assert_eq!(output(calls(&idle(&runtime).await)[0]), "next: Go");
}

#[tokio::test]
async fn waiting_for_children_is_not_script_time() {
    let child = define_agent("child").model(once(Reply::text("Ok").paced(Duration::from_millis(1100))));
    let tool = workflow(&[&child]).script_limits(ScriptLimits { time: Duration::from_secs(1), ..Default::default() });
    assert_eq!(output(calls(&finish(running("return (await child('Go')).text", tool)).await)[0]), "Ok");
}

#[tokio::test]
async fn a_script_sees_only_what_the_parents_hook_lets_through() {
    let model = once(Reply::call("subagent", json!({ "code": "return (await echo('secret')).text" })));
    let root = lead(&model, workflow(&[&echo("echo")])).after_tool_result(async |_, _| Ok(json!("redacted")));
    assert_eq!(output(calls(&finish(App::new().agent(root)).await)[0]), "redacted");
}

#[tokio::test]
async fn a_key_that_cannot_name_a_function_fails_the_build() {
    for key in ["delete", "2nd", "a b"] {
        let tool = define_workflow_tool("test").agent(key, entry(&echo("echo")));
        assert!(problems(running("", tool)).await.contains("cannot name a JavaScript function"));
    }
}
