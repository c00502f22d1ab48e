//! Scope authorizes; the recorded agent owns.

use serde::{Deserialize, Serialize};
use subthread::{
    AdminThreadQuery, Answer, App, ErrorCode, ListQuery, Operation, Regenerate, Stop, ToolContext, define_agent,
    define_subagent_tool, define_tool,
    protocol::{Page, ThreadSummary},
    specialist,
    testing::{Reply, ScriptedModel, next_action},
};

use crate::support::*;

#[derive(Serialize, Deserialize)]
struct User(String, String);

fn user(team: &str, name: &str) -> User {
    User(team.into(), name.into())
}

fn app() -> App {
    let researcher = echo("researcher");
    let model = ScriptedModel::new(|it| {
        if it.last_results().is_empty() { delegate_to("find", "Look") } else { Reply::text("Done.") }
    });
    let tool = define_subagent_tool("test.v1").agent("find", specialist(&researcher, "Finds."));
    let support = define_agent("support").model(model).tool("subagent", tool);
    App::new().agent(support).child_agent(researcher).scope_key(|user: User| user.0).user_key(|user: User| user.1)
}

fn ids(page: Page<ThreadSummary>) -> Vec<String> {
    page.items.iter().map(|thread| thread.thread_id.to_string()).collect()
}

#[tokio::test]
async fn a_child_is_reached_only_through_its_own_agent() {
    let runtime = open(app()).await;
    let client = runtime.client(user("acme", "a")).unwrap();
    client.thread("main").send("Go").await.unwrap().wait().await.unwrap();
    let card = cards(&client.thread("main").state().await.unwrap()).remove(0);

    let wrong = client.agent("support").thread(&card.thread_id);
    let refusals = [
        wrong.state().await.err(),
        wrong.state_before(5).await.err(),
        wrong.watch().await.err(),
        wrong.run(&card.run_id).state().await.err(),
        wrong.send("Hi").await.err(),
        wrong.trigger("Hi").await.err(),
        wrong.regenerate(Regenerate::default()).await.err(),
        wrong.stop(Stop::default()).await.err(),
        wrong.answer("any", Answer::approve()).await.err(),
        wrong.rename("Mine").await.err(),
        wrong.delete().await.err(),
    ];
    assert_eq!(refusals.map(|error| error.map(|error| error.code)), [Some(ErrorCode::ThreadAgentMismatch); 11]);

    let researcher = client.agent("researcher");
    let direct = researcher.thread(&card.thread_id).send("More").await.unwrap().wait().await.unwrap();
    assert_eq!(direct.text, "researcher: More");
    assert_eq!(researcher.thread("new").send("Hi").await.unwrap_err().code, ErrorCode::ThreadDirectExecution);
    assert_eq!(client.agent("nobody").thread("main").state().await.unwrap_err().code, ErrorCode::AgentNotFound);

    assert!(researcher.threads(ListQuery::default()).await.unwrap().items.is_empty());
    let list = ListQuery { parent_thread_id: Some("main".into()), ..Default::default() };
    let hidden = AdminThreadQuery { list, include_hidden: true, ..Default::default() };
    let admin = |team| runtime.admin(user(team, "root")).unwrap();
    assert_eq!(admin("acme").threads().list(hidden.clone()).await.unwrap().items[0].thread_id, card.thread_id);
    assert!(admin("other").threads().list(hidden).await.unwrap().items.is_empty());
}

#[tokio::test]
async fn authorize_narrows_a_scope_to_each_users_own_threads() {
    let own = async |user: User, _: Operation, thread: Option<ThreadSummary>| {
        Ok(thread.is_none_or(|it| it.created_by == Some(user.1)))
    };
    let runtime = open(app().authorize(own)).await;
    let (first, second) = (runtime.client(user("acme", "a")).unwrap(), runtime.client(user("acme", "b")).unwrap());

    let mut early = second.thread("main").watch().await.unwrap();
    first.thread("main").send("Private").await.unwrap().wait().await.unwrap();
    assert_eq!(early.changed().await.unwrap_err().code, ErrorCode::Forbidden);
    assert!(early.state().messages.is_empty());

    let child = cards(&first.thread("main").state().await.unwrap()).remove(0).thread_id;
    assert_eq!(second.agent("researcher").thread(child).state().await.unwrap_err().code, ErrorCode::Forbidden);
    assert_eq!(second.thread("main").send("Hi").await.unwrap_err().code, ErrorCode::Forbidden);
    second.thread("other").send("Mine").await.unwrap();
    assert_eq!(ids(second.agent("support").threads(ListQuery::default()).await.unwrap()), ["other"]);
}

#[tokio::test]
async fn pages_are_filled_past_the_threads_of_others_and_no_cursor_names_one() {
    let own = async |user: User, _: Operation, thread: Option<ThreadSummary>| {
        Ok(thread.is_none_or(|it| it.created_by == Some(user.1)))
    };
    let app = App::new().agent(echo("support")).scope_key(|user: User| user.0).user_key(|user: User| user.1);
    let runtime = subthread::testing::TestRuntime::open(app.authorize(own)).await.unwrap();
    let client = |name| runtime.client(user("acme", name)).unwrap();
    for (mine, others) in [("oldest", 1001), ("older", 3), ("newest", 3)] {
        client("a").thread(mine).send("Hi").await.unwrap().wait().await.unwrap();
        runtime.advance(std::time::Duration::from_secs(1));
        let start = async |nth| client("b").thread(format!("secret {mine} {nth}")).send("Hi").await.unwrap();
        for first in (0..others).step_by(50) {
            futures_util::future::join_all((first..others.min(first + 50)).map(&start)).await;
        }
        runtime.at_rest().await;
        runtime.advance(std::time::Duration::from_secs(1));
    }

    let (mut pages, mut cursor) = (Vec::new(), None);
    while pages.is_empty() || cursor.is_some() {
        let query = ListQuery { limit: Some(1), cursor, ..Default::default() };
        let page = client("a").agent("support").threads(query).await.unwrap();
        assert!(!format!("{page:?}").contains("secret"), "{page:?}");
        cursor = page.next_cursor.clone();
        pages.push(ids(page).join(" "));
    }
    assert_eq!(pages, ["newest", "older", "", "oldest"]);
}

#[tokio::test]
async fn the_descendants_of_a_mapped_child_take_no_direct_request_either() {
    let delegating = |name, tool: subthread::SubagentTool| {
        let model = ScriptedModel::replies([delegate_to("next", "Look"), Reply::text("Done.")]);
        define_agent(name).model(model).tool("subagent", tool)
    };
    let clerk = echo("clerk");
    let manager = delegating("manager", define_subagent_tool("lower.v1").agent("next", specialist(&clerk, "Files.")));
    let elevated = specialist(&manager, "Manages.").identity(async |_| Ok(serde_json::json!("root")));
    let support = delegating("support", define_subagent_tool("upper.v1").agent("next", elevated));
    let client = open(App::new().agent(support).child_agent(manager).child_agent(clerk)).await.client(()).unwrap();
    client.thread("main").send("Go").await.unwrap().wait().await.unwrap();

    let child = cards(&client.thread("main").state().await.unwrap()).remove(0).thread_id;
    let grandchild = cards(&client.agent("manager").thread(child).state().await.unwrap()).remove(0).thread_id;
    let grandchild = client.agent("clerk").thread(grandchild);
    let refusals = [grandchild.send("Hi").await, grandchild.trigger("Hi").await];
    assert_eq!(refusals.map(|it| it.unwrap_err().code), [ErrorCode::ThreadDirectExecution; 2]);
}

#[tokio::test]
async fn an_identity_needs_a_scope() {
    assert_eq!(open(app()).await.client(user("", "a")).err().unwrap().code, ErrorCode::Forbidden);
    assert_eq!(open(app()).await.client(()).err().unwrap().code, ErrorCode::Forbidden);
    let unkeyed = open(App::new().agent(echo("support"))).await;
    assert!(unkeyed.client(user("acme", "a")).err().unwrap().to_string().contains("scope_key"));
}

#[tokio::test]
async fn lists_and_transcripts_page_without_gaps() {
    let client = open(App::new().agent(echo("support"))).await.client(()).unwrap();
    for n in 0..60 {
        client.thread("long").send(format!("{n}")).await.unwrap().wait().await.unwrap();
    }
    let latest = client.thread("long").state().await.unwrap();
    let older = client.thread("long").state_before(latest.before.unwrap()).await.unwrap();
    let expected: Vec<_> = (0..60).flat_map(|n| [format!("{n}"), format!("support: {n}")]).collect();
    assert_eq!(([texts(&older), texts(&latest)].concat(), older.before), (expected, None));

    for id in ["a", "b"] {
        client.thread(id).send("Hi").await.unwrap().wait().await.unwrap();
    }
    let first = client.agent("support").threads(ListQuery { limit: Some(2), ..Default::default() }).await.unwrap();
    let rest = ListQuery { cursor: first.next_cursor.clone(), ..Default::default() };
    let mut all = [ids(first), ids(client.agent("support").threads(rest).await.unwrap())].concat();
    all.sort();
    assert_eq!(all, ["a", "b", "long"]);
}

#[tokio::test]
async fn a_colleagues_message_never_runs_under_the_identity_of_the_run_that_it_supersedes() {
    let model = ScriptedModel::new(|request| match (request.last_results(), request.last_user_text()) {
        ([call], _) => Reply::text(&call.result.content),
        (_, tool) => Reply::call(tool, serde_json::json!({})),
    });
    let whoami = define_tool("Names the user.", async |(): (), ctx: ToolContext| Ok(ctx.identity::<User>()?.1));
    let support = define_agent("support").model(model).tool("ask", whoami.clone().needs_approval()).tool("who", whoami);
    let app = App::new().agent(support).scope_key(|user: User| user.0).user_key(|user: User| user.1);
    let runtime = open(app).await;

    for (sender, joins) in [("ada", true), ("bob", false)] {
        let thread = |name| runtime.client(user("acme", name)).unwrap().thread(sender);
        let first = thread("ada").send("ask").await.unwrap();
        next_action(&thread("ada")).await;
        let second = thread(sender).send("who").await.unwrap();
        assert_eq!((second.id() == first.id(), &*second.wait().await.unwrap().text), (joins, sender));
    }
}
