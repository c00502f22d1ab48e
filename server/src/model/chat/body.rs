//! A request's JSON, written straight from the borrowed conversation.

use std::borrow::Cow;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use base64::display::Base64Display;
use base64::engine::general_purpose::STANDARD;
use serde::ser::{SerializeMap, SerializeSeq};
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use serde_with::skip_serializing_none;

use super::{ReasoningField, Replay};
use crate::model::content::{Media, call_name, user_content};
use crate::model::media::PDF;
use crate::model::replay::Source;
use crate::model::{Call, ModelError, Request, ToolSpec, Turn, schema};
use crate::protocol::JsonObject;

pub(super) struct RequestBody<'a> {
    pub(super) request: &'a Request,
    /// Its provider is the server's host.
    pub(super) source: Source<'a>,
    pub(super) extra: JsonObject,
    pub(super) strict_tools: bool,
}

impl RequestBody<'_> {
    pub(super) fn encode(&self) -> Result<Vec<u8>, ModelError> {
        let text_bytes = self.request.rough_tokens() as usize * 4;
        let mut json =
            Vec::with_capacity(text_bytes + self.request.turns.len() * 128 + self.request.tools.len() * 1024 + 256);
        serde_json::to_writer(&mut json, self).map_err(|error| ModelError::fatal(error.to_string()))?;
        Ok(json)
    }

    /// OpenAI's reasoning models refuse `max_tokens`, and many other servers ignore its successor.
    fn output_cap_field(&self) -> &'static str {
        let Source { provider: host, model } = self.source;
        let needs_successor = host.ends_with("api.openai.com")
            || host.ends_with(".openai.azure.com")
            || ["gpt-5", "o1", "o3", "o4"].iter().any(|family| model.starts_with(family));
        if needs_successor { "max_completion_tokens" } else { "max_tokens" }
    }

    /// Writes a field unless it is unset or an extra one takes its place.
    fn field<M: SerializeMap>(&self, map: &mut M, name: &str, value: Option<impl Serialize>) -> Result<(), M::Error> {
        match value {
            Some(value) if !self.extra.contains_key(name) => map.serialize_entry(name, &value),
            _ => Ok(()),
        }
    }

    /// Mistral's models take only ids of nine letters or digits, and OpenAI none over forty bytes.
    fn call_id<'a>(&self, call: &'a Call) -> Cow<'a, str> {
        if call.id.len() <= 40 && !["stral", "xtral"].iter().any(|family| self.source.model.contains(family)) {
            return Cow::Borrowed(&call.id);
        }
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&call.id);
        let mut letters = fastrand::Rng::with_seed(hash);
        std::iter::repeat_with(|| letters.alphanumeric()).take(9).collect()
    }

    fn tool<'a>(&self, tool: &'a ToolSpec) -> Function<'a, Definition<'a>> {
        let strict = self.strict_tools.then(|| schema::strict(&tool.input_schema)).flatten();
        Function::new(Definition {
            name: &tool.name,
            description: &tool.description,
            strict: strict.is_some().then_some(true),
            parameters: match strict {
                Some(strict) => Cow::Owned(strict),
                None if self.source.model.contains("gemini") => Cow::Owned(schema::inlined(&tool.input_schema)),
                None => Cow::Borrowed(&tool.input_schema),
            },
        })
    }

    fn assistant<'a>(&self, text: &'a str, reasoning: &'a str, calls: &'a [Call], replay: Replay) -> Message<'a> {
        let mut extras = replay.call_extras.into_iter();
        let mut tool_calls = Vec::from_iter(calls.iter().map(|call| Function {
            id: Some(self.call_id(call)),
            extra_content: extras.next().flatten(),
            ..Function::new(Invocation { name: call_name(call), arguments: &call.input })
        }));
        let mut reasoning_field = replay.reasoning_field;
        // These two refuse a call that lacks their own thinking, as another model's does.
        match (self.source.provider, tool_calls.first_mut()) {
            ("api.deepseek.com", Some(_)) => reasoning_field = Some(ReasoningField::ReasoningContent),
            ("generativelanguage.googleapis.com", Some(Function { extra_content: extra @ None, .. })) => {
                *extra = Some(json!({ "google": { "thought_signature": "skip_thought_signature_validator" } }));
            }
            _ => {}
        }
        let reasoning = replay.reasoning_field.map_or("", |_| reasoning);
        Message {
            reasoning_content: (reasoning_field == Some(ReasoningField::ReasoningContent)).then_some(reasoning),
            reasoning: (reasoning_field == Some(ReasoningField::Reasoning)).then_some(reasoning),
            reasoning_details: replay.reasoning_details,
            content: if text.is_empty() && !calls.is_empty() { Content::None } else { Content::Text(text) },
            tool_calls,
            ..Message::new("assistant", "")
        }
    }
}

impl Serialize for RequestBody<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Request { settings, tools, .. } = self.request;
        let tools = Vec::from_iter(tools.iter().map(|tool| self.tool(tool)));
        let mut map = serializer.serialize_map(None)?;
        self.field(&mut map, "model", Some(self.source.model))?;
        self.field(&mut map, "messages", Some(Messages(self)))?;
        self.field(&mut map, "tools", (!tools.is_empty()).then_some(tools))?;
        self.field(&mut map, "temperature", settings.temperature)?;
        self.field(&mut map, "top_p", settings.top_p)?;
        self.field(&mut map, self.output_cap_field(), settings.max_output_tokens)?;
        self.field(&mut map, "stream", Some(true))?;
        self.field(&mut map, "stream_options", Some(StreamOptions { include_usage: true }))?;
        for (name, value) in self.extra.iter().filter(|(_, value)| !value.is_null()) {
            map.serialize_entry(name, value)?;
        }
        map.end()
    }
}

struct Messages<'a>(&'a RequestBody<'a>);

impl Serialize for Messages<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Request { instructions, turns, .. } = self.0.request;
        let mut messages = serializer.serialize_seq(None)?;
        if !instructions.is_empty() {
            messages.serialize_element(&Message::new("system", instructions))?;
        }
        for turn in turns {
            match turn {
                Turn::User { text, files } => {
                    let (text, media) = user_content(text, files);
                    let mut message = Message::new("user", &text);
                    if !media.is_empty() {
                        let words = (!text.is_empty()).then_some(Part::Text { text: &text });
                        message.content = Content::Parts(words.into_iter().chain(media.iter().map(part)).collect());
                    }
                    messages.serialize_element(&message)?;
                }
                Turn::Assistant { text, reasoning, calls, replay } => {
                    let replay = self.0.source.open(replay.as_ref()).unwrap_or_default();
                    messages.serialize_element(&self.0.assistant(text, reasoning, calls, replay))?;
                    for call in calls {
                        let result = Message::new("tool", &call.result.content);
                        messages.serialize_element(&Message { tool_call_id: Some(self.0.call_id(call)), ..result })?;
                    }
                }
            }
        }
        messages.end()
    }
}

#[skip_serializing_none]
#[derive(Default, Serialize)]
struct Message<'a> {
    role: &'static str,
    content: Content<'a>,
    reasoning_content: Option<&'a str>,
    reasoning: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reasoning_details: Vec<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<Function<'a, Invocation<'a>>>,
    tool_call_id: Option<Cow<'a, str>>,
}

impl<'a> Message<'a> {
    fn new(role: &'static str, text: &'a str) -> Self {
        Self { role, content: Content::Text(text), ..Self::default() }
    }
}

#[derive(Default, Serialize)]
#[serde(untagged)]
enum Content<'a> {
    #[default]
    None,
    Text(&'a str),
    Parts(Vec<Part<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: &'a str },
    ImageUrl { image_url: Image<'a> },
    File { file: File<'a> },
}

fn part<'a>(media: &'a Media<'a>) -> Part<'a> {
    if media.media_type != PDF {
        return Part::ImageUrl { image_url: Image { url: media } };
    }
    Part::File { file: File { filename: media.file.filename.as_deref().unwrap_or("document.pdf"), file_data: media } }
}

#[derive(Serialize)]
struct Image<'a> {
    #[serde(serialize_with = "data_url")]
    url: &'a Media<'a>,
}

#[derive(Serialize)]
struct File<'a> {
    filename: &'a str,
    #[serde(serialize_with = "data_url")]
    file_data: &'a Media<'a>,
}

fn data_url<S: Serializer>(media: &Media<'_>, serializer: S) -> Result<S::Ok, S::Error> {
    let content = Base64Display::new(&media.file.bytes, &STANDARD);
    serializer.collect_str(&format_args!("data:{};base64,{content}", media.media_type))
}

/// The wrapper around both a tool's definition and a call to it.
#[skip_serializing_none]
#[derive(Serialize)]
struct Function<'a, T> {
    id: Option<Cow<'a, str>>,
    r#type: &'static str,
    function: T,
    extra_content: Option<Value>,
}

impl<T> Function<'_, T> {
    fn new(function: T) -> Self {
        Self { id: None, r#type: "function", function, extra_content: None }
    }
}

#[skip_serializing_none]
#[derive(Serialize)]
struct Definition<'a> {
    name: &'a str,
    description: &'a str,
    parameters: Cow<'a, Value>,
    strict: Option<bool>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: Cow<'a, str>,
    #[serde(serialize_with = "json_text")]
    arguments: &'a Value,
}

fn json_text<S: Serializer>(value: &Value, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(value)
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}
