use super::{Message, MessageId, Op, Part, ThreadState};

impl ThreadState {
    /// Applies one op of a patch.
    pub fn apply(&mut self, op: Op) {
        match op {
            Op::Thread { thread } => self.thread = Some(*thread),
            Op::Message { message } => {
                self.remove(&message.id);
                let at = self.messages.partition_point(|it| it.position <= message.position);
                self.messages.insert(at, *message);
            }
            Op::Remove { message_id } => self.remove(&message_id),
            Op::Part { message_id, index, part } => match self.message(&message_id).map(|it| &mut it.parts) {
                Some(parts) if index < parts.len() => parts[index] = part,
                Some(parts) => parts.push(part),
                None => {}
            },
            Op::Append { message_id, text: more } => {
                let last = self.message(&message_id).and_then(|it| it.parts.last_mut());
                if let Some(Part::Text { text } | Part::Reasoning { text }) = last {
                    text.push_str(&more);
                }
            }
            Op::Child { message_id, child } => {
                let Some(Message { children, .. }) = self.message(&message_id) else { return };
                // Run ids sort in the order that their runs started.
                match children.binary_search_by(|it| it.run_id.cmp(&child.run_id)) {
                    Ok(at) => children[at] = *child,
                    Err(at) => children.insert(at, *child),
                }
            }
            Op::Run { run } => match self.runs.binary_search_by_key(&run.number, |it| it.number) {
                Ok(at) => self.runs[at] = *run,
                Err(at) => self.runs.insert(at, *run),
            },
            Op::Actions { pending_actions, child_actions } => {
                (self.pending_actions, self.child_actions) = (pending_actions, child_actions);
            }
        }
    }

    fn message(&mut self, id: &MessageId) -> Option<&mut Message> {
        self.messages.iter_mut().rfind(|it| it.id == *id)
    }

    fn remove(&mut self, id: &MessageId) {
        self.messages.retain(|it| it.id != *id);
    }
}
