//! Recognises the events that only lengthen a block, which are nearly all of a reply.
//!
//! Anything in doubt is not one, and is left to rig.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;

pub(super) type ReadDelta = for<'a> fn(&'a [u8]) -> Option<Delta<'a>>;

pub(super) struct Delta<'a> {
    pub(super) block: Block,
    pub(super) text: Cow<'a, str>,
}

/// Deltas with the same one can be joined.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Block {
    /// Where an event has its text, as a JSON pointer.
    pub(super) pointer: &'static str,
    kind: &'static str,
    index: (u64, u64),
}

pub(super) fn anthropic(payload: &[u8]) -> Option<Delta<'_>> {
    #[derive(Deserialize)]
    struct Event<'a> {
        r#type: &'a str,
        index: u64,
        delta: Inner<'a>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Inner<'a> {
        r#type: &'a str,
        #[serde(borrow, alias = "thinking", alias = "partial_json")]
        text: Cow<'a, str>,
    }
    let Event { r#type, index, delta } = serde_json::from_slice(payload).ok()?;
    let pointer = match (r#type, delta.r#type) {
        ("content_block_delta", "text_delta") => "/delta/text",
        ("content_block_delta", "thinking_delta") => "/delta/thinking",
        ("content_block_delta", "input_json_delta") => "/delta/partial_json",
        _ => return None,
    };
    Some(Delta { block: Block { pointer, kind: "", index: (index, 0) }, text: delta.text })
}

pub(super) fn responses(payload: &[u8]) -> Option<Delta<'_>> {
    const KINDS: [&str; 4] = [
        "response.output_text.delta",
        "response.function_call_arguments.delta",
        "response.reasoning_summary_text.delta",
        "response.reasoning_text.delta",
    ];
    #[derive(Deserialize)]
    struct Event<'a> {
        r#type: &'a str,
        output_index: u64,
        #[serde(default, alias = "summary_index")]
        content_index: u64,
        #[serde(borrow)]
        delta: Cow<'a, str>,
    }
    let event: Event = serde_json::from_slice(payload).ok()?;
    let kind = KINDS.into_iter().find(|kind| *kind == event.r#type)?;
    let block = Block { pointer: "/delta", kind, index: (event.output_index, event.content_index) };
    Some(Delta { block, text: event.delta })
}

#[expect(dead_code, reason = "a field that is not named makes an event more than a delta")]
pub(super) fn gemini(payload: &[u8]) -> Option<Delta<'_>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Event<'a> {
        #[serde(borrow)]
        candidates: [Candidate<'a>; 1],
        usage_metadata: Option<IgnoredAny>,
        model_version: Option<IgnoredAny>,
        response_id: Option<IgnoredAny>,
        create_time: Option<IgnoredAny>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Candidate<'a> {
        #[serde(borrow)]
        content: Content<'a>,
        index: Option<IgnoredAny>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Content<'a> {
        #[serde(borrow)]
        parts: [Part<'a>; 1],
        role: Option<IgnoredAny>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Part<'a> {
        #[serde(borrow)]
        text: Cow<'a, str>,
        #[serde(default)]
        thought: bool,
    }
    let Event { candidates: [candidate], usage_metadata, .. } = serde_json::from_slice(payload).ok()?;
    let [Part { text, thought }] = candidate.content.parts;
    // The last event of a run stands for all of it, so one with usage must not be followed there by one without.
    let index = (thought.into(), usage_metadata.is_some().into());
    Some(Delta { block: Block { pointer: "/candidates/0/content/parts/0/text", kind: "", index }, text })
}
