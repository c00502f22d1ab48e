//! Joins the pieces of tool calls. Servers reuse, repeat or omit both the index and the id, so neither is trusted alone.

use std::borrow::Cow;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::event::{CallDelta, Text, present};
use crate::model::{ModelError, RawCall};

const MAX_CALLS: usize = 1024;

#[derive(Default)]
pub(super) struct Calls(Vec<Partial>);

#[derive(Default)]
struct Partial {
    index: Option<i64>,
    id: Option<String>,
    call: RawCall,
    extra: Option<Value>,
}

impl Calls {
    /// Adds a piece, and returns how many bytes of it are kept.
    pub(super) fn push(&mut self, delta: CallDelta<'_>) -> Result<usize, ModelError> {
        let function = delta.function.unwrap_or_default();
        let (id, name) = (present(&delta.id), present(&function.name));
        let arguments = function.arguments.map_or("", |raw| raw.get());
        let arguments = serde_json::from_str(arguments).map_or(Cow::Borrowed(arguments), |Text(text)| text);
        if name.is_none() && arguments.is_empty() && delta.extra_content.is_none() && id.is_none() {
            return Ok(0);
        }

        let position = match self.continued_by(delta.index, id, name) {
            Some(position) if !self.0[position].is_followed_by(&arguments) => position,
            Some(position) if self.0[position].is_restated_by(id, name, &arguments) => {
                self.0[position].call.arguments.clear();
                position
            }
            earlier => {
                let name = name.or(earlier.map(|position| &*self.0[position].call.name)).unwrap_or_default().to_owned();
                self.0.push(Partial {
                    index: delta.index,
                    call: RawCall { name, ..RawCall::default() },
                    ..Partial::default()
                });
                self.0.len() - 1
            }
        };
        if position >= MAX_CALLS {
            return Err(ModelError::fatal(format!("the reply has more than {MAX_CALLS} tool calls")));
        }

        let partial = &mut self.0[position];
        let mut kept = arguments.len();
        partial.call.arguments.push_str(&arguments);
        if let (None, Some(id)) = (&partial.id, id) {
            partial.id = Some(id.to_owned());
            kept += id.len();
        }
        if let Some(name) = name {
            name.clone_into(&mut partial.call.name);
            kept += name.len();
        }
        if let Some(extra) = delta.extra_content {
            kept += extra.to_string().len();
            partial.extra = Some(extra);
        }
        Ok(kept)
    }

    /// The calls in order, each with its `extra_content`.
    pub(super) fn finish(self) -> (Vec<RawCall>, Vec<Option<Value>>) {
        self.0.into_iter().map(|partial| (partial.call, partial.extra)).unzip()
    }

    fn continued_by(&self, index: Option<i64>, id: Option<&str>, name: Option<&str>) -> Option<usize> {
        let at_index = |partial: &Partial| index.is_none() || partial.index.is_none() || partial.index == index;
        let by_id = self.0.iter().rposition(|partial| id.is_some() && partial.id.as_deref() == id && at_index(partial));
        let position = by_id.or_else(|| self.0.iter().rposition(at_index))?;
        let partial = &self.0[position];
        // A piece with no name starts nothing: some servers give each piece a fresh id.
        let starts_another = name.is_some_and(|name| {
            let other_id = id.is_some() && partial.id.is_some() && by_id.is_none();
            other_id || (!partial.call.name.is_empty() && partial.call.name != name)
        });
        (!starts_another).then_some(position)
    }
}

impl Partial {
    /// Whether the arguments are whole, and `piece` opens another object.
    fn is_followed_by(&self, piece: &str) -> bool {
        let arguments = &self.call.arguments;
        piece.trim_start().starts_with('{')
            && arguments.trim_end().ends_with('}')
            && serde_json::from_str::<IgnoredAny>(arguments).is_ok()
    }

    /// Whether a second object only repeats the first, or fills in an opening `{}`.
    fn is_restated_by(&self, id: Option<&str>, name: Option<&str>, piece: &str) -> bool {
        let same_call = name.is_none() || (id.is_some() && self.id.as_deref() == id);
        same_call && (self.call.arguments == "{}" || self.call.arguments == piece)
    }
}
