use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;

use super::{Action, ErrorInfo, Message, MessageId, Part, Run, SubagentToolData, ThreadId, ThreadState, ThreadSummary};

/// What a client sends on the socket, one per text frame.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum ClientFrame {
    /// The first frame. Others may follow without waiting for `ready`.
    Hello {
        /// The bearer token, if the server has an authenticator.
        #[ts(optional)]
        token: Option<String>,
    },
    /// Asks for a snapshot, then patches. Sent again, it asks for a new snapshot.
    Watch {
        /// The thread's agent.
        agent: String,
        /// The thread, which need not exist yet.
        thread_id: ThreadId,
    },
    /// Ends a watch.
    Unwatch {
        /// As in the watch.
        agent: String,
        /// As in the watch.
        thread_id: ThreadId,
    },
    /// Asks for a `pong`, since browsers cannot send the protocol's own ping.
    Ping,
}

/// What the server sends on the socket, one per text frame.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum ServerFrame {
    /// The hello was accepted.
    Ready,
    /// Replaces a watch's state. The server may send one at any time.
    Snapshot {
        /// As in the watch.
        agent: String,
        /// As in the watch.
        thread_id: ThreadId,
        /// Names the feed whose patches follow. No other thread on the socket has it.
        epoch: u64,
        /// The last patch that the state includes.
        seq: u64,
        /// The state.
        state: Box<ThreadState>,
    },
    /// Changes the state of the watch with this epoch. Ignore an unknown epoch or an old `seq`; on a gap, watch again.
    Patch {
        /// As in the snapshot.
        epoch: u64,
        /// One more than the last.
        seq: u64,
        /// To apply in order.
        ops: Vec<Op>,
    },
    /// Ends the watch that it names, or else the socket.
    Error {
        /// As in the watch.
        #[ts(optional)]
        agent: Option<String>,
        /// As in the watch.
        #[ts(optional)]
        thread_id: Option<ThreadId>,
        /// Why.
        error: ErrorInfo,
    },
    /// Answers a ping.
    Pong,
}

/// One change to a thread's state. An op that names a message which the client does not hold changes nothing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS, JsonSchema)]
#[serde(tag = "op", rename_all = "lowercase", rename_all_fields = "camelCase")]
pub enum Op {
    /// Sets `thread`.
    Thread {
        /// The summary.
        thread: Box<ThreadSummary>,
    },
    /// Adds a message or replaces the one with its id, keeping `messages` sorted by position.
    Message {
        /// The message.
        message: Box<Message>,
    },
    /// Removes a message.
    Remove {
        /// The message.
        message_id: MessageId,
    },
    /// Sets a part of a message, or adds one after the last.
    Part {
        /// The message.
        message_id: MessageId,
        /// The part's place.
        index: usize,
        /// The part.
        part: Part,
    },
    /// Adds to the text of a message's last part.
    Append {
        /// The message.
        message_id: MessageId,
        /// The new text.
        text: String,
    },
    /// Adds to a message's `children`, or replaces the one with its run id.
    Child {
        /// The message.
        message_id: MessageId,
        /// The child.
        child: Box<SubagentToolData>,
    },
    /// Adds a run or replaces the one with its id, keeping `runs` sorted by number.
    Run {
        /// The run.
        run: Box<Run>,
    },
    /// Sets both lists of actions.
    Actions {
        /// The thread's own.
        pending_actions: Vec<Action>,
        /// Its descendants'.
        child_actions: Vec<Action>,
    },
}
