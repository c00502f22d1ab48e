//! A progress line for each child, at any depth, on standard error.

use std::{
    collections::HashSet,
    io::{IsTerminal, stderr},
    time::Duration,
};

use futures_util::{StreamExt, future::BoxFuture, stream::FuturesUnordered};
use indexmap::IndexMap;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use serde::Deserialize;

use crate::{
    Client, DelegationStatus, Result, RunId, ThreadClient, ThreadId, Watch,
    cli::terminal,
    protocol::{SubagentToolData, ThreadState},
};

const TICK: Duration = Duration::from_millis(100);

pub(super) struct Board {
    client: Client,
    bars: MultiProgress,
    lines: IndexMap<RunId, Line>,
    /// The children's threads, each with the depth of its own children.
    threads: Vec<(usize, ThreadClient)>,
    known: HashSet<ThreadId>,
    changes: FuturesUnordered<BoxFuture<'static, Result<(usize, Watch)>>>,
}

struct Line {
    card: SubagentToolData,
    bar: ProgressBar,
}

/// The children that a thread shows.
pub(super) fn cards(state: &ThreadState) -> impl Iterator<Item = SubagentToolData> {
    state.messages.iter().flat_map(|message| {
        let mirrored = message.tool_parts().filter_map(|part| SubagentToolData::deserialize(part.data.as_ref()?).ok());
        mirrored.chain(message.children.iter().cloned())
    })
}

impl Board {
    pub(super) fn new(client: Client) -> Self {
        let (bars, lines, threads, known, changes) = Default::default();
        Self { client, bars, lines, threads, known, changes }
    }

    /// Keeps the lines of deeper children current until `future` is ready.
    pub(super) async fn while_awaiting<T>(&mut self, future: impl Future<Output = T>) -> T {
        let mut future = std::pin::pin!(future);
        loop {
            tokio::select! {
                value = &mut future => return value,
                Some(Ok((depth, mut watch))) = self.changes.next() => {
                    self.show(depth, watch.state());
                    self.changes.push(Box::pin(async move {
                        watch.changed().await?;
                        Ok((depth, watch))
                    }));
                }
            }
        }
    }

    /// Draws what the watches have yet to deliver.
    pub(super) async fn finish(&mut self) -> Result<()> {
        while let Some((depth, thread)) = self.threads.pop() {
            self.show(depth, &thread.state().await?);
        }
        Ok(())
    }

    pub(super) fn show(&mut self, depth: usize, state: &ThreadState) {
        for card in cards(state) {
            if let Some(agent) = card.agent_id.as_ref().filter(|_| self.known.insert(card.thread_id.clone())) {
                let thread = self.client.agent(agent).thread(&card.thread_id);
                self.threads.push((depth + 1, thread.clone()));
                self.changes.push(Box::pin(async move { Ok((depth + 1, thread.watch().await?)) }));
            }
            let parent = state.thread.as_ref().map(|thread| &thread.thread_id);
            let bar = self.lines.get(&card.run_id).map_or_else(|| self.new_bar(parent), |line| line.bar.clone());
            let text = format!("{}{}", "  ".repeat(depth), describe(&card));
            if bar.message() != text {
                let has_settled = card.status != DelegationStatus::Running;
                if has_settled {
                    bar.finish_and_clear();
                }
                if has_settled || !stderr().is_terminal() {
                    self.suspend(|| eprintln!("{text}"));
                }
                bar.set_message(text);
            }
            self.lines.insert(card.run_id.clone(), Line { card, bar });
        }
    }

    fn new_bar(&self, parent: Option<&ThreadId>) -> ProgressBar {
        let bar = match self.lines.values().rfind(|line| Some(&line.card.thread_id) == parent) {
            Some(line) => self.bars.insert_after(&line.bar, ProgressBar::new_spinner()),
            None => self.bars.add(ProgressBar::new_spinner()),
        };
        if let Ok(style) = ProgressStyle::with_template("{spinner} {wide_msg}") {
            bar.set_style(style);
        }
        bar.enable_steady_tick(TICK);
        bar
    }

    /// Writes to the terminal, above the lines.
    pub(super) fn suspend<T>(&self, write: impl FnOnce() -> T) -> T {
        self.bars.suspend(write)
    }

    /// Takes the lines away while a person is asked something.
    pub(super) async fn hidden_during<T>(&self, dialogue: impl Future<Output = T>) -> T {
        drop(self.bars.clear());
        self.bars.set_draw_target(ProgressDrawTarget::hidden());
        let value = dialogue.await;
        self.bars.set_draw_target(ProgressDrawTarget::stderr());
        value
    }

    pub(super) fn children(&self) -> Vec<&SubagentToolData> {
        self.lines.values().map(|line| &line.card).collect()
    }
}

fn describe(card: &SubagentToolData) -> String {
    let seconds = card.ended_at.map_or(0.0, |end| end.saturating_sub(card.started_at) as f64 / 1000.0);
    let status = match (card.status, &card.activity, &card.error) {
        (DelegationStatus::Running, ..) if card.waiting => "waiting for an answer".to_owned(),
        (DelegationStatus::Running, Some(tool), _) => format!("calling {tool}"),
        (DelegationStatus::Running, None, _) => "running".to_owned(),
        (DelegationStatus::Completed, ..) => format!("completed in {seconds:.1} s, {} tokens", card.usage.tokens()),
        (DelegationStatus::Failed, _, Some(error)) => format!("failed: {}", error.code),
        (DelegationStatus::Failed, _, None) => "failed".to_owned(),
        (DelegationStatus::Cancelled, ..) => "cancelled".to_owned(),
    };
    let line = format!("{} [{status}] {}", card.agent, card.title.as_deref().unwrap_or_default());
    terminal::plain(&line).replace(['\n', '\t'], " ")
}
