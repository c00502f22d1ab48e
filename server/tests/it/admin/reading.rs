use futures_util::TryStreamExt;
use subthread::{
    AdminRunQuery, Answer, ErrorCode, ListQuery, PageQuery, Regenerate, RunStatus, ThreadStatus, UsageGrouping,
    UsageQuery, protocol::ExportLine,
};

use super::*;

#[tokio::test]
async fn threads_are_found_by_every_filter_and_only_in_their_scope() {
    let runtime = open(app()).await;
    turn(&runtime, "acme", "one", "ÉTÉ at 100%").await;
    turn(&runtime, "acme", "two", "delegate this").await;
    ask_refund(&runtime, "acme", "three").await;
    turn(&runtime, "other", "foreign", "delegate this").await;
    let admin = admin(&runtime, "acme");
    let with = |list| AdminThreadQuery { list, ..everything() };
    let search = |text: &str| AdminThreadQuery { search: Some(text.into()), ..everything() };
    let created = admin.threads().get("three").await.unwrap().created_at;

    for (query, expected) in [
        (AdminThreadQuery::default(), &["one", "three", "two"][..]),
        (everything(), &["clerk", "clerk", "one", "three", "two"]),
        (AdminThreadQuery { roots_only: true, ..everything() }, &["one", "three", "two"]),
        (AdminThreadQuery { agent: Some("clerk".into()), ..everything() }, &["clerk", "clerk"]),
        (AdminThreadQuery { status: Some(ThreadStatus::Waiting), ..everything() }, &["clerk", "three"]),
        (AdminThreadQuery { status: Some(ThreadStatus::Running), ..everything() }, &[]),
        (AdminThreadQuery { since: Some(created + 3_600_000), ..everything() }, &[]),
        (AdminThreadQuery { until: Some(created + 3_600_000), ..Default::default() }, &["one", "three", "two"]),
        (with(ListQuery { parent_thread_id: Some("two".into()), ..Default::default() }), &["clerk"]),
        (with(ListQuery { category: Some("billing".into()), ..Default::default() }), &["clerk", "clerk"]),
        (with(ListQuery { created_by: Some("bob".into()), ..Default::default() }), &[]),
        (search(" été "), &["one"]),
        (search("%"), &["one"]),
        (search("THREE"), &["three"]),
        (search("o_e"), &[]),
    ] {
        assert_eq!(listed(&admin, query.clone()).await, expected, "{query:?}");
    }
    assert_eq!(admin.threads().tree("foreign").await.unwrap_err().code, ErrorCode::ThreadNotFound);
    assert_eq!(admin.scopes(PageQuery::default()).await.unwrap().items, ["acme".into(), "other".into()]);

    let (mut paged, mut cursor) = (Vec::new(), None);
    for _ in 0..3 {
        let page =
            admin.threads().list(with(ListQuery { cursor, limit: Some(2), ..Default::default() })).await.unwrap();
        paged.extend(page.items);
        cursor = page.next_cursor;
    }
    assert_eq!((paged, cursor), (admin.threads().list(everything()).await.unwrap().items, None));
}

#[tokio::test]
async fn runs_are_found_by_every_filter() {
    let runtime = open(app()).await;
    turn(&runtime, "acme", "one", "delegate fail quota").await;
    ask_refund(&runtime, "acme", "two").await;
    let admin = admin(&runtime, "acme");
    let agents = async |query| {
        let mut agents: Vec<_> = admin.runs(query).await.unwrap().items.into_iter().map(|it| it.agent).collect();
        agents.sort();
        agents.join(" ")
    };
    let any = AdminRunQuery::default;
    let all = admin.runs(any()).await.unwrap().items;
    let (newest, oldest) = (all[0].run.created_at, all[3].run.created_at);

    assert_eq!(agents(AdminRunQuery { status: Some(RunStatus::Waiting), ..any() }).await, "clerk desk");
    assert_eq!(agents(AdminRunQuery { status: Some(RunStatus::Completed), ..any() }).await, "desk");
    assert_eq!(agents(AdminRunQuery { status: Some(RunStatus::Cancelled), ..any() }).await, "");
    assert_eq!(agents(AdminRunQuery { thread_id: Some("one".into()), ..any() }).await, "desk");
    assert_eq!(agents(AdminRunQuery { parent_thread_id: Some("one".into()), ..any() }).await, "clerk");
    assert_eq!(agents(AdminRunQuery { category: Some("billing".into()), ..any() }).await, "clerk clerk");
    assert_eq!(agents(AdminRunQuery { agent: Some("desk".into()), ..any() }).await, "desk desk");
    assert_eq!(
        admin.runs(AdminRunQuery { since: Some(oldest), until: Some(newest + 1), ..any() }).await.unwrap().items,
        all
    );
    assert_eq!(agents(AdminRunQuery { until: Some(oldest), ..any() }).await, "");
    assert_eq!(agents(AdminRunQuery { since: Some(newest + 1), ..any() }).await, "");

    let failed = admin.runs(AdminRunQuery { status: Some(RunStatus::Failed), ..any() }).await.unwrap().items;
    assert!(failed[0].detail.as_ref().unwrap().contains("quota"), "{failed:?}");
    let first = admin.runs(AdminRunQuery { limit: Some(3), ..any() }).await.unwrap();
    assert_eq!(admin.runs(AdminRunQuery { cursor: first.next_cursor, ..any() }).await.unwrap().items, all[3..]);
}

#[tokio::test]
async fn a_transcript_keeps_replaced_answers_hidden_triggers_and_queued_messages() {
    let runtime = open(app()).await;
    let (main, admin) = (thread(&runtime, "acme", "main"), admin(&runtime, "acme"));
    turn(&runtime, "acme", "main", "delegate this").await;
    main.regenerate(Regenerate::default()).await.unwrap().wait().await.unwrap();
    main.trigger("Wake").await.unwrap().wait().await.unwrap();
    main.send("hang on").await.unwrap();
    main.send("Later").await.unwrap();

    let (mut messages, mut cursor) = (Vec::new(), None);
    loop {
        let page = admin.threads().messages("main", PageQuery { cursor, limit: Some(1) }).await.unwrap();
        messages.extend(page.items);
        cursor = page.next_cursor;
        if cursor.is_none() {
            break;
        }
    }
    let seen: Vec<_> = messages
        .iter()
        .map(|it| (it.message.text(), it.message.tool_parts().count(), it.replaced, it.hidden, it.message.queued))
        .collect();
    let expected = [
        ("delegate this", 0, false, false, false),
        ("", 1, true, false, false),
        ("Done.", 0, true, false, false),
        ("", 1, false, false, false),
        ("Done.", 0, false, false, false),
        ("Wake", 0, false, true, false),
        ("Hello.", 0, false, false, false),
        ("hang on", 0, false, false, false),
        ("Later", 0, false, false, true),
    ];
    assert_eq!(seen, expected.map(|it| (it.0.to_owned(), it.1, it.2, it.3, it.4)));
}

#[tokio::test]
async fn an_admin_answers_past_authorize_and_the_export_holds_the_decision() {
    let runtime = open(app().authorize(async |(_, user): (String, String), _, _| Ok(user == "ada"))).await;
    ask_refund(&runtime, "acme", "main").await;
    let (foreign, admin) = (admin(&runtime, "other"), admin(&runtime, "acme"));
    let action = admin.actions(PageQuery::default()).await.unwrap().items.remove(0);
    assert_eq!(foreign.answer(&action.action_id, Answer::approve()).await.unwrap_err().code, ErrorCode::ActionNotFound);

    admin.answer(&action.action_id, Answer::approve_with(json!({ "order": "B2" }))).await.unwrap();
    idle_after(&thread(&runtime, "acme", "main"), 1).await;
    assert_eq!(admin.actions(PageQuery::default()).await.unwrap().items, []);

    let tree = admin.threads().tree(&action.thread_id).await.unwrap();
    assert_eq!((&*tree.root_id, tree.usage.input_tokens), ("main", 400));
    assert_eq!(tree.runs[1].parent_run_id.as_ref(), Some(&tree.runs[0].run.run_id));

    let lines: Vec<ExportLine> = admin.threads().export("main").await.unwrap().try_collect().await.unwrap();
    let lines: Vec<_> = lines.iter().map(|line| json!(line)).collect();
    let words: Vec<_> = lines.iter().map(|it| it["event"]["kind"].as_str().or(it["type"].as_str()).unwrap()).collect();
    assert_eq!(
        words.join(" "),
        "thread message message message thread message message message run run \
         sent attempted delegated attempted approved attempted settled attempted settled end"
    );
    let approved = &lines[14]["event"];
    assert_eq!(
        [&approved["user"], &approved["input"], &approved["editedInput"]],
        [&json!("root"), &json!({ "order": "A1" }), &json!({ "order": "B2" })]
    );
}

#[tokio::test]
async fn usage_counts_each_request_once_and_outlives_a_deletion() {
    let runtime = open(app()).await;
    turn(&runtime, "acme", "one", "delegate this").await;
    runtime.client(("acme", "bob")).unwrap().thread("two").send("Hi").await.unwrap().wait().await.unwrap();
    turn(&runtime, "other", "one", "Hi").await;
    let admin = admin(&runtime, "acme");
    let by = async |by| {
        let report = admin.usage(UsageQuery { by: Some(by), ..Default::default() }).await.unwrap();
        assert_eq!((report.runs, report.usage.tokens(), report.usage.cost), (3, 440, Some(0.00048)));
        report.groups.iter().map(|it| format!("{}={}", it.key, it.usage.tokens())).collect::<Vec<_>>().join(" ")
    };
    for _ in ["stored", "deleted"] {
        assert_eq!(by(UsageGrouping::Agent).await, "clerk=110 desk=330");
        assert_eq!(by(UsageGrouping::User).await, "ada=330 bob=110");
        assert_eq!(by(UsageGrouping::Category).await, "=330 billing=110");
        assert_eq!(by(UsageGrouping::Day).await.find('='), Some("2030-01-01".len()));
        assert_eq!(
            admin.usage(UsageQuery { agent: Some("clerk".into()), ..Default::default() }).await.unwrap().runs,
            1
        );
        assert_eq!(admin.usage(UsageQuery { until: Some(1), ..Default::default() }).await.unwrap().runs, 0);
        let _ = admin.threads().delete("one").await;
    }
}

#[tokio::test]
async fn a_reader_opens_a_live_database_and_changes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let database = lasting_database(&folder);
    assert!(Admin::open(&database, "acme").await.is_err());
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);

    let runtime = Runtime::open(app(), &database).await.unwrap();
    let reader = Admin::open(&database, "acme").await.unwrap();
    turn(&runtime, "acme", "main", "delegate this").await;
    assert_eq!(listed(&reader, everything()).await, ["clerk", "main"]);
    assert_eq!(reader.threads().delete("main").await.unwrap_err().code, ErrorCode::Forbidden);
    assert_eq!(reader.erase().await.unwrap_err().code, ErrorCode::Forbidden);
}

#[tokio::test]
async fn the_record_accounts_for_a_request_that_was_cut_off() {
    let gate = subthread::testing::Gate::new();
    let agent = define_agent("desk").model(ScriptedModel::always(Reply::empty().and_wait(&gate)));
    let runtime = open(App::new().agent(agent).limits(subthread::Limits::default().run_tokens(10_000))).await;
    main_thread(&runtime).send("Hi").await.unwrap();
    gate.reached().await;
    let admin = runtime.admin(()).unwrap();
    admin.threads().stop("main").await.unwrap();

    let usage = admin.usage(UsageQuery::default()).await.unwrap().usage;
    assert!(usage.tokens() > 0);
    let events = events(&admin, "main").await;
    assert_eq!([&events[1]["kind"], &events[1]["usage"]], [&json!("forfeited"), &json!(usage)]);
}

#[tokio::test]
async fn what_is_running_is_told_from_what_waits_or_has_ended() {
    let runtime = open(app()).await;
    turn(&runtime, "acme", "idle", "background hang on").await;
    ask_refund(&runtime, "acme", "waiting").await;
    thread(&runtime, "acme", "running").send("hang on").await.unwrap();
    thread(&runtime, "acme", "running").send("Next").await.unwrap();
    thread(&runtime, "other", "foreign").send("hang on").await.unwrap();
    let admin = admin(&runtime, "acme");

    for (status, expected) in [
        (ThreadStatus::Idle, &["idle"][..]),
        (ThreadStatus::Running, &["clerk", "running"]),
        (ThreadStatus::Waiting, &["clerk", "waiting"]),
    ] {
        assert_eq!(listed(&admin, AdminThreadQuery { status: Some(status), ..everything() }).await, expected);
    }
    for (status, count) in [(RunStatus::Queued, 1), (RunStatus::Running, 2), (RunStatus::Waiting, 2)] {
        let runs = admin.runs(AdminRunQuery { status: Some(status), ..Default::default() }).await.unwrap().items;
        assert_eq!(runs.iter().map(|it| it.run.status).collect::<Vec<_>>(), vec![status; count]);
    }
}

#[tokio::test]
async fn a_user_is_listed_their_own_threads_even_if_the_scope_has_their_name() {
    let runtime = open(app()).await;
    let client = |user| runtime.client(("acme", user)).unwrap();
    for user in ["ada", "acme"] {
        client(user).thread(user).send("Hi").await.unwrap();
    }
    for user in ["ada", "acme"] {
        let query = ListQuery { created_by: Some(user.into()), ..Default::default() };
        let threads = client(user).agent("desk").threads(query).await.unwrap().items;
        assert_eq!(threads.iter().map(|it| &*it.thread_id).collect::<Vec<_>>(), [user]);
    }
}
