//! One call of a workflow tool.
//!
//! A script can learn of nothing but its children's outcomes. It is given them one at a time, in their stored order, and
//! runs as far as it can after each. So a replay makes the same calls, and finds the children that those started.

use std::collections::{HashMap, VecDeque};

use futures_util::future::join_all;
use serde_json::Value;

use super::sandbox::{ChildCall, Cue, End, Sandbox, ScriptLimits};
use crate::{
    Agents, ChildOutcome, DelegationStatus, Error, ErrorCode, Result, RunId, ToolContext,
    subagent::{Input, Roster},
};

const MAX_ARGUMENT_BYTES: usize = 1 << 20;
/// A refused call takes hardly any script time, so a loop of them needs a limit of its own.
const MAX_REFUSALS: usize = 100;
/// How many children start together, so that a script which asks for a million is stopped early.
const START_BATCH: usize = 256;
/// What the results of finished children may add to an error.
const MAX_SALVAGE_CHARS: usize = 32_000;

pub(super) struct Execution<'a, C> {
    roster: &'a Roster<C>,
    ctx: &'a ToolContext<C>,
    agents: Agents,
    /// This call's children, by key.
    started: HashMap<String, RunId>,
    /// How often each set of arguments has been used.
    occurrences: HashMap<u64, usize>,
    /// The script's calls that have no outcome yet.
    open: HashMap<RunId, u64>,
    /// Outcomes that the script has yet to be given.
    arrived: VecDeque<ChildOutcome>,
    seen: usize,
    rejections: VecDeque<Cue>,
    refusals: usize,
}

impl<'a, C: Send + Sync + 'static> Execution<'a, C> {
    pub(super) fn new(roster: &'a Roster<C>, ctx: &'a ToolContext<C>) -> Self {
        let agents = ctx.agents();
        let started = agents.started().iter().map(|child| (child.key.clone(), child.run_id.clone())).collect();
        let (occurrences, open, arrived, rejections) = Default::default();
        Self { roster, ctx, agents, started, occurrences, open, arrived, seen: 0, rejections, refusals: 0 }
    }

    pub(super) async fn run(mut self, start: Cue, limits: ScriptLimits) -> Result<Value> {
        match self.play(start, limits).await {
            Ok(value) => Ok(value),
            Err(error) => Err(Error { message: error.message + &self.salvage().await?, ..error }),
        }
    }

    async fn play(&mut self, mut cue: Cue, limits: ScriptLimits) -> Result<Value> {
        let mut sandbox = Sandbox::open(limits)?;
        loop {
            let turn = sandbox.turn(&cue).await?;
            match turn.end {
                Some(End::Returned(json)) if json.is_empty() && turn.calls.len() + self.open.len() > 0 => {
                    return Err(Error::public("The script returned nothing while children were due. Await them."));
                }
                Some(End::Returned(json)) => return read_output(&json, limits.output),
                Some(End::Threw(error)) => return Err(thrown(&error)),
                None => {}
            }
            for calls in turn.calls.chunks(START_BATCH) {
                self.start(calls).await?;
            }
            cue = self.next_cue().await?;
        }
    }

    async fn start(&mut self, calls: &[ChildCall]) -> Result<()> {
        let keys: Vec<String> = calls.iter().map(|call| self.key(&call.args)).collect();
        let runs = join_all(calls.iter().zip(&keys).map(|(call, key)| self.start_one(&call.args, key))).await;
        let mut fatal = None;
        for ((&ChildCall { id, .. }, key), run) in calls.iter().zip(keys).zip(runs) {
            match run {
                Ok(run) => {
                    self.open.insert(run.clone(), id);
                    self.started.insert(key, run);
                }
                Err(error) if error.code == ErrorCode::LimitReached || self.refusals == MAX_REFUSALS => {
                    fatal.get_or_insert(error);
                }
                Err(error) => {
                    error.detail.iter().for_each(|detail| tracing::warn!(?detail, "a workflow's child did not start"));
                    self.refusals += 1;
                    self.rejections.push_back(Cue::Reject { id, error: error.info() });
                }
            }
        }
        fatal.map_or(Ok(()), Err)
    }

    fn key(&mut self, args: &str) -> String {
        let digest = fnv1a(args);
        let occurrence = self.occurrences.entry(digest).or_default();
        *occurrence += 1;
        format!("{digest:x}.{occurrence}")
    }

    async fn start_one(&self, args: &str, key: &str) -> Result<RunId> {
        match self.started.get(key) {
            Some(run) => Ok(run.clone()),
            None => {
                let child = self.roster.delegation(&read_input(args)?, self.ctx).await?;
                Ok(self.agents.spawn(key, child).await?.run_id)
            }
        }
    }

    async fn next_cue(&mut self) -> Result<Cue> {
        if let Some(rejection) = self.rejections.pop_front() {
            return Ok(rejection);
        }
        loop {
            // If a mapper or the roster has changed, a replay may find children that it has not asked for.
            let wanted = self.arrived.iter().position(|outcome| self.open.contains_key(&outcome.run_id));
            if let Some(outcome) = wanted.and_then(|nth| self.arrived.remove(nth))
                && let Some(id) = self.open.remove(&outcome.run_id)
            {
                return cue_of(id, outcome);
            }
            let more = if self.open.is_empty() { Vec::new() } else { self.agents.outcomes_after(self.seen).await };
            if more.is_empty() {
                return Err(Error::public("The script awaits a promise that nothing will settle."));
            }
            self.seen += more.len();
            self.arrived.extend(more);
        }
    }

    /// The results that the model has paid for, so that it need not ask for them again.
    async fn salvage(&self) -> Result<String> {
        if self.started.is_empty() {
            return Ok(String::new());
        }
        let children = self.agents.children(0).await?.into_iter();
        let ours = children.filter(|child| self.started.get(&child.key) == Some(&child.run_id));
        let finished: Vec<_> =
            ours.filter_map(|child| child.outcome).filter(|it| it.status == DelegationStatus::Completed).collect();
        let share = MAX_SALVAGE_CHARS / finished.len().max(1);
        let (mut list, mut chars) = (String::new(), 0);
        for (nth, ChildOutcome { agent, thread_id, text, .. }) in finished.iter().enumerate() {
            if chars > MAX_SALVAGE_CHARS {
                list += &format!("\n- and {} more", finished.len() - nth);
                break;
            }
            let kept: String = text.chars().take(share.saturating_sub(128).max(128)).collect();
            let mark = if kept.len() < text.len() { " [cut]" } else { "" };
            let line = format!("\n- {agent} (threadId {thread_id}): {kept}{mark}");
            chars += line.chars().count();
            list += &line;
        }
        Ok(if list.is_empty() { list } else { format!("\n\nThese children had finished:{list}") })
    }
}

fn cue_of(id: u64, outcome: ChildOutcome) -> Result<Cue> {
    if let Some(spent) = outcome.error.as_ref().filter(|error| error.is_spent_budget()) {
        return Err(Error::new(spent.code, format!("{} was stopped. {}", outcome.agent, spent.message)));
    }
    Ok(match outcome.into_result() {
        Ok(result) => Cue::Resolve { id, result: serde_json::to_value(result)? },
        Err(error) => Cue::Reject { id, error: error.info() },
    })
}

fn read_input(args: &str) -> Result<Input> {
    let invalid =
        |problem: String| Error::new(ErrorCode::InvalidToolCall, format!("The child did not start: {problem}."));
    if args.len() > MAX_ARGUMENT_BYTES {
        return Err(invalid(format!("its arguments are over {} MiB", MAX_ARGUMENT_BYTES >> 20)));
    }
    let input: Input = serde_json::from_str(args).map_err(|error| invalid(error.to_string()))?;
    if input.run_in_background || input.deliver.is_some() {
        return Err(invalid("a workflow's children end with it, so they take no runInBackground or deliver".into()));
    }
    Ok(input)
}

fn read_output(json: &str, limit: usize) -> Result<Value> {
    if json.chars().nth(limit).is_some() {
        let message = format!("The script returned more than its limit of {limit} characters. Return less.");
        return Err(Error::new(ErrorCode::LimitReached, message));
    }
    let json = if json.is_empty() { "null" } else { json };
    serde_json::from_str(json).map_err(|error| Error::public(format!("The script's result cannot be read: {error}.")))
}

fn thrown(error: &str) -> Error {
    let is_limit = error.starts_with("RangeError: Maximum call stack");
    let code = if is_limit { ErrorCode::LimitReached } else { ErrorCode::ToolError };
    Error::new(code, format!("The script failed: {error}"))
}

/// Keys are stored, so this must never change, as the standard library's hash may. A collision only shares a counter.
fn fnv1a(text: &str) -> u64 {
    text.bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}
