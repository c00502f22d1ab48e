//! Trusted server actions that clients call.

use super::*;

#[derive(serde::Deserialize, ts_rs::TS)]
struct Import {
    rows: u32,
}

#[tokio::test]
async fn a_command_is_checked_authorized_and_acts_as_its_caller() {
    let model = script([say("Hello."), say("Imported.")]);
    let root = agent("support", &model)
        .command("import", async |import: Import, ctx: CommandContext| {
            ctx.trigger(ctx.thread_id.clone().unwrap(), format!("{} rows", import.rows)).await?;
            Ok(format!("{} in {}", ctx.identity, ctx.scope))
        })
        .command("wipe", async |(): (), _: CommandContext| Ok(true))
        .command("break", async |(): (), _: CommandContext| -> Result<()> { panic!("password hunter2") });
    let app = app(&[&root]).scope_key(|_: String| "acme".into()).authorize(async |user: String, operation, _| {
        Ok(user == "admin" || operation != Operation::Command("wipe".into()))
    });
    let runtime = TestRuntime::open(app).await.unwrap();
    let thread = runtime.client("ada").unwrap().thread("main");
    thread.send("Go").await.unwrap().wait().await.unwrap();

    assert_eq!(thread.command("import", json!({ "rows": 3 })).await.unwrap(), "\"ada\" in acme");
    assert_eq!(texts(&idle_after(&thread, 2).await), ["Go", "Hello.", "Imported."]);
    assert!(last_request(&model).last_user_text().contains("3 rows") && last_request(&model).tools.is_empty());

    let error = thread.command("import", json!({ "rows": -1 })).await.unwrap_err();
    assert!(error.code == ErrorCode::InvalidRequest && error.message.contains("rows"), "{error}");
    assert_eq!(code(thread.command("missing", ()).await), ErrorCode::NotFound);
    assert_eq!(code(thread.command("wipe", ()).await), ErrorCode::Forbidden);
    assert_eq!(runtime.client("admin").unwrap().agent("support").command("wipe", ()).await.unwrap(), true);
    let error = thread.command("break", ()).await.unwrap_err();
    assert_eq!((error.code, &*error.message), (ErrorCode::ToolError, "break failed."));
}

#[tokio::test]
async fn a_command_that_a_shutdown_cuts_off_does_not_invite_a_repeat() {
    let gate = Gate::new();
    let charging = gate.clone();
    let root = agent("support", &script([say("Hello.")])).command("charge", move |(): (), ctx: CommandContext| {
        let charging = charging.clone();
        async move {
            charging.pass().await;
            ctx.send("main", "Paid").await
        }
    });
    let runtime = TestRuntime::open(app(&[&root])).await.unwrap();
    let thread = runtime.thread("main");
    let (charged, ()) = tokio::join!(thread.command("charge", ()), async {
        gate.reached().await;
        runtime.shutdown().await;
        gate.open();
    });
    assert_eq!(code(charged), ErrorCode::OutcomeUnknown);
}
