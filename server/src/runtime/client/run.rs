use super::ThreadClient;
use crate::{
    agent::Operation,
    protocol::{Error, Result, RunId, RunState, Stop, Stopped},
    tree::RunRecord,
};

/// One run of a thread.
#[derive(Clone)]
pub struct RunHandle {
    pub(super) thread: ThreadClient,
    pub(super) id: RunId,
}

impl std::fmt::Debug for RunHandle {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("RunHandle").field(&self.id).finish()
    }
}

impl RunHandle {
    /// The run's id.
    pub fn id(&self) -> &RunId {
        &self.id
    }

    /// The run as it stands, with its answer so far.
    pub async fn state(&self) -> Result<RunState> {
        self.thread.require(Operation::Read).await?;
        self.with_text(self.record().await?).await
    }

    /// The run once it has completed, failed or been cancelled: check its `status`.
    pub async fn wait(&self) -> Result<RunState> {
        let (thread, node) = (&self.thread, self.thread.node());
        thread.require(Operation::Read).await?;
        let feed = node.follow(thread.scope(), &thread.id).await?;
        loop {
            let settlement = feed.settlement();
            let run = self.record().await?;
            if run.status.is_settled() {
                return self.with_text(run).await;
            }
            node.closing.run_until_cancelled(settlement).await.ok_or_else(Error::shutting_down)?;
        }
    }

    /// Cancels this run alone.
    pub async fn stop(&self) -> Result<Stopped> {
        self.thread.stop(Stop { run_id: Some(self.id.clone()), tree: None }).await
    }

    async fn record(&self) -> Result<RunRecord> {
        let run = self.thread.node().store.run(self.thread.scope(), &self.id).await?;
        run.filter(|run| run.thread_id == self.thread.id).ok_or_else(Error::run_not_found)
    }

    async fn with_text(&self, run: RunRecord) -> Result<RunState> {
        let answer = match run.answer_position {
            Some(position) => {
                self.thread.node().store.message_at(self.thread.scope(), &run.thread_id, position).await?
            }
            None => None,
        };
        Ok(RunState { run: run.to_wire(), text: answer.map(|record| record.message.text()).unwrap_or_default() })
    }
}
