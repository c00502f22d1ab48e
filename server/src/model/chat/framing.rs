//! Finds the payloads of server-sent events in a body's chunks. Only a line that spans chunks is copied.

use sseer::parser::{RawEventLine, parse_line};

use crate::model::ModelError;
use crate::model::failure::{self, MAX_REPLY_BYTES};

/// Receives payloads.
pub(in crate::model) trait Payloads {
    /// Takes a payload, or returns false if it is the start of one that goes on in the next `data` line.
    fn take(&mut self, payload: &[u8]) -> Result<bool, ModelError>;
}

#[derive(Default)]
pub(in crate::model) struct Framing {
    format: Option<Format>,
    unread: Vec<u8>,
    /// The `data` lines so far of an event that has several.
    event: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Events,
    /// One JSON document: an error, or the reply of a server that does not stream.
    Document,
}

impl Framing {
    pub(in crate::model) fn push(&mut self, chunk: &[u8], payloads: &mut impl Payloads) -> Result<(), ModelError> {
        if self.format.is_none() {
            let first = chunk.trim_ascii_start().first();
            self.format = first.map(|first| if *first == b'{' { Format::Document } else { Format::Events });
        }
        if self.format != Some(Format::Events) {
            self.unread.extend_from_slice(chunk);
        } else if self.unread.is_empty() {
            let rest = read_lines(chunk, &mut self.event, payloads)?;
            self.unread.extend_from_slice(rest);
        } else {
            self.unread.extend_from_slice(chunk);
            // Without this, a long line would be searched again for each of its chunks.
            if chunk.iter().any(|byte| matches!(byte, b'\n' | b'\r')) {
                let rest = read_lines(&self.unread, &mut self.event, payloads)?.len();
                self.unread.drain(..self.unread.len() - rest);
            }
        }
        if self.unread.len() + self.event.len() > MAX_REPLY_BYTES {
            return Err(failure::too_large(MAX_REPLY_BYTES));
        }
        Ok(())
    }

    /// Reads what the body ended on without a line break.
    pub(in crate::model) fn finish(mut self, payloads: &mut impl Payloads) -> Result<(), ModelError> {
        if self.format == Some(Format::Document) {
            payloads.take(&self.unread)?;
        } else if !self.unread.is_empty() {
            self.unread.push(b'\n');
            read_lines(&self.unread, &mut self.event, payloads)?;
        }
        Ok(())
    }
}

/// Payloads go out line by line, since some servers leave out the blank line that should end an event.
fn read_lines<'a>(
    mut bytes: &'a [u8],
    event: &mut Vec<u8>,
    payloads: &mut impl Payloads,
) -> Result<&'a [u8], ModelError> {
    while let Some((line, rest)) = parse_line(bytes) {
        bytes = rest;
        match line {
            RawEventLine::Field { field_name: b"data" | b"\xEF\xBB\xBFdata", field_value: Some(data) } => {
                if event.is_empty() && payloads.take(data)? {
                    continue;
                }
                event.extend_from_slice(data);
                event.push(b'\n');
            }
            RawEventLine::Field { field_name: b"error", field_value: Some(error) } => {
                return Err(failure::from_event(&String::from_utf8_lossy(error)));
            }
            RawEventLine::Empty if !event.is_empty() => {
                if !payloads.take(event)? {
                    return Err(ModelError::transient("the provider sent an event that stops in the middle"));
                }
                event.clear();
            }
            _ => {}
        }
    }
    Ok(bytes)
}
