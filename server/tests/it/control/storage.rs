//! Awkward values, growth and tenants.

use super::*;

#[tokio::test]
async fn a_nul_is_stored_in_a_message_a_title_and_an_output() {
    let root = agent("support", &script([call("read"), say("c\0d")])).tool("read", StubTool::returning("e\0f").tool());
    let folder = tempfile::tempdir().unwrap();
    let database = lasting_database(&folder);
    let runtime = Runtime::open(app(&[&root]), &database).await.unwrap();
    main_thread(&runtime).send("a\0b").await.unwrap().wait().await.unwrap();
    runtime.shutdown().await;
    let state = main_thread(&Runtime::open(app(&[&root]), &database).await.unwrap()).state().await.unwrap();
    assert_eq!(texts(&state), ["a\0b", "c\0d"]);
    assert_eq!(calls(&state)[0].output(), Some(&json!("e\0f")));
    assert_eq!(state.thread.unwrap().title.unwrap(), "a\0b");
}

#[tokio::test]
async fn a_title_is_never_cut_inside_an_emoji() {
    let runtime = TestRuntime::open(app(&[&echo("support")])).await.unwrap();
    for emoji in ["😀", "👩‍👩‍👧", "🇸🇪", "👍🏽"] {
        for padding in 70..80 {
            let thread = runtime.thread(format!("{emoji}{padding}"));
            thread.send("a".repeat(padding) + &emoji.repeat(20)).await.unwrap();
            let title = thread.state().await.unwrap().thread.unwrap().title.unwrap();
            assert_eq!(title.trim_start_matches('a').trim_start_matches(emoji), "…", "{title}");
        }
    }
}

#[tokio::test]
async fn a_large_integer_reaches_a_tool_exactly_also_from_storage() {
    #[derive(serde::Deserialize, schemars::JsonSchema, ts_rs::TS)]
    struct Order {
        id: u64,
    }
    let model = script([Reply::empty().and_raw_call("find", r#"{"id":9007199254740993}"#), say("Done.")]);
    let find = define_tool("Finds.", async |order: Order| Ok(order.id)).needs_approval();
    let (runtime, thread) = start(app(&[&agent("support", &model).tool("find", find)])).await;
    thread.answer(&at_rest(&runtime).await.pending_actions[0].action_id, Answer::approve()).await.unwrap();
    at_rest(&runtime).await;
    assert_eq!(results(&model), ["9007199254740993"]);
}

#[tokio::test]
async fn twice_the_turns_take_about_twice_the_bytes() {
    let folder = tempfile::tempdir().unwrap();
    let app = app(&[&agent("support", &ScriptedModel::always(say("An answer.")).without_recording())]);
    let mut sizes = Vec::new();
    for turns in [0, 500, 500] {
        let runtime = Runtime::open(app.clone(), &sqlite_in(&folder)).await.unwrap();
        let thread = main_thread(&runtime);
        for _ in 0..turns / 50 {
            let runs = futures_util::future::try_join_all((0..50).map(|_| thread.send("A question."))).await.unwrap();
            for run in runs {
                run.wait().await.unwrap();
            }
        }
        runtime.shutdown().await;
        sizes.push(folder.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum::<u64>());
    }
    let growth = (sizes[2] - sizes[0]) as f64 / (sizes[1] - sizes[0]) as f64;
    assert!((1.8..2.2).contains(&growth), "{sizes:?}");
}

#[tokio::test]
async fn tenants_with_one_thread_id_stay_apart_and_their_children_resume_as_themselves() {
    let model = |first: Reply| {
        ScriptedModel::new(move |request| match request.last_results() {
            [] => first.clone(),
            [call, ..] => say(&call.result.content),
        })
    };
    let whoami = define_tool("Says who.", async |(): (), ctx: ToolContext| {
        Ok(format!("{}@{}", ctx.identity::<String>()?, ctx.scope()))
    });
    let child = agent("helper", &model(call("whoami"))).tool("whoami", whoami.needs_approval());
    let root = parent("support", &model(delegate_to("helper", "Who?")), &[&child]);
    let mut runtime =
        TestRuntime::open(app(&[&root, &child]).scope_key(|user: String| format!("{user}-inc"))).await.unwrap();
    let mut actions = Vec::new();
    for user in ["ada", "bob"] {
        let thread = runtime.client(user).unwrap().thread("main");
        thread.send(user).await.unwrap();
        actions.push(next_action(&thread).await);
    }

    runtime.crash_and_reopen().await.unwrap();
    for (user, own, foreign) in [("ada", &actions[0], &actions[1]), ("bob", &actions[1], &actions[0])] {
        let client = runtime.client(user).unwrap();
        let thread = client.thread("main");
        assert_eq!(code(thread.answer(&foreign.action_id, Answer::approve()).await), ErrorCode::ActionNotFound);
        let stop = Stop { run_id: Some(foreign.run_id.clone()), tree: None };
        assert_eq!(code(thread.stop(stop).await), ErrorCode::RunNotFound);
        assert_eq!(code(client.agent("helper").thread(&foreign.thread_id).state().await), ErrorCode::ThreadNotFound);

        thread.answer(&own.action_id, Answer::approve()).await.unwrap();
        let state = idle_after(&thread, 1).await;
        assert_eq!((&*texts(&state)[0], state.runs.len()), (user, 1));
        assert_eq!(calls(&state)[0].output().unwrap()["text"], format!("{user}@{user}-inc"));
    }
}

#[tokio::test]
async fn a_mapper_cannot_adopt_an_unrelated_thread() {
    let entry = specialist(&echo("helper"), "Helps.").thread_id(async |_: SubagentCall| Ok("private".into()));
    let model = script([say("Mine."), delegate_to("helper", "Help"), say("Done.")]);
    let root = agent("support", &model).tool("subagent", define_subagent_tool("support.v1").agent("helper", entry));
    let runtime = TestRuntime::open(app(&[&root])).await.unwrap();
    let unrelated = runtime.thread("private");
    unrelated.send("Hello").await.unwrap();
    let before = idle_after(&unrelated, 1).await;

    runtime.thread("main").send("Go").await.unwrap();
    assert_eq!(endings(&at_rest(&runtime).await), ["tool_error"]);
    assert_eq!(unrelated.state().await.unwrap(), before);
}
