//! The children that one tool may call. The subagent tool and workflows share it.

use std::{path::PathBuf, sync::Arc};

use indexmap::IndexMap;
use serde::de::DeserializeOwned;

use super::{Caller, Input, Parent, Specialist, SubagentCall, specialist::Entry};
use crate::{Delegation, Error, ErrorCode, Limits, PermissionMode, Result, Tool, ToolContext, ToolKind};

/// What a tool or one of its entries narrows for each child.
#[derive(Clone, Default)]
pub(crate) struct Bounds {
    pub(crate) limits: Option<Limits>,
    pub(crate) mode: Option<PermissionMode>,
    pub(crate) directory: Option<PathBuf>,
    pub(crate) approval: bool,
}

impl Bounds {
    fn narrow(&self, mut child: Delegation) -> Delegation {
        child = self.limits.into_iter().fold(child, Delegation::limits);
        child = self.mode.into_iter().fold(child, Delegation::permission_mode);
        self.directory.iter().fold(child, Delegation::working_directory)
    }
}

pub(crate) struct Roster<C> {
    pub(crate) entries: IndexMap<String, Entry<C>>,
    pub(crate) bounds: Bounds,
    /// Mistakes in the tool's definition.
    pub(crate) problems: Vec<String>,
}

impl<C> Default for Roster<C> {
    fn default() -> Self {
        Self { entries: IndexMap::new(), bounds: Bounds::default(), problems: Vec::new() }
    }
}

impl Roster<()> {
    pub(crate) fn with_context<C>(mut self) -> Roster<C> {
        if !self.entries.is_empty() {
            self.problems.push("`.context()` must come before its agents".to_owned());
        }
        Roster { entries: IndexMap::new(), bounds: self.bounds, problems: self.problems }
    }
}

impl<C: Send + Sync + 'static> Roster<C> {
    pub(crate) fn add<I, D, M>(&mut self, key: String, Specialist { entry, .. }: Specialist<C, I, D, M>) {
        self.problems.extend(entry.choices.problems(&entry.agent));
        if key.trim().is_empty() || self.entries.insert(key.clone(), entry).is_some() {
            self.problems.push(format!("the roster key {key:?} is empty or used twice. Give each child its own"));
        }
    }

    /// Declares all that follows from a tool's doing nothing but delegate to this roster.
    pub(crate) fn declare<I: DeserializeOwned + 'static>(
        &self,
        tool: Tool<I, C>,
        kind: fn(Vec<(String, String)>) -> ToolKind,
    ) -> Tool<I, C> {
        let names = self.entries.iter().map(|(key, entry)| (key.clone(), entry.agent.name().to_owned()));
        let mut tool = tool.kind(kind(names.collect())).replay_safe().read_only();
        for (key, entry) in &self.entries {
            tool = tool.may_run_within(&entry.agent, |child| self.narrow(entry, child));
            if entry.choices.output_schema {
                tool = tool.open_output(key);
            }
        }
        let empty = self.entries.is_empty().then(|| "its roster is empty. Add a child with `.agent(...)`".to_owned());
        self.problems.iter().cloned().chain(empty).fold(tool, Tool::problem)
    }

    /// The keys of the children that start only once a person approves.
    pub(crate) fn keys_that_ask(&self) -> Vec<String> {
        let asking = self.entries.iter().filter(|(_, entry)| self.bounds.approval || entry.bounds.approval);
        asking.map(|(key, _)| key.clone()).collect()
    }

    pub(crate) fn entry(&self, key: &str) -> Result<&Entry<C>> {
        self.entries.get(key).ok_or_else(|| {
            let keys = self.entries.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
            Error::new(ErrorCode::InvalidToolCall, format!("There is no such agent. Choose one of: {keys}."))
        })
    }

    /// Checks what the model chose, and runs the mappers.
    pub(crate) async fn delegation(&self, input: &Input, ctx: &ToolContext<C>) -> Result<Delegation> {
        let entry = self.entry(&input.agent)?;
        entry.choices.check(input)?;
        let mut call = describe_call(input, ctx)?;
        if entry.files.is_some() {
            call.files = ctx.files().await?;
        }
        let child = entry.delegation(&call).await?;
        Ok(input.apply_choices(self.narrow(entry, child)))
    }

    fn narrow(&self, entry: &Entry<C>, child: Delegation) -> Delegation {
        entry.bounds.narrow(self.bounds.narrow(child))
    }
}

fn describe_call<C: Send + Sync + 'static>(input: &Input, ctx: &ToolContext<C>) -> Result<SubagentCall<C>> {
    Ok(SubagentCall {
        agent: input.agent.clone(),
        task: input.task.clone(),
        thread_id: input.thread_id.as_deref().map(Into::into),
        description: input.description.clone(),
        context: Arc::clone(ctx.context()),
        files: Vec::new(),
        parent: Parent {
            thread_id: ctx.thread_id().clone(),
            run_id: ctx.run_id().clone(),
            tool_call_id: ctx.tool_call_id().to_owned(),
            tool_name: ctx.tool_name().to_owned(),
        },
        caller: Caller { scope: ctx.scope().clone(), identity: ctx.identity()?, client_data: ctx.client_data()? },
        signal: ctx.signal().clone(),
    })
}

/// Gives a builder the methods that set the [`Bounds`] in one of its fields.
macro_rules! bounds_methods {
    ($field:ident) => {
        /// Has a person approve before a child starts. In a workflow, that is asked once for each script.
        pub fn needs_approval(mut self) -> Self {
            self.$field.bounds.approval = true;
            self
        }

        /// Narrows the limits of each child that it starts, and of their descendants.
        pub fn limits(mut self, limits: $crate::Limits) -> Self {
            self.$field.bounds.limits = Some(limits);
            self
        }

        /// Narrows the permission mode of each child that it starts, and of their descendants.
        pub fn permission_mode(mut self, mode: $crate::PermissionMode) -> Self {
            self.$field.bounds.mode = Some(mode);
            self
        }

        /// Narrows the working directory of each child that it starts. It may be relative to the one above it.
        pub fn working_directory(mut self, directory: impl Into<std::path::PathBuf>) -> Self {
            self.$field.bounds.directory = Some(directory.into());
            self
        }
    };
}
pub(crate) use bounds_methods;
