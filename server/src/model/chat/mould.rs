//! Most events of a stream differ from the one before only in their text, so only that needs to be parsed.

use std::borrow::Cow;

use super::event::{Choice, Content, Delta, Event, First, Text};

/// The last event that held text and nothing else, with a gap where that text's JSON string was.
#[derive(Default)]
pub(super) struct Mould {
    around: Vec<u8>,
    gap: Option<usize>,
}

impl Mould {
    /// The text of an event that fits.
    pub(super) fn text_of<'a>(&self, payload: &'a [u8]) -> Option<Cow<'a, str>> {
        let (before, after) = self.around.split_at(self.gap?);
        let string = payload.strip_prefix(before)?.strip_suffix(after)?;
        serde_json::from_slice(string).ok().map(|Text(text)| text)
    }

    /// `event` must have been parsed from `payload`.
    pub(super) fn learn(&mut self, event: &Event<'_>, payload: &[u8]) {
        let Some(text) = lone_text(event) else { return };
        let start = text.as_ptr().addr() - payload.as_ptr().addr();
        let (opening_quote, closing_quote) = (start - 1, start + text.len());
        self.around.clear();
        self.around.extend_from_slice(&payload[..opening_quote]);
        self.around.extend_from_slice(&payload[closing_quote + 1..]);
        self.gap = Some(opening_quote);
    }
}

/// Every field is named, so that a new one cannot be overlooked.
fn lone_text<'a>(event: &Event<'a>) -> Option<&'a str> {
    let Event { choices: Some(First(Some(choice))), usage: None, error: None } = event else { return None };
    let Choice { index: None | Some(0), delta: Some(delta), message: None, finish_reason: None } = choice else {
        return None;
    };
    match delta {
        Delta {
            content: Some(Content::Text(Cow::Borrowed(text))),
            refusal: None,
            reasoning_content: None,
            reasoning: None,
            reasoning_details: None,
            tool_calls: None,
        } => Some(text),
        _ => None,
    }
}
