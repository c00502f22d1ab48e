//! An app with parts stubbed, and the runtime in memory that runs it.

use std::{ops::Deref, sync::Arc, time::Duration};

use tokio::sync::watch;

use super::{Reply, ScriptedModel, StubTool};
use crate::{
    App, Error, Result, Runtime, ThreadClient, ThreadId,
    agent::{AgentDef, Registry, callback},
    model::ModelHandle,
    protocol::Millis,
    runtime::Clock,
    store::Store,
};

/// An app as it ships, with some models, tools or children replaced by name.
#[derive(Clone)]
#[must_use]
pub struct TestApp {
    app: App,
    models: Vec<(String, ModelHandle)>,
    tools: Vec<(String, String, StubTool)>,
}

impl From<App> for TestApp {
    fn from(app: App) -> Self {
        Self { app, models: Vec::new(), tools: Vec::new() }
    }
}

impl TestApp {
    /// Gives an agent this model in place of each of its own. Their prices stay, and a remote agent runs here.
    pub fn model(mut self, agent: impl Into<String>, model: impl Into<ModelHandle>) -> Self {
        self.models.push((agent.into(), model.into()));
        self
    }

    /// Makes an agent give this answer to every task.
    pub fn child(self, agent: impl Into<String>, answer: impl Into<String>) -> Self {
        self.model(agent, ScriptedModel::always(Reply::text(answer)))
    }

    /// Replaces a tool's code. Its input is still checked, and its approval and the agent's hooks still apply.
    pub fn tool(mut self, agent: impl Into<String>, tool: impl Into<String>, stub: &StubTool) -> Self {
        self.tools.push((agent.into(), tool.into(), stub.clone()));
        self
    }

    fn build(&self) -> Result<Registry> {
        let mut registry = Registry::build(self.app.clone())?;
        for (name, model) in &self.models {
            let agent = agent_named(&mut registry, name)?;
            if agent.remote.take().is_some() {
                agent.model = Some(model.clone());
            }
            for own in agent.model.iter_mut().chain(agent.model_choices.values_mut()) {
                let price = model.price.or(own.price);
                *own = model.clone();
                own.price = price;
            }
        }
        for (agent, name, stub) in self.tools.clone() {
            let tool = agent_named(&mut registry, &agent)?.tools.get_mut(&name).filter(|it| it.def.handler.is_some());
            let tool = tool.ok_or_else(|| Error::invalid(format!("\"{agent}\" has no server tool \"{name}\".")))?;
            Arc::make_mut(&mut tool.def).handler = Some(callback(Ok, move |(input, _)| stub.clone().call(input)));
        }
        Ok(registry)
    }
}

fn agent_named<'a>(registry: &'a mut Registry, name: &str) -> Result<&'a mut AgentDef> {
    let agent = registry.agents.get_mut(name);
    agent.map(Arc::make_mut).ok_or_else(|| Error::invalid(format!("The app has no agent \"{name}\".")))
}

/// A [`Runtime`] on a database in memory, whose clock moves only when told to.
pub struct TestRuntime {
    runtime: Runtime,
    app: TestApp,
    now: watch::Sender<Millis>,
}

impl Deref for TestRuntime {
    type Target = Runtime;

    fn deref(&self) -> &Runtime {
        &self.runtime
    }
}

impl TestRuntime {
    /// Opens an [`App`] or a [`TestApp`] on an empty database.
    pub async fn open(app: impl Into<TestApp>) -> Result<Self> {
        let (app, now) = (app.into(), watch::Sender::new(Clock::System.now()));
        let store = Store::open("sqlite::memory:").await?;
        Ok(Self { runtime: Runtime::start(app.build()?, store, Clock::Manual(now.clone())).await?, app, now })
    }

    /// A thread of the app's first agent. An app with identities uses [`Runtime::client`] instead.
    ///
    /// # Panics
    ///
    /// If the app requires an identity.
    pub fn thread(&self, id: impl Into<ThreadId>) -> ThreadClient {
        self.client(()).expect("the app has identities, so use `client(identity).thread(id)`").thread(id)
    }

    /// Moves the clock that deadlines, timestamps and a shutdown's grace go by.
    pub fn advance(&self, time: Duration) {
        self.now.send_modify(|now| *now += time.as_millis() as Millis);
    }

    /// Drops all work as a kill would, and starts again from what was stored. Earlier clients and watches are dead.
    pub async fn crash_and_reopen(&mut self) -> Result<()> {
        self.crash_and_deploy(self.app.clone()).await
    }

    /// As [`TestRuntime::crash_and_reopen`], with another version of the app.
    pub async fn crash_and_deploy(&mut self, app: impl Into<TestApp>) -> Result<()> {
        self.app = app.into();
        let node = &self.runtime.node;
        node.halted.cancel();
        node.end_work().await;
        node.store.flush().await?;
        self.runtime = Runtime::start(self.app.build()?, node.store.clone(), Clock::Manual(self.now.clone())).await?;
        Ok(())
    }

    /// Waits until no tree is in memory, because each has settled or only waits for a person.
    pub async fn at_rest(&self) {
        while self.runtime.node.trees_held() > 0 {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }
}
