//! Images and documents on messages.

use subthread::{
    App, ErrorCode, FilePart, RunStatus, SendInput, ThreadClient, define_agent, define_subagent_tool,
    model::{Attachment, ModelError, Request, Turn},
    specialist,
    testing::{Reply, ScriptedModel, TestRuntime},
};

use crate::support::*;

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n\0\0pixels";

fn photo() -> FilePart {
    FilePart::new("image/png", PNG).named("photo.png")
}

fn attachments(request: &Request) -> Vec<Attachment> {
    request
        .turns
        .iter()
        .flat_map(|turn| if let Turn::User { files, .. } = turn { files.clone() } else { vec![] })
        .collect()
}

/// Sends one file with no text, and returns its stored part once the run has ended.
async fn store(thread: &ThreadClient, file: FilePart) -> FilePart {
    thread.send(SendInput::default().with_files([file])).await.unwrap().wait().await.unwrap();
    thread.state().await.unwrap().messages.iter().flat_map(|it| it.files()).last().unwrap().clone()
}

#[tokio::test]
async fn a_file_reaches_the_model_after_a_crash_and_no_snapshot_carries_it() {
    let model = ScriptedModel::always(Reply::text("Seen."));
    let mut runtime = TestRuntime::open(App::new().agent(define_agent("support").model(model.clone()))).await.unwrap();
    let stored = store(&runtime.thread("a/b c"), photo()).await;
    assert_eq!(stored.url, format!("/v1/agents/support/threads/a%2Fb%20c/files/{}", stored.id().unwrap()));

    runtime.crash_and_reopen().await.unwrap();
    let thread = runtime.thread("a/b c");
    assert_eq!(store(&thread, photo()).await, stored);
    assert_eq!(store(&thread, stored.clone()).await, stored);
    let sent = Attachment { media_type: "image/png".into(), filename: Some("photo.png".into()), bytes: PNG.into() };
    assert_eq!(attachments(&model.requests()[2]), vec![sent; 3]);
    let state = thread.state().await.unwrap();
    assert!(!serde_json::to_string(&state).unwrap().contains("base64"));
    assert_eq!(state.thread.unwrap().title.as_deref(), Some("photo.png"));
}

#[tokio::test]
async fn a_file_is_only_its_own_trees_and_is_deleted_with_it() {
    let runtime = open(App::new().agent(echo("support")).scope_key(|tenant: String| tenant)).await;
    let thread = |tenant: &str, id: &str| runtime.client(tenant).unwrap().thread(id);
    let stored = store(&thread("a", "main"), photo()).await;
    let id = stored.id().unwrap();
    assert_eq!(thread("a", "main").file(id).await.unwrap().bytes, PNG);

    thread("a", "main").delete().await.unwrap();
    store(&thread("a", "kept"), photo()).await;
    for other in [thread("a", "main"), thread("b", "kept")] {
        other.send("Hi").await.unwrap();
        assert_eq!(other.file(id).await.unwrap_err().code, ErrorCode::NotFound);
        let error = other.send(SendInput::from("Look").with_files([stored.clone()])).await.unwrap_err();
        assert_eq!(error.message, "files[0]: The thread has no such file.");
    }
}

#[tokio::test]
async fn a_file_is_stored_under_the_type_that_its_bytes_have() {
    let runtime = open(App::new().agent(echo("support"))).await;
    for (declared, bytes, real) in [
        ("image/jpeg", PNG, "image/png"),
        ("", b"%PDF-1.7", "application/pdf"),
        ("application/vnd.ms-excel", b"a;b\r\n", "text/plain"),
        ("Text/CSV; charset=utf-16", b"\xff\xfea\0", "text/csv"),
        ("image/png", b"<script>alert(1)</script>", "text/plain"),
        ("image/png", b"\0\0\0\x18ftypheic", "application/octet-stream"),
        ("application/zip", b"PK\x03\x04\0", "application/zip"),
    ] {
        assert_eq!(store(&main_thread(&runtime), FilePart::new(declared, bytes)).await.media_type, real, "{declared}");
    }
}

#[tokio::test]
async fn a_bad_file_is_refused_by_name_and_makes_no_thread() {
    let runtime = open(App::new().agent(echo("support"))).await;
    let at = |url: &str| FilePart { url: url.into(), ..photo() };
    for (files, words) in [
        (vec![photo(), at("https://example.com/a.png")], "files[1]: url must be a base64 data: URL"),
        (vec![at("data:image/png;base64,@@")], "files[0]: bad base64"),
        (vec![FilePart::new("text/html\r\nx: y", "a")], "files[0]: mediaType"),
        (vec![photo().named("a\nb")], "files[0]: filename"),
        (vec![FilePart::new("text/plain", vec![b'a'; (8 << 20) + 1])], "over the limit of 8 MiB"),
        (vec![photo(); 21], "at most 20"),
    ] {
        let error = main_thread(&runtime).send(SendInput::from("Look").with_files(files)).await.unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
    assert_eq!(main_thread(&runtime).state().await.unwrap_err().code, ErrorCode::ThreadNotFound);
}

#[tokio::test]
async fn a_child_gets_only_the_files_that_its_entry_maps() {
    let eyes = ScriptedModel::always(Reply::text("Seen."));
    let child = define_agent("child").model(eyes.clone());
    let images = specialist(&child, "Sees images.")
        .files(async |call| Ok(call.files.into_iter().filter(|it| it.media_type.starts_with("image/")).collect()));
    let roster = define_subagent_tool("test.v1")
        .agent("none", specialist(&child, "Sees none."))
        .agent("images", images)
        .agent("all", specialist(&child, "Sees all.").with_files());
    let script =
        ["none", "images", "all"].map(|key| delegate_to(key, "Look")).into_iter().chain([Reply::text("Done.")]);
    let parent = define_agent("support").model(ScriptedModel::replies(script)).tool("subagent", roster);
    let runtime = open(App::new().agent(parent).child_agent(child)).await;
    let files = [photo(), FilePart::new("text/plain", "notes")];
    main_thread(&runtime).send(SendInput::from("Look").with_files(files)).await.unwrap();
    let card = cards(&idle_after(&main_thread(&runtime), 1).await).remove(1);

    assert_eq!(eyes.requests().iter().map(|it| attachments(it).len()).collect::<Vec<_>>(), [0, 1, 2]);
    let child = runtime.client(()).unwrap().agent("child").thread(&card.thread_id);
    let file = child.state().await.unwrap().messages[0].files().next().unwrap().clone();
    assert!(file.url.starts_with(&format!("/v1/agents/child/threads/{}/files/", card.thread_id)));
    assert_eq!(child.file(file.id().unwrap()).await.unwrap().bytes, PNG);
}

#[tokio::test]
async fn a_file_that_the_provider_refuses_does_not_end_the_thread() {
    let model = ScriptedModel::new(|request| match attachments(request).is_empty() {
        true => Reply::text("Fine."),
        false => Reply::fail(ModelError::fatal("images are not supported")),
    });
    let runtime = open(App::new().agent(define_agent("support").model(model))).await;
    let thread = main_thread(&runtime);
    store(&thread, photo()).await;
    for text in ["Never mind", "And now?"] {
        thread.send(text).await.unwrap().wait().await.unwrap();
    }
    let statuses: Vec<_> = thread.state().await.unwrap().runs.iter().map(|run| run.status).collect();
    assert_eq!(statuses, [RunStatus::Failed, RunStatus::Completed, RunStatus::Completed]);
}
