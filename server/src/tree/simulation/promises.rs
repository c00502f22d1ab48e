//! The promises, as checks on what is stored and what is running.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    ledger::Ledger,
    store::Store,
    world::{Budget, World},
};
use crate::{
    model::{Turn, transcript},
    protocol::{RunId, RunStatus, Stop, ThreadId, ThreadStatus},
    tree::*,
};

/// What holds after every commit.
pub(super) fn hold(world: &World) {
    acknowledged_means_stored(&world.store, &world.ledger);
    results_arrive_once(&world.store, &world.ledger);
    nothing_outlives_its_cause(world);
    limits_bind(world);
    statuses_are_true(&world.store);
    if !world.suspended {
        unsettled_work_goes_on(world);
    }
}

fn acknowledged_means_stored(store: &Store, ledger: &Ledger) {
    let mut stored = BTreeSet::new();
    for record in store.every_message() {
        assert!(stored.insert(&record.message.id), "promise 1: {} is stored twice", record.message.id);
    }
    assert!(ledger.sent.iter().all(|id| stored.contains(id)), "promise 1: a message was lost");
    assert!(ledger.answered.iter().all(|id| !store.actions[id].open), "promise 1: an answer was lost");
    let is_cancelled = |id| store.runs[id].status == RunStatus::Cancelled;
    assert!(ledger.cancelled.iter().all(is_cancelled), "promise 1: a stop was lost");
}

pub(super) fn finished_work_never_changes(store: &Store, changes: &Changes) {
    for run in &changes.runs {
        let ended = store.runs.get(&run.id).filter(|before| before.status.is_settled());
        let is_same = |before: &RunRecord| (before.status, before.steps) == (run.status, run.steps);
        assert!(ended.is_none_or(is_same), "promise 2: a settled run changed");
    }
    for entry in &changes.entries {
        let before = store.entries.get(&entry.thread_id).and_then(|it| it.get(&(entry.position, entry.slot)));
        let is_kept = match (before, &entry.body) {
            (None, _) | (Some(EntryBody::Card { .. }), EntryBody::Card { .. }) => true,
            (Some(EntryBody::Message(before)), EntryBody::Message(after)) => before.message == after.message,
            (Some(EntryBody::Call(before)), EntryBody::Call(after)) => {
                before.stage != Stage::Done || (after.stage == Stage::Done && before.part.state == after.part.state)
            }
            _ => false,
        };
        assert!(is_kept, "promise 2: {before:?} was overwritten by {entry:?}");
    }
}

pub(super) fn call_may_start(store: &Store, ledger: &mut Ledger, job: &CallJob) {
    let call = store.call(&job.call_id);
    assert!(call.stage != Stage::Done, "promise 2: a finished tool ran again");
    assert!(!ledger.unapproved.contains(&job.call_id), "a tool ran without its approval");
    let is_first = ledger.begun.insert(job.call_id.clone());
    assert!(is_first || call.replay_safe || job.answer.is_some(), "promise 2: an unsafe tool ran twice");
}

fn unsettled_work_goes_on(World { store, work, .. }: &World) {
    for call in store.calls().filter(|call| matches!(call.stage, Stage::Running | Stage::Answered(_))) {
        let tasks = work.calls.iter().filter(|job| job.call_id == call.part.tool_call_id).count();
        assert_eq!(tasks, 1, "promise 2: a running call must have one task");
    }
    let can_move = work.steps.iter().any(|step| step.budget != Budget::Asked);
    assert!(can_move || work.steps.is_empty(), "every step waits for budget that nothing holds");
    let wants_step = store.live_runs().any(|run| run.phase == Phase::Stepping);
    assert!(can_move || !wants_step, "promise 2: a run needs a step, and none is in flight");
    if store.tree.activity == Activity::Idle {
        let replayable = |job: &CallJob| store.call(&job.call_id).replay_safe && job.answer.is_none();
        let may_leave = work.steps.is_empty() && work.reports.is_empty() && work.calls.iter().all(replayable);
        assert!(may_leave, "promise 2: a tree with work would not be resumed");
    }
}

fn results_arrive_once(store: &Store, ledger: &Ledger) {
    let mut notices = BTreeMap::<&RunId, usize>::new();
    store.every_message().filter_map(MessageRecord::child).for_each(|(id, _)| *notices.entry(id).or_default() += 1);
    for (run, link) in store.runs.values().filter_map(|run| Some((run, run.link.as_ref()?))) {
        let (stored, reported) = (notices.get(&run.id).copied().unwrap_or(0), ledger.reported.get(&run.id));
        let due = usize::from(reported == Some(&true));
        if ledger.excused.contains(&run.id) {
            assert!(stored <= due, "promise 3: a result arrived twice");
        } else {
            assert_eq!(stored, due, "promise 3: a result must arrive once");
            assert_eq!(link.background && link.report.is_some(), reported.is_some(), "promise 3: no callback saw it");
        }
    }
}

pub(super) fn request_is_valid(store: &Store, job: &StepJob) {
    let entries: Vec<_> = store.transcript(&job.run.thread_id).cloned().collect();
    let is_open = |body: &EntryBody| matches!(body, EntryBody::Call(call) if call.stage != Stage::Done);
    assert!(!entries.iter().any(is_open), "promise 4: a call has no result");
    let indexes: Vec<_> = entries
        .iter()
        .filter_map(|it| if let EntryBody::Call(call) = it { Some(call.clone()) } else { None })
        .collect();
    let records = EntryBody::assemble(entries);
    for call in indexes {
        let step = records.iter().find(|it| it.message.id == call.message_id);
        let part = step.and_then(|it| it.message.parts.get(call.index));
        let is_in_place = matches!(part, Some(crate::protocol::Part::Tool(part)) if **part == call.part);
        assert!(is_in_place, "promise 4: a result is out of place");
    }
    let is_later = |it: &MessageRecord| !it.withheld && it.message.position >= job.draft.position;
    assert!(!records.iter().any(is_later), "promise 4: a step would be stored before what it answers");

    let turns = transcript::turns(records);
    let is_answer = |turn: &Turn| matches!(turn, Turn::Assistant { calls, .. } if calls.is_empty());
    let is_blank = |turn: &Turn| matches!(turn, Turn::Assistant { text, .. } if text.trim().is_empty());
    assert!(matches!(turns.first(), Some(Turn::User { .. })), "promise 4: a request must begin with a user's turn");
    assert!(!turns.last().is_some_and(is_answer), "promise 4: a request ends with an answer");
    assert!(!turns.iter().any(|turn| is_answer(turn) && is_blank(turn)), "promise 4: an assistant's turn is empty");
}

#[derive(Default)]
pub(super) struct Reach {
    pub(super) runs: BTreeSet<RunId>,
    pub(super) silenced: BTreeSet<RunId>,
}

/// The rules of stop, stated a second time as a closure over parents and children.
pub(super) fn reach_of_stop(tree: &Tree, thread: &ThreadId, stop: &Stop) -> Reach {
    let whole = stop.tree == Some(true);
    let is_within = |run: &RunRecord| tree.threads[&run.thread_id].record.is_within(thread);
    let is_named = |run: &RunRecord| match &stop.run_id {
        Some(id) => run.id == *id && is_within(run),
        None => run.thread_id == *thread || (whole && is_within(run)),
    };
    let mut reach = Reach::default();
    let mut due: Vec<_> = tree.runs.values().filter(|run| is_named(&run.record)).collect();
    while let Some(Run { record: parent, children, .. }) = due.pop().map(Box::as_ref) {
        reach.runs.insert(parent.id.clone());
        for child in children.iter().map(|id| &tree.runs[id]) {
            let link = child.record.link.as_ref().unwrap();
            let is_chosen = is_named(parent) && (whole || link.cancel_with_parent);
            if link.report.is_none() && (!link.background || parent.link.is_some() || is_chosen) {
                reach.silenced.insert(child.record.id.clone());
                due.push(child);
            }
        }
    }
    reach
}

fn nothing_outlives_its_cause(World { store, work, ledger, .. }: &World) {
    let is_settled = |id: &RunId| store.runs[id].status.is_settled();
    let working = work.steps.iter().map(|it| &it.job.run).chain(work.calls.iter().map(|it| &it.run));
    assert!(!working.into_iter().any(|run| is_settled(&run.run_id)), "promise 7: a settled run is still working");
    assert!(!store.actions.values().any(|it| it.open && is_settled(&it.action.run_id)), "promise 7: it still asks");
    assert!(store.calls().all(|it| it.stage == Stage::Done || !is_settled(&it.run_id)), "promise 4: a call is open");
    for link in store.live_runs().filter(|run| !run.status.is_settled()).filter_map(|run| run.link.as_ref()) {
        let is_orphan = match link.background {
            true => is_settled(&link.parent_run) && store.runs[&link.parent_run].link.is_some(),
            false => store.call(&link.call_id).stage == Stage::Done,
        };
        assert!(!is_orphan, "promise 7: a child outlived its parent");
    }
    let undelegated = store.runs.values().filter(|run| run.link.is_none()).count();
    assert!(undelegated <= ledger.causes, "promise 8: a run started that nothing asked for");
}

fn limits_bind(World { store, work, start, root, .. }: &World) {
    let in_flight = work.steps.iter().filter(|step| step.job.run.thread_id != *root).count();
    assert!(in_flight <= start.limits.max_concurrent_children() as usize, "promise 8: too many requests at once");
    for run in store.live_runs() {
        let Terms { limits, ceiling, .. } = &*run.terms;
        let (outer, roof) = match run.link.as_ref().map(|link| &store.runs[&link.parent_run].terms) {
            Some(parent) => (&parent.limits, &parent.ceiling),
            None => (&start.limits, &start.ceiling),
        };
        let sizes = |it: &Limits| {
            let counts = [it.max_depth(), it.max_descendants(), it.max_concurrent_children(), it.max_steps()];
            counts.map(u64::from).into_iter().chain([it.max_tree_tokens(), it.max_run_tokens()])
        };
        assert!(sizes(limits).zip(sizes(outer)).all(|(own, outer)| own <= outer), "promise 8: a limit widened");
        let (directory, outer_directory) = (ceiling.directory.as_ref().unwrap(), roof.directory.as_ref().unwrap());
        let is_inside = directory.starts_with(outer_directory) && !directory.iter().any(|part| part == "..");
        assert!(ceiling.mode() <= roof.mode() && is_inside, "promise 8: a child has more authority than its parent");
        let depth = store.threads[&run.thread_id].ancestors.len();
        assert!(depth <= limits.max_depth() as usize, "promise 8: a child is too deep");
        assert!(run.steps <= limits.max_steps(), "promise 8: a run took too many steps");
    }
}

fn statuses_are_true(store: &Store) {
    for thread in store.threads.values() {
        let unsettled: Vec<_> =
            store.live_runs().filter(|run| run.thread_id == *thread.id() && !run.status.is_settled()).collect();
        let active: Vec<_> = unsettled.iter().map(|run| run.status).filter(|it| *it != RunStatus::Queued).collect();
        let status = match active[..] {
            [] if unsettled.is_empty() => ThreadStatus::Idle,
            [RunStatus::Running] => ThreadStatus::Running,
            [RunStatus::Waiting] => ThreadStatus::Waiting,
            _ => panic!("a busy thread must have one active run, not {active:?}"),
        };
        assert_eq!(thread.summary.status, status);
        let can_be_answered = store.actions.values().any(|it| it.open && it.is_within(thread.id()));
        assert!(status != ThreadStatus::Waiting || can_be_answered, "a thread waits for nothing");
    }
}

pub(super) fn nothing_is_left(World { store, ledger, .. }: &World) {
    assert_eq!(store.live_runs().next(), None, "promise 2: a run never ended");
    assert_eq!(store.tree.activity, Activity::Idle);
    assert!(store.calls().all(|call| !call.is_live()), "a card never settled");
    for record in store.every_message().filter(|it| it.kind != MessageKind::Step && it.wakes() && !it.replaced) {
        let was_read = !record.withheld && ledger.shown.contains(&record.message.id);
        let was_cut_short = store.runs[&record.message.run_id].status != RunStatus::Completed;
        let was_collected = record.child().is_some_and(|(child, _)| ledger.excused.contains(child));
        assert!(was_read || was_cut_short || was_collected, "promises 1 and 3: no model read {record:?}");
    }
}
