use subthread::{
    PermissionMode::{Ask, Auto, ReadOnly},
    ToolContext, define_tool,
    testing::next_action,
};

use super::*;

/// Reads its own mode and directory, and tries to write.
fn worker(write: &StubTool) -> Agent {
    let look = define_tool("Looks.", async |(): (), ctx: ToolContext| {
        Ok(format!("{:?} in {:?}", ctx.permission_mode(), ctx.working_directory()))
    });
    let model = once(Reply::call("look", json!({})).and_call("write", json!({})));
    define_agent("worker").model(model).tool("look", look.read_only()).tool("write", write.tool())
}

fn call_with(arguments: Value) -> ScriptedModel {
    let mut input = json!({ "agent": "worker", "task": "Go" });
    input.as_object_mut().unwrap().extend(arguments.as_object().unwrap().clone());
    once(Reply::call("subagent", input))
}

fn only(entry: Specialist) -> SubagentTool {
    define_subagent_tool("test").agent("worker", entry)
}

fn answer(state: &ThreadState) -> &str {
    output(calls(state)[0])["text"].as_str().unwrap()
}

#[tokio::test]
async fn neither_a_child_nor_a_call_widens_a_read_only_mode() {
    let write = StubTool::returning("written");
    let entry = entry(&worker(&write).permission_mode(Auto)).permission_mode(Auto).allow_permission_modes([Auto]);
    let root = lead(&call_with(json!({ "permissionMode": "auto" })), only(entry)).permission_mode(ReadOnly);
    let state = finish(App::new().agent(root)).await;
    assert!(answer(&state).starts_with("ReadOnly in None") && answer(&state).contains("read-only"));
    assert!(write.inputs().is_empty());
}

#[tokio::test]
async fn a_call_a_tool_or_an_ancestors_policy_makes_writes_ask() {
    let write = StubTool::returning("written");
    let (entry, plain) = (|| entry(&worker(&write)), call_with(json!({})));
    for root in [
        lead(&call_with(json!({ "permissionMode": "ask" })), only(entry().allow_permission_modes([Ask]))),
        lead(&plain, only(entry()).permission_mode(Ask)),
        lead(&plain, only(entry())).approval_policy(|call| !call.read_only),
    ] {
        let state = waiting(&go(App::new().agent(root)).await).await;
        assert_eq!(state.child_actions.iter().map(|it| &*it.tool_name).collect::<Vec<_>>(), ["write"]);
    }
    assert!(write.inputs().is_empty());
}

#[tokio::test]
async fn a_direct_send_to_a_child_keeps_its_ceiling() {
    let child = worker(&StubTool::returning("written"));
    let root = lead(&call_with(json!({})), only(entry(&child).permission_mode(Ask)));
    let runtime = go(App::new().agent(root).child_agent(child)).await;
    let action = next_action(&runtime.thread("main")).await;
    runtime.thread("main").stop(Default::default()).await.unwrap();

    let thread = runtime.client(()).unwrap().agent("worker").thread(action.thread_id);
    thread.send("Go").await.unwrap();
    assert_eq!(next_action(&thread).await.tool_name, "write");
}

#[tokio::test]
async fn a_working_directory_only_narrows() {
    let cases =
        [("notes", Some("/srv/app/docs/notes")), ("/srv", Some("/srv/app/docs")), ("../keys", None), ("/opt", None)];
    for (asked, given) in cases {
        let tool = only(entry(&worker(&StubTool::returning(0))).working_directory(asked)).working_directory("docs");
        let state = finish(App::new().agent(lead(&call_with(json!({})), tool).working_directory("/srv/app"))).await;
        match given {
            Some(_) => assert_eq!(answer(&state), format!("Auto in {given:?}\n0")),
            None => assert_eq!(failure(calls(&state)[0]).0, ErrorCode::Denied),
        }
    }
}

#[tokio::test]
async fn a_call_chooses_a_listed_model_and_tools() {
    let (write, fast) = (StubTool::returning("written"), once(Reply::call("write", json!({}))));
    let entry = entry(&worker(&write).model_choice("fast", fast.clone())).allow_models(["fast"]).allow_tools(["look"]);
    let model = call_with(json!({ "model": "fast", "tools": ["look"] }));
    let state = finish(App::new().agent(lead(&model, only(entry)))).await;

    assert_eq!(fast.requests()[0].tools.iter().map(|tool| &*tool.name).collect::<Vec<_>>(), ["look"]);
    assert!(answer(&state).contains("Your tools are: look.") && write.inputs().is_empty());
    let offered = &model.requests()[0].tools[0].input_schema["properties"];
    assert_eq!((&offered["model"]["enum"], &offered["tools"]["items"]["enum"]), (&json!(["fast"]), &json!(["look"])));
}

#[tokio::test]
async fn a_choice_that_the_app_did_not_list_starts_nothing() {
    let child = worker(&StubTool::returning(0)).model_choice("fast", once(Reply::empty()));
    for (arguments, advice) in [
        (json!({ "model": "fast" }), "takes no model"),
        (json!({ "tools": ["write"] }), "choose tools from [\"look\"]"),
        (json!({ "permissionMode": "read-only" }), "takes no permissionMode"),
        (json!({ "permissionMode": "root" }), "expected one of"),
        (json!({ "outputSchema": { "type": "string" } }), "takes no outputSchema"),
        (json!({ "deliver": "origin" }), "omit deliver"),
    ] {
        let tool = only(entry(&child).allow_tools(["look"]));
        let state = finish(App::new().agent(lead(&call_with(arguments), tool))).await;
        let (code, text) = failure(calls(&state)[0]);
        assert!(code == ErrorCode::InvalidToolCall && text.contains(advice) && cards(&state).is_empty(), "{text}");
    }
}

#[tokio::test]
async fn a_plain_roster_is_one_small_tool_that_reads_blank_choices_as_absent() {
    let model =
        call_with(json!({ "model": "", "tools": [], "permissionMode": null, "outputSchema": {}, "deliver": "" }));
    let state = finish(App::new().agent(lead(&model, only(entry(&echo("worker")))))).await;
    assert_eq!(answer(&state), "worker: Go");

    let [tool] = &model.requests()[0].tools[..] else { panic!("there are other tools") };
    let arguments: Vec<_> = tool.input_schema["properties"].as_object().unwrap().keys().collect();
    assert_eq!(arguments, ["agent", "task", "threadId", "description"]);
}

#[tokio::test]
async fn listing_what_the_agent_lacks_fails_the_build() {
    let tool = only(entry(&echo("worker")).allow_models(["fast"]).allow_tools(["grep"]));
    let problems = problems(App::new().agent(lead(&call_with(json!({})), tool))).await;
    assert!(problems.contains("model choice \"fast\"") && problems.contains("tool \"grep\""), "{problems}");
}
