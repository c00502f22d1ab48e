use schemars::JsonSchema;
use serde::Deserialize;
use ts_rs::TS;

use super::*;

#[derive(Deserialize, JsonSchema, TS)]
#[expect(dead_code, reason = "only its shape is used")]
struct Finding {
    claim: String,
    score: u8,
}

const GOOD: &str = r#"{"claim":"It rains","score":3}"#;

fn answering(answers: &[&str]) -> (Agent, ScriptedModel) {
    let model = ScriptedModel::replies(answers.iter().map(|answer| Reply::text(*answer)));
    (define_agent("finder").model(model.clone()).output::<Finding>(), model)
}

fn with_schema(child: &Agent, schema: Value) -> App {
    let tool = define_subagent_tool("test").agent("finder", entry(child).allow_output_schema());
    let call = Reply::call("subagent", json!({ "agent": "finder", "task": "Go", "outputSchema": schema }));
    App::new().agent(lead(&once(call), tool))
}

async fn ask(child: &Agent) -> ThreadState {
    finish(App::new().agent(lead(&once(delegate_to("finder", "Go")), roster(&[child])))).await
}

#[tokio::test]
async fn a_typed_answer_reaches_the_result_and_the_card_even_from_a_fence() {
    for answer in [GOOD.to_owned(), format!("Here it is:\n```json\n{GOOD}\n```")] {
        let (child, model) = answering(&[&answer]);
        let (state, finding) = (ask(&child).await, json!({ "claim": "It rains", "score": 3 }));
        assert_eq!((&output(calls(&state)[0])["output"], &cards(&state)[0].output), (&finding, &Some(finding.clone())));
        assert!(model.requests()[0].instructions.contains("\"score\""));
    }
}

#[tokio::test]
async fn an_answer_that_does_not_fit_is_sent_back_twice_and_then_fails() {
    let (child, model) = answering(&["It rains", r#"{"claim":"It rains","score":-1}"#, GOOD]);
    assert_eq!(output(calls(&ask(&child).await)[0])["output"]["score"], 3);
    assert!(model.requests()[2].last_user_text().contains("score: invalid value"));

    let (child, model) = answering(&["No", "No", "No", GOOD]);
    assert_eq!((failure(calls(&ask(&child).await)[0]).0, model.requests().len()), (ErrorCode::InvalidOutput, 3));
}

#[tokio::test]
async fn a_calls_own_schema_overrides_the_agents() {
    let schema = json!({ "type": "array", "items": { "$ref": "#/$defs/n" }, "$defs": { "n": { "type": "integer" } } });
    for schema in [json!(schema.to_string()), schema] {
        let app = with_schema(&answering(&[GOOD, "[1, 2]"]).0, schema);
        assert!(app.types().unwrap().contains("\"finder\": { agentId: undefined; output: unknown }"));
        assert_eq!(output(calls(&finish(app).await)[0])["output"], json!([1, 2]));
    }
}

#[tokio::test]
async fn a_schema_that_is_too_large_too_deep_or_not_local_starts_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("schema.json");
    std::fs::write(&file, "{}").unwrap();
    for (schema, cause) in [
        (json!({ "description": "x".repeat(32 * 1024) }), "larger than 32 KiB"),
        ((0..16).fold(json!({}), |items, _| json!({ "items": items })), "more than 16 deep"),
        (json!({ "$ref": format!("file://{}", file.display()) }), "not a usable JSON Schema"),
        (json!({ "type": "strng" }), "not a usable JSON Schema"),
    ] {
        let state = finish(with_schema(&answering(&[GOOD]).0, schema)).await;
        let (_, text) = failure(calls(&state)[0]);
        assert!(text.contains(cause) && cards(&state).is_empty(), "{text}");
    }
}

#[tokio::test]
async fn a_schema_that_refers_only_to_itself_does_not_end_the_server() {
    let looped = json!({ "$ref": "#/$defs/a", "$defs": { "a": { "allOf": [{ "$ref": "#/$defs/a" }] } } });
    for schema in [json!({ "$ref": "#" }), looped] {
        assert_eq!(run_error(&finish(with_schema(&answering(&[GOOD; 3]).0, schema)).await), None);
    }
}
