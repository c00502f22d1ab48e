//! What every section builds with: the file, the environment, and a list of mistakes.

use std::{collections::HashMap, fmt::Display};

use indexmap::IndexMap;
use serde_json::Value;

use super::{
    Config, File, Problem, Problems,
    document::{Document, Key},
    environment::Dotenv,
    hooks::Hooks,
    problem::suggest,
    slips::slips,
    tools::Mount,
};
use crate::{Agent, App, JsonObject, Result, Validator, agent::Registry, model::ModelHandle};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Serve,
    /// Only types are wanted, so secrets may be missing.
    Describe,
}

/// A section that finds a mistake reports it and carries on, so that one pass finds them all.
pub(super) struct Builder<'a> {
    pub(super) file: &'a File,
    pub(super) document: &'a Document,
    pub(super) purpose: Purpose,
    pub(super) dotenv: Dotenv,
    problems: Vec<Problem>,
    pub(super) hooks: Option<Hooks>,
    pub(super) models: HashMap<&'a str, ModelHandle>,
    pub(super) tools: HashMap<&'a str, Option<Mount>>,
    pub(super) agents: HashMap<&'a str, Agent>,
    /// The agents under construction, each a child of the one before.
    pub(super) ancestry: Vec<&'a str>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(Config { document, file }: &'a Config, purpose: Purpose) -> Self {
        Self {
            file,
            document,
            purpose,
            dotenv: Dotenv::read(&document.resolve(".env")),
            problems: Vec::new(),
            hooks: None,
            models: HashMap::new(),
            tools: HashMap::new(),
            agents: HashMap::new(),
            ancestry: Vec::new(),
        }
    }

    pub(super) async fn app(&mut self) -> App {
        let file = self.file;
        self.hooks = self.hooks_endpoint();
        self.build_models();
        self.connect_mcp_servers().await;
        let app = self.register_agents(App::new().limits(file.limits.build()));
        let app = self.add_channels(app);
        // A tool that no agent lists is checked too.
        file.tools.keys().for_each(|name| drop(self.tool(name)));
        if !self.has_problems() {
            self.report_unlisted_rosters();
        }
        self.traced(app)
    }

    /// The app, unless this or the library's own check has found a mistake.
    pub(super) fn finish(&self, app: App) -> Result<App, Problems> {
        Problems::check(self.problems.clone())?;
        app.contract().map_err(|error| self.document.refusal(&error))?;
        Ok(app)
    }

    pub(super) fn has_problems(&self) -> bool {
        !self.problems.is_empty()
    }

    /// Records a mistake. The message says what is wrong and how to mend it.
    pub(super) fn report(&mut self, at: &Key, message: impl Display) {
        self.problems.push(self.document.problem(at, message));
    }

    /// Records the library's refusal of a value.
    pub(super) fn accept<T>(&mut self, at: &Key, result: Result<T>) -> Option<T> {
        result.inspect_err(|error| self.report(at, &error.message)).ok()
    }

    /// Follows a reference to an entry of a section, such as `agents`.
    pub(super) fn find<T>(
        &mut self,
        at: &Key,
        section: &str,
        entries: &'a IndexMap<String, T>,
        name: &str,
    ) -> Option<(&'a str, &'a T)> {
        let found = entries.get_key_value(name).map(|(name, entry)| (name.as_str(), entry));
        if found.is_none() {
            let mend = if entries.is_empty() { "Add it.".to_owned() } else { suggest(name, entries.keys()) };
            self.report(at, format!("There is no [{}]. {mend}", Key::new(section).join(name)));
        }
        found
    }

    /// Checks the name of an agent or a tool.
    pub(super) fn check_name(&mut self, at: &Key, name: &str) {
        if !Registry::is_name(name) {
            self.report(at, "This name is not valid. Use 1 to 64 letters, digits, underscores or hyphens.");
        }
    }

    /// A JSON Schema that a key holds, if it has a usable one.
    pub(super) fn schema(&mut self, at: &Key, schema: Option<&JsonObject>) -> Option<Value> {
        let schema = Value::Object(schema?.clone());
        Validator::new(schema.clone())
            .inspect_err(|error| self.report(at, format!("Mend this: {}.", error.message)))
            .ok()?;
        slips(&schema, at).into_iter().for_each(|(at, message)| self.report(&at, message));
        Some(schema)
    }
}
