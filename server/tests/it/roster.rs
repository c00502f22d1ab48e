//! What a roster shows the model, and what its mappers do.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use subthread::{
    AdminThreadQuery, App, Background, Completion, ErrorCode, ListQuery, RunContext, SendInput, SubagentCall,
    TriggerInput, Visibility, define_agent, define_subagent_tool,
    protocol::ToolState,
    specialist,
    testing::{Gate, Reply, ScriptedModel},
};
use ts_rs::TS;

use crate::support::*;

#[tokio::test]
async fn keys_are_an_enum_and_background_is_offered_only_where_allowed() {
    let (researcher, reviewer) = (echo("researcher"), echo("reviewer"));
    let plain = define_subagent_tool("plain.v1").agent("check", specialist(&reviewer, "Checks plans."));
    let mixed = define_subagent_tool("mixed.v1")
        .description("Ask the team.")
        .agent("find", specialist(&researcher, "Finds facts.").allow_background())
        .agent("check", specialist(&reviewer, "Checks plans."));
    let model = ScriptedModel::replies([background("check", "Check"), Reply::text("Done.")]);
    let runtime =
        open(App::new().agent(define_agent("support").model(model.clone()).tool("subagent", mixed).tool("ask", plain)))
            .await;
    main_thread(&runtime).send("Go").await.unwrap().wait().await.unwrap();

    let requests = model.requests();
    let fields = |n: usize| Vec::from_iter(requests[0].tools[n].input_schema["properties"].as_object().unwrap().keys());
    assert_eq!(fields(0), ["agent", "task", "threadId", "description", "runInBackground"]);
    assert_eq!(fields(1), ["agent", "task", "threadId", "description"]);
    assert_eq!(requests[0].tools[0].input_schema["properties"]["agent"]["enum"], json!(["find", "check"]));
    assert_eq!(
        requests[0].tools[0].description,
        "Ask the team.\n\nSpecialists:\n- find (can run in the background): Finds facts.\n- check: Checks plans."
    );
    assert!(requests[1].last_results()[0].result.content.contains("Call it again without runInBackground"));
    let everything = AdminThreadQuery { include_hidden: true, ..Default::default() };
    assert_eq!(runtime.admin(()).unwrap().threads().list(everything).await.unwrap().items.len(), 1);
}

#[tokio::test]
async fn parallel_calls_run_at_once_and_return_in_call_order() {
    let gate = Gate::new();
    let held = gate.clone();
    let worker = define_agent("worker")
        .model(ScriptedModel::new(move |it| Reply::empty().and_wait(&held).and_text(it.last_user_text())));
    let calls = ["a", "b", "c"]
        .iter()
        .fold(Reply::empty(), |all, task| all.and_call("subagent", json!({ "agent": "w", "task": task })));
    let model = ScriptedModel::replies([calls, Reply::text("Done.")]);
    let tool = define_subagent_tool("test.v1").agent("w", specialist(&worker, "Works."));
    let runtime = open(App::new().agent(define_agent("support").model(model.clone()).tool("subagent", tool))).await;

    let run = main_thread(&runtime).send("Go").await.unwrap();
    gate.reached_by(3).await;
    gate.open();
    run.wait().await.unwrap();
    let requests = model.requests();
    let results =
        requests[1].last_results().iter().map(|call| serde_json::from_str::<Value>(&call.result.content).unwrap());
    let (texts, ids): (Vec<_>, Vec<_>) =
        results.map(|result| (result["text"].clone(), result.get("agentId").cloned())).unzip();
    assert_eq!((texts, ids), (vec![json!("a"), json!("b"), json!("c")], vec![None; 3]));
}

#[derive(Serialize, Deserialize)]
struct Workspace {
    name: String,
}

#[derive(Serialize, Deserialize)]
struct Inspector {
    project: String,
}

#[derive(Serialize, Deserialize, TS)]
struct Depth {
    depth: u8,
}

#[tokio::test]
async fn mappers_shape_the_childs_task_identity_and_thread() {
    let child_model = ScriptedModel::new(|_| Reply::text("Inspected."));
    let inspector = define_agent("inspector")
        .identity::<Inspector>()
        .client_data::<Depth>()
        .metadata::<Depth>()
        .model(child_model.clone());
    let inspector = inspector
        .instructions_with(async |run| Ok(format!("{} {} {}", run.scope, run.identity.project, run.client_data.depth)));
    let entry = specialist(&inspector, "Inspects.")
        .task(async |call: SubagentCall<Workspace>| Ok(format!("For {}: {}", call.context.name, call.task)))
        .identity(async |call| {
            Ok(Inspector { project: format!("{}/p1", call.caller.identity["team"].as_str().unwrap()) })
        })
        .client_data(async |call| Ok(Depth { depth: call.caller.client_data["depth"].as_u64().unwrap() as u8 + 1 }))
        .message_metadata(async |_| Ok(Depth { depth: 9 }))
        .thread_id(async |call| Ok(format!("inspect:{}", call.parent.thread_id).into()))
        .thread_metadata(async |call| Ok([("tool".to_owned(), call.parent.tool_name.into())].into_iter().collect()))
        .title(|call| format!("Inspect: {}", call.task))
        .category("audit")
        .visibility(Visibility::Visible);
    let tool = define_subagent_tool("test.v1").context::<Workspace>().agent("look", entry);
    let support = define_agent("support")
        .model(ScriptedModel::replies([
            delegate_to("look", "the roof"),
            delegate_to("look", "the wall"),
            Reply::text("Done."),
        ]))
        .runtime_context(async |run: RunContext| Ok(run.scope.to_uppercase()))
        .tool("subagent", tool.map_context(|name: &String| Workspace { name: name.clone() }));
    let app = App::new()
        .agent(support)
        .child_agent(inspector)
        .scope_key(|who: Value| who["team"].as_str().unwrap().to_owned());
    let client = open(app).await.client(json!({ "team": "acme" })).unwrap();

    let input = SendInput { client_data: Some(json!({ "depth": 1 })), .."Go".into() };
    let run = client.thread("main").send(input).await.unwrap().wait().await.unwrap().run;
    assert_eq!(child_model.requests()[0].instructions, "acme acme/p1 2");

    let child = client.agent("inspector").thread("inspect:main");
    let state = child.state().await.unwrap();
    assert_eq!(texts(&state), ["For ACME: the roof", "Inspected.", "For ACME: the wall", "Inspected."]);
    assert_eq!(state.messages[0].metadata, Some(json!({ "depth": 9 })));
    let summary = state.thread.unwrap();
    let card = cards(&client.thread("main").state().await.unwrap()).remove(1);
    let link = json!({
        "tool": "subagent", "parentRunId": run.run_id, "parentToolCallId": card.tool_call_id, "childRunId": card.run_id, "agent": "look",
    });
    assert_eq!((summary.title.as_deref(), json!(summary.metadata)), (Some("Inspect: the roof"), link));

    let query =
        ListQuery { parent_thread_id: Some("main".into()), category: Some("audit".into()), ..Default::default() };
    assert_eq!(client.agent("inspector").threads(query).await.unwrap().items, [summary]);
    assert_eq!(child.send("Hi").await.unwrap_err().code, ErrorCode::ThreadDirectExecution);
}

#[tokio::test]
async fn a_follow_up_continues_the_childs_thread_and_wins_over_a_chosen_id() {
    let researcher = echo("researcher");
    let model = ScriptedModel::new(|request| match (request.turns.len(), request.last_results()) {
        (1, _) => delegate_to("find", "one"),
        (2, [first]) => {
            let id = &serde_json::from_str::<Value>(&first.result.content).unwrap()["threadId"];
            Reply::call("subagent", json!({ "agent": "find", "task": "two", "threadId": id, "description": "More" }))
        }
        _ => Reply::text("Done."),
    });
    let entry = specialist(&researcher, "Finds.").thread_id(async |call| Ok(call.task.into()));
    let support =
        define_agent("support").model(model).tool("subagent", define_subagent_tool("test.v1").agent("find", entry));
    let client = open(App::new().agent(support).child_agent(researcher)).await.client(()).unwrap();
    client.thread("main").send("Go").await.unwrap().wait().await.unwrap();

    let state = client.agent("researcher").thread("one").state().await.unwrap();
    assert_eq!(
        (texts(&state), state.runs.len()),
        (["one", "researcher: one", "two", "researcher: two"].map(String::from).to_vec(), 2)
    );
}

#[tokio::test]
async fn a_failed_child_fails_its_call_and_keeps_its_card() {
    let failure = subthread::model::ModelError::fatal("secret provider text");
    let broken = define_agent("broken").model(ScriptedModel::replies([Reply::text("So far").and_fail(failure)]));
    let model = ScriptedModel::replies([delegate_to("b", "Try"), Reply::text("Sorry.")]);
    let tool = define_subagent_tool("test.v1").agent("b", specialist(&broken, "Breaks."));
    let runtime = open(App::new().agent(define_agent("support").model(model).tool("subagent", tool))).await;
    main_thread(&runtime).send("Go").await.unwrap().wait().await.unwrap();

    let state = main_thread(&runtime).state().await.unwrap();
    let ToolState::OutputError { error_text, error_code } = &calls(&state)[0].state else { panic!("{state:?}") };
    assert_eq!((*error_code, error_text.ends_with("Its partial answer:\nSo far")), (ErrorCode::ModelError, true));
    assert_eq!(cards(&state)[0].error.as_ref().map(|error| error.code), Some(ErrorCode::ModelError));
    assert!(!json!(state).to_string().contains("secret"));
}

#[tokio::test]
async fn an_entrys_on_complete_wins_over_its_tools_and_may_send_nothing() {
    let gate = Gate::new();
    let held = gate.clone();
    let worker =
        define_agent("worker").model(ScriptedModel::new(move |_| Reply::empty().and_wait(&held).and_text("Result")));
    let announce = async |done: Completion<Workspace>| {
        let words = format!("{} for {}: {}", done.task, done.context.name, done.outcome.text);
        Ok(Some(TriggerInput::from(words).visible(json!({ "label": done.description }))))
    };
    let tool = define_subagent_tool("test.v1")
        .context::<Workspace>()
        .background(Background::new().on_complete(announce))
        .agent("loud", specialist(&worker, "Reports."))
        .agent("quiet", specialist(&worker, "Does not.").background(Background::new().on_complete(async |_| Ok(None))));
    let starts = background("quiet", "Hush").and_call(
        "subagent",
        json!({ "agent": "loud", "task": "Dig", "description": "Digging", "runInBackground": true }),
    );
    let model = ScriptedModel::replies([starts, Reply::text("Started."), Reply::text("Woken.")]);
    let support =
        define_agent("support").model(model).tool("subagent", tool.map_context(|()| Workspace { name: "acme".into() }));
    let thread = main_thread(&open(App::new().agent(support)).await);

    thread.send("Go").await.unwrap().wait().await.unwrap();
    assert_eq!(calls(&thread.state().await.unwrap())[0].output().unwrap()["status"], "started");
    gate.open();
    until(&thread, |state| cards(state).iter().all(|card| card.ended_at.is_some())).await;
    let state = idle_after(&thread, 2).await;
    assert_eq!(texts(&state), ["Go", "Started.", "Dig for acme: Result", "Woken."]);
    assert_eq!(state.messages[3].trigger.as_ref().unwrap().data, Some(json!({ "label": "Digging" })));
}

#[test]
fn every_mistake_in_an_app_is_reported_with_its_mend() {
    let child = echo("child");
    let roster = |id: &str| define_subagent_tool(id).agent("c", specialist(&child, "Helps."));
    let support = define_agent("support")
        .tool("a", roster("same.v1"))
        .tool("b", roster("same.v1"))
        .tool("c", roster(" padded "))
        .tool("d e", define_subagent_tool("empty.v1"));
    let error = App::new().agent(support).agent(echo("child")).types().unwrap_err();
    assert_eq!(format!("{error:?}"), error.to_string(), "`main` prints this");
    let message = error.message;
    assert_eq!(
        message.lines().collect::<Vec<_>>(),
        [
            "The app cannot be built:",
            "- Agent \"support\": it has no model. Give it one with `.model(...)`.",
            "- Tool \"b\" of agent \"support\": a different tool also has the id \"same.v1\". Give each its own.",
            "- Tool \"c\" of agent \"support\": its id \" padded \" must not be empty or have spaces around it.",
            "- Tool \"d e\" of agent \"support\": its roster is empty. Add a child with `.agent(...)`.",
            "- Tool \"d e\" of agent \"support\": its name is not valid. Use 1 to 64 letters, digits, underscores or hyphens.",
            "- Two different agents are named \"child\". Rename one, or finish defining the agent before you put it in a roster.",
        ]
    );
}
