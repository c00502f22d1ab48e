//! The message that a step is writing. It goes to watchers, and not to the database.

use std::sync::Arc;

use super::Feed;
use crate::{
    model::Sink,
    protocol::{Message, MessageId, Op, Part},
};

pub(super) struct Draft {
    pub(super) message: Message,
    /// How many parts watchers have, and how many bytes of the last.
    sent: (usize, usize),
    /// Its step was cut off, and what it holds is being stored.
    pub(super) sealed: bool,
    /// Another node is writing it.
    pub(super) mirrored: bool,
    /// It has text that waits for the pacer's next round.
    due: bool,
    _stream: Option<Arc<()>>,
}

impl Draft {
    /// A copy that watchers already have.
    #[cfg(feature = "postgres")]
    pub(super) fn mirrored(message: Message) -> Self {
        Self { sent: extent(&message.parts), message, sealed: true, mirrored: true, due: false, _stream: None }
    }

    pub(super) fn is_shown(&self) -> bool {
        self.sent.0 > 0
    }

    fn write(&mut self, delta: &str, thinking: bool) {
        match (self.message.parts.last_mut(), thinking) {
            _ if delta.is_empty() => {}
            (Some(Part::Text { text }), false) | (Some(Part::Reasoning { text }), true) => text.push_str(delta),
            (_, false) => self.message.parts.push(Part::Text { text: delta.into() }),
            (_, true) => self.message.parts.push(Part::Reasoning { text: delta.into() }),
        }
    }

    /// The ops that bring watchers up to date.
    pub(super) fn unsent(&mut self) -> Vec<Op> {
        self.due = false;
        let Message { id, parts, .. } = &self.message;
        let now = extent(parts);
        let (count, length) = std::mem::replace(&mut self.sent, now);
        if (count, length) == now {
            return Vec::new();
        }
        if count == 0 {
            return vec![Op::Message { message: Box::new(self.message.clone()) }];
        }
        let more = Some(&text_of(&parts[count - 1])[length..]).filter(|text| !text.is_empty());
        let added = parts.iter().enumerate().skip(count);
        (more.map(|text| Op::Append { message_id: id.clone(), text: text.into() }).into_iter())
            .chain(added.map(|(index, part)| Op::Part { message_id: id.clone(), index, part: part.clone() }))
            .collect()
    }
}

fn extent(parts: &[Part]) -> (usize, usize) {
    (parts.len(), parts.last().map_or(0, |part| text_of(part).len()))
}

fn text_of(part: &Part) -> &str {
    if let Part::Text { text } | Part::Reasoning { text } = part { text } else { "" }
}

/// A step's hold on its draft. It writes nothing once the draft is sealed or gone.
#[derive(Clone)]
pub(crate) struct DraftWriter {
    feed: Arc<Feed>,
    id: MessageId,
}

impl DraftWriter {
    pub(crate) fn begin(feed: Arc<Feed>, message: Message) -> Self {
        let id = message.id.clone();
        let stream = Some(feed.feeds.pacer.streams.clone());
        feed.set_draft(Draft { message, sent: (0, 0), sealed: false, mirrored: false, due: false, _stream: stream });
        Self { feed, id }
    }

    /// Takes back the text of an attempt that failed.
    pub(crate) fn clear(&self) {
        self.feed.edit_draft(&self.id, |draft| {
            let removal = draft.is_shown().then(|| Op::Remove { message_id: self.id.clone() });
            (draft.message.parts, draft.sent) = Default::default();
            removal.into_iter().collect()
        });
    }

    pub(crate) fn parts(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        self.feed.edit_draft(&self.id, |draft| {
            parts.clone_from(&draft.message.parts);
            Vec::new()
        });
        parts
    }

    /// The first text goes out at once, and the rest with the pacer's rounds.
    fn write(&self, delta: &str, thinking: bool) {
        self.feed.edit_draft(&self.id, |draft| {
            draft.write(delta, thinking);
            if !draft.is_shown() {
                return draft.unsent();
            }
            if !std::mem::replace(&mut draft.due, true) {
                self.feed.feeds.pacer.queue(self.feed.clone());
            }
            Vec::new()
        });
    }
}

impl Sink for DraftWriter {
    fn text(&mut self, delta: &str) {
        self.write(delta, false);
    }

    fn reasoning(&mut self, delta: &str) {
        self.write(delta, true);
    }
}
