//! `subthread run`.

mod board;
mod outbox;
mod questions;

use std::collections::HashSet;

use clap::Args;
use serde_json::{Value, json};

use self::{board::Board, questions::Questions};
use super::{Failure, Outcome, logging, options::ConfigOption, terminal};
use crate::{
    DelegationStatus, Error, RunStatus, Runtime, SendInput, Stop, ThreadClient,
    protocol::{RunState, ThreadState},
};

#[derive(Args)]
pub(super) struct Run {
    /// What to send to the agent
    task: String,
    #[command(flatten)]
    config: ConfigOption,
    /// The agent. The default is the first that takes threads
    #[arg(long, value_name = "ID")]
    agent: Option<String>,
    /// The clientData to send
    #[arg(long, value_name = "JSON", value_parser = |text: &str| serde_json::from_str::<Value>(text))]
    client_data: Option<Value>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Run {
    pub(super) async fn run(self) -> Outcome {
        // A run's own failure is printed below, but its cause is only in the log.
        logging::start("warn");
        let config = self.config.load()?;
        let roots: Vec<&str> = config.root_agents().collect();
        let app = config.local_app().await?;
        let Some(agent) = roots.iter().find(|root| self.agent.as_ref().is_none_or(|agent| agent == *root)) else {
            return Err(Failure(format!("error: --agent must be one that takes threads: {}.", roots.join(", "))));
        };
        let runtime = Runtime::open(app, "sqlite::memory:").await?;
        let client = runtime.client(())?;
        let thread = client.agent(*agent).thread(uuid::Uuid::now_v7().to_string());
        let mut board = Board::new(client);
        let work = async {
            let runs = self.follow(&thread, &mut board).await?;
            self.conclude(&thread, runs, &board).and(outbox::drain(&runtime).await)
        };
        let outcome = tokio::select! {
            outcome = work => outcome,
            _ = tokio::signal::ctrl_c() => {
                thread.stop(Stop { tree: Some(true), run_id: None }).await?;
                Err(Failure("Stopped.".to_owned()))
            }
        };
        runtime.halt().await;
        outcome
    }

    /// Sends the task, and gives the thread's runs once nothing is left to wake it.
    async fn follow(&self, thread: &ThreadClient, board: &mut Board) -> Outcome<Vec<RunState>> {
        let mut watch = thread.watch().await?;
        thread.send(SendInput { client_data: self.client_data.clone(), ..self.task.as_str().into() }).await?;
        let (mut questions, mut seen, mut runs) = (Questions::default(), HashSet::new(), Vec::new());
        loop {
            let state = board.while_awaiting(watch.changed()).await?;
            board.show(0, state);
            for run in state.runs.iter().filter(|run| run.status.is_settled() && seen.insert(run.run_id.clone())) {
                let run = thread.run(&run.run_id).state().await?;
                if !self.json && !run.text.is_empty() {
                    board.suspend(|| terminal::print(terminal::plain(&run.text)))?;
                }
                runs.push(run);
            }
            if is_finished(state) {
                board.finish().await?;
                return Ok(runs);
            }
            questions.answer(thread, state, board).await?;
        }
    }

    fn conclude(&self, thread: &ThreadClient, runs: Vec<RunState>, board: &Board) -> Outcome {
        let failed = runs.iter().find(|it| it.run.status != RunStatus::Completed);
        let Some(RunState { run, text }) = failed.or(runs.last()) else { return Ok(()) };
        if self.json {
            let mut result = json!({
                "status": run.status, "text": text, "output": run.output, "error": run.error,
                "threadId": thread.id(), "runs": runs, "children": board.children(),
            });
            result.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
            terminal::print(terminal::json(&result)?)?;
        }
        match (failed, &run.error) {
            (None, _) => Ok(()),
            (_, Some(error)) => Err(Error::new(error.code, format!("{}: {}", error.code, error.message)).into()),
            (_, None) => Err(Failure("Stopped.".to_owned())),
        }
    }
}

/// A background child's card settles in the commit that queues its wake-up, so no gap lies between the two.
fn is_finished(state: &ThreadState) -> bool {
    !state.runs.is_empty()
        && state.runs.iter().all(|run| run.status.is_settled())
        && board::cards(state).all(|card| card.status != DelegationStatus::Running)
}
