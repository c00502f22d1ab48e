//! Waits for a thread's state, and picks out what tests assert on.

use std::time::Duration;

use crate::{
    ThreadClient, ThreadStatus,
    protocol::{Action, SubagentToolData, ThreadState, ToolPart},
};

/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(30);

/// The first watched state that meets a condition.
///
/// # Panics
///
/// If the thread cannot be watched, or after 30 seconds, with the state that it had.
pub async fn until(thread: &ThreadClient, holds: impl FnMut(&ThreadState) -> bool) -> ThreadState {
    let mut watch = thread.watch().await.expect("the thread cannot be watched");
    match tokio::time::timeout(PATIENCE, watch.until(holds)).await {
        Ok(state) => state.expect("the watch ended").clone(),
        Err(_) => panic!("the condition never held: {:#?}", watch.state()),
    }
}

/// The state once the thread is idle, having had this many runs.
pub async fn idle_after(thread: &ThreadClient, runs: usize) -> ThreadState {
    until(thread, |state| {
        state.runs.len() >= runs && state.thread.as_ref().is_some_and(|it| it.status == ThreadStatus::Idle)
    })
    .await
}

/// The oldest open action of the thread, or else of its descendants, once there is one.
pub async fn next_action(thread: &ThreadClient) -> Action {
    let state = until(thread, |state| !state.pending_actions.is_empty() || !state.child_actions.is_empty()).await;
    [state.pending_actions, state.child_actions].concat().swap_remove(0)
}

/// Every tool call, in order.
pub fn calls(state: &ThreadState) -> Vec<&ToolPart> {
    state.messages.iter().flat_map(|message| message.tool_parts()).collect()
}

/// The card of each child that a subagent tool started, in order.
pub fn cards(state: &ThreadState) -> Vec<SubagentToolData> {
    calls(state).into_iter().filter_map(|call| serde_json::from_value(call.data.clone()?).ok()).collect()
}

/// The text of each message that has any.
pub fn texts(state: &ThreadState) -> Vec<String> {
    state.messages.iter().map(|message| message.text()).filter(|text| !text.is_empty()).collect()
}
