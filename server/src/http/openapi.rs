//! The OpenAPI document, read from the handlers' own types.

use axum::{
    Json,
    extract::{State, WebSocketUpgrade},
    http::HeaderMap,
    response::{NoContent, Response},
};
use schemars::{JsonSchema, SchemaGenerator, generate::SchemaSettings};
use serde_json::{Value, json};

use super::{
    Shared,
    extract::{Body, Path, Query},
    table::Route,
};
use crate::{
    protocol::{ClientFrame, ErrorBody, ExportLine, Result, ServerFrame},
    runtime::{Client, ThreadClient},
};

/// The router's routes, as an OpenAPI 3.1 document.
pub fn openapi() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.definitions_path = "/components/schemas".into());
    let mut schemas = settings.into_generator();
    let mut paths = json!({});
    for route in super::table().routes {
        paths[&route.path][route.method.as_str().to_lowercase()] = operation(&route, &mut schemas);
    }
    // OpenAPI has no place for the frames of a socket or the lines of a stream, but their readers need them.
    schemas.subschema_for::<(ClientFrame, ServerFrame, ExportLine)>();
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Subthread", "version": env!("CARGO_PKG_VERSION"), "license": { "name": "MIT", "identifier": "MIT" } },
        "paths": paths,
        "components": {
            "schemas": schemas.take_definitions(true),
            "securitySchemes": { "bearer": { "type": "http", "scheme": "bearer" } },
        },
    })
}

fn operation(route: &Route, schemas: &mut SchemaGenerator) -> Value {
    let id =
        route.handler.rsplit("http::").next().unwrap_or_default().trim_start_matches("routes::").replace("::", "_");
    let json = json!({ "operationId": id, "summary": route.summary, "parameters": [], "responses": {} });
    let mut operation = Operation { json, schemas };
    for name in route.path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}')) {
        operation.parameter(json!({ "name": name, "in": "path", "required": true, "schema": { "type": "string" } }));
    }
    (route.describe)(&mut operation);
    for (status, media_type) in &route.replies {
        operation.reply(status, media_type.map(|media_type| json!({ media_type: {} })));
    }
    let error = operation.content::<ErrorBody>();
    operation.json["responses"]["default"] = json!({ "description": "A coded error.", "content": error });
    operation.json
}

/// One route's entry, as it is being written.
pub(super) struct Operation<'a> {
    json: Value,
    schemas: &'a mut SchemaGenerator,
}

impl Operation<'_> {
    pub(super) fn returns<T: JsonSchema>(&mut self, status: u16) {
        let content = self.content::<T>();
        self.reply(&status, Some(content));
    }

    fn reply(&mut self, status: &u16, content: Option<Value>) {
        let reply = &mut self.json["responses"][status.to_string()];
        reply["description"] = "Success.".into();
        content.into_iter().for_each(|content| reply["content"] = content);
    }

    fn content<T: JsonSchema>(&mut self) -> Value {
        json!({ "application/json": { "schema": self.schemas.subschema_for::<T>() } })
    }

    fn parameter(&mut self, parameter: Value) {
        self.json["parameters"].as_array_mut().into_iter().for_each(|all| all.push(parameter.clone()));
    }
}

/// What an extractor or a reply adds to its route's entry.
pub(super) trait Describe {
    fn describe(_: &mut Operation<'_>) {}
}

impl Describe for State<Shared> {}
impl Describe for HeaderMap {}
impl Describe for WebSocketUpgrade {}
impl Describe for Response {}
impl<T> Describe for Path<T> {}

impl Describe for Client {
    fn describe(operation: &mut Operation<'_>) {
        // A server without an authenticator takes no token.
        operation.json["security"] = json!([{ "bearer": [] }, {}]);
    }
}

impl Describe for ThreadClient {
    fn describe(operation: &mut Operation<'_>) {
        Client::describe(operation);
    }
}

impl<T: JsonSchema> Describe for Query<T> {
    fn describe(operation: &mut Operation<'_>) {
        let mut schema = T::json_schema(operation.schemas).to_value();
        for (name, schema) in schema["properties"].as_object_mut().into_iter().flatten() {
            // A URL has no null: an absent value is left out.
            for (key, null) in [("type", json!("null")), ("anyOf", json!({ "type": "null" }))] {
                schema
                    .get_mut(key)
                    .and_then(Value::as_array_mut)
                    .into_iter()
                    .for_each(|it| it.retain(|it| *it != null));
            }
            operation.parameter(json!({ "name": name, "in": "query", "schema": schema }));
        }
    }
}

impl<T: JsonSchema> Describe for Body<T> {
    fn describe(operation: &mut Operation<'_>) {
        let required = T::json_schema(operation.schemas).get("required").is_some();
        operation.json["requestBody"] = json!({ "required": required, "content": operation.content::<T>() });
    }
}

impl<T: JsonSchema> Describe for Json<T> {
    fn describe(operation: &mut Operation<'_>) {
        operation.returns::<T>(200);
    }
}

impl Describe for NoContent {
    fn describe(operation: &mut Operation<'_>) {
        operation.reply(&204, None);
    }
}

impl<T: Describe, E> Describe for Result<T, E> {
    fn describe(operation: &mut Operation<'_>) {
        T::describe(operation);
    }
}
