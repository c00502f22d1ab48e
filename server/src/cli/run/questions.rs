//! Answers a tree's actions from the terminal.

use std::{
    collections::HashSet,
    io::{IsTerminal, stdin},
};

use tokio::sync::oneshot;

use super::board::Board;
use crate::{
    ActionId, Answer, ErrorCode, Result, ThreadClient,
    cli::terminal,
    protocol::{Action, ActionKind, ThreadState},
};

#[derive(Default)]
pub(super) struct Questions {
    asked: HashSet<ActionId>,
}

impl Questions {
    /// Answers each action that is new, the thread's own and its descendants'.
    pub(super) async fn answer(&mut self, thread: &ThreadClient, state: &ThreadState, board: &Board) -> Result<()> {
        let actions = state.pending_actions.iter().chain(&state.child_actions);
        for action in actions.filter(|action| self.asked.insert(action.action_id.clone())) {
            let answer = match action.kind {
                ActionKind::Approval => board.hidden_during(ask(action)).await,
                ActionKind::Client => Answer {
                    error: Some("This tool needs a browser, and there is none.".to_owned()),
                    ..Answer::default()
                },
            };
            match thread.answer(&action.action_id, answer).await {
                Err(error) if error.code == ErrorCode::ActionClosed => {}
                answered => answered?,
            }
        }
        Ok(())
    }
}

async fn ask(Action { agent, tool_name, input, .. }: &Action) -> Answer {
    eprint!("{}", terminal::plain(&format!("{agent} asks to call {tool_name} with {input}\nAllow it? [y/N] ")));
    // A thread of its own, since Tokio's runtime would not end while it waited for a line.
    let (sender, line) = oneshot::channel();
    std::thread::spawn(move || sender.send(stdin().lines().next()));
    let reply = line.await.ok().flatten().and_then(Result::ok);
    let is_yes = reply.as_ref().is_some_and(|reply| matches!(reply.trim().to_lowercase().as_str(), "y" | "yes"));
    if reply.is_none() || !stdin().is_terminal() {
        eprintln!("{}", if is_yes { "yes" } else { "no" });
    }
    if is_yes { Answer::approve() } else { Answer::deny("The user declined.") }
}
