//! `useChat` runs every client tool that it is streamed, so a reply claims each for its tab before it sends it.

use serde_json::Value;

use super::history::client_actions;
use crate::{protocol::ThreadState, runtime::ThreadClient};

/// A call that cannot be claimed goes out as the server's own, which `useChat` shows and does not run.
pub(super) async fn claim_calls(thread: &ThreadClient, state: &ThreadState, chunks: &mut [Value]) {
    for chunk in chunks.iter_mut().filter(|chunk| chunk["providerExecuted"] == false) {
        let claimed = match client_actions(state).find(|action| chunk["toolCallId"] == action.tool_call_id) {
            Some(action) => thread.claim(&action.action_id, uuid::Uuid::now_v7().to_string()).await.is_ok(),
            None => false,
        };
        chunk["providerExecuted"] = (!claimed).into();
    }
}

/// Whether a run waits for client tools that have all been claimed. A reloaded page can still answer those from its
/// stored messages, as a form does, but not once a replay has marked them as the server's.
pub(super) fn waits_for_claimed(state: &ThreadState) -> bool {
    let mut actions = client_actions(state).peekable();
    actions.peek().is_some() && actions.all(|action| action.claimed)
}
