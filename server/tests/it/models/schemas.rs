//! Tool schemas for the providers that take only part of JSON Schema.

use serde_json::{Value, json};
use subthread::model::{Model, OpenAiCompatible, Request, ToolSpec};

use super::formats::{Format, call};
use super::server::{Server, events};
use super::{ask, says};

fn order() -> Value {
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "type": "object",
        "properties": {
            "to": {"$ref": "#/$defs/Address", "description": "Where it goes."},
            "gift": {"type": "boolean", "default": false},
            "note": {"type": ["string", "null"]},
        },
        "required": ["to"],
        "$defs": {"Address": {
            "type": "object",
            "properties": {"const": {"type": "string", "const": "home"}, "floor": {"type": "integer", "format": "uint8"}},
            "required": ["const"],
        }},
    })
}

/// The request's body, and the arguments of the reply's call.
async fn exchange<M: Model>(
    format: Format,
    model: impl Fn(&str) -> M,
    schema: Value,
    arguments: &str,
) -> (Value, Value) {
    let server = Server::answering([events(format.reply(call("order", arguments)))]).await;
    let tool = ToolSpec { name: "order".into(), description: "Orders.".into(), input_schema: schema };
    let (_, finish) =
        ask(&model(&server.url), &Request { tools: vec![tool.into()], ..says("Order it") }).await.unwrap();
    (server.body(0), serde_json::from_str(&finish.calls[0].arguments).unwrap())
}

fn strict_chat(url: &str) -> OpenAiCompatible {
    OpenAiCompatible::new("test").base_url(url).strict_tools()
}

async fn assert_strict<M: Model>(format: Format, model: impl Fn(&str) -> M, tool: &str) {
    let written = r#"{"to":{"const":"home","floor":null},"gift":null,"note":null}"#;
    let (body, arguments) = exchange(format, model, order(), written).await;
    let or_null = |name| json!({"anyOf": [{"type": name}, {"type": "null"}]});
    let expected = json!({
        "type": "object",
        "properties": {
            "to": {
                "description": "Where it goes.",
                "type": "object",
                "properties": {"const": {"type": "string", "enum": ["home"]}, "floor": or_null("integer")},
                "required": ["const", "floor"],
                "additionalProperties": false,
            },
            "gift": or_null("boolean"),
            "note": {"type": ["string", "null"]},
        },
        "required": ["to", "gift", "note"],
        "additionalProperties": false,
    });
    let tool = body.pointer(tool).unwrap();
    assert_eq!((&tool["strict"], &tool["parameters"]), (&json!(true), &expected));
    assert_eq!(arguments, json!({"to": {"const": "home"}, "note": null}));
    assert!(jsonschema::is_valid(&order(), &arguments));
}

#[tokio::test]
async fn strict_mode_gets_required_fields_and_its_placeholders_are_removed() {
    assert_strict(Format::Chat, strict_chat, "/tools/0/function").await;
    #[cfg(feature = "providers")]
    assert_strict(
        Format::Responses,
        |url| subthread::model::OpenAiResponses::new("gpt-5").base_url(url).strict_tools(),
        "/tools/0",
    )
    .await;
}

#[tokio::test]
async fn a_schema_that_strict_mode_cannot_express_is_sent_as_it_is() {
    for field in [json!(true), json!({"type": "object", "additionalProperties": {"type": "string"}})] {
        let schema = json!({"type": "object", "properties": {"field": field}});
        let (body, _) = exchange(Format::Chat, strict_chat, schema.clone(), "{}").await;
        assert_eq!(
            body["tools"][0]["function"],
            json!({"name": "order", "description": "Orders.", "parameters": schema})
        );
    }
}

#[tokio::test]
async fn recursive_and_much_reused_definitions_stay_bounded_and_whole() {
    let pair = |next: usize| {
        let next = json!({"$ref": format!("#/$defs/{}", next % 40), "description": "Next."});
        json!({"type": "object", "properties": {"left": next, "right": next}})
    };
    let mut schema = pair(0);
    schema["$defs"] = (0..40).map(|n| (n.to_string(), pair(n + 1))).collect();
    let (body, arguments) =
        exchange(Format::Chat, strict_chat, schema, r#"{"left":{"left":null,"right":null},"right":null}"#).await;
    let sent = &body["tools"][0]["function"]["parameters"];
    assert!(sent.to_string().len() < 100_000);
    assert!(jsonschema::is_valid(sent, &json!({"left": null, "right": {"left": null, "right": null}})));
    assert_eq!(arguments, json!({"left": {}}));
}

#[cfg(feature = "providers")]
#[tokio::test]
async fn gemini_gets_references_written_out() {
    let gemini = |url: &str| subthread::model::Gemini::new("gemini-2.5-flash").base_url(url);
    let (body, _) = exchange(Format::Gemini, gemini, order(), "{}").await;
    let expected = json!({
        "type": "object",
        "properties": {
            "to": {
                "description": "Where it goes.",
                "type": "object",
                "properties": {"const": {"type": "string", "enum": ["home"]}, "floor": {"type": "integer", "format": "uint8"}},
                "required": ["const"],
            },
            "gift": {"type": "boolean", "default": false},
            "note": {"type": ["string", "null"]},
        },
        "required": ["to"],
    });
    assert_eq!(body["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"], expected);
}
