//! Turns changes into rows, and the rows of many trees into a few statements.

use std::sync::Arc;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;

use super::{
    body::pack,
    database::Database,
    sql::{Param, Sql},
};
use crate::{
    protocol::{AuditKind, Delivery, DeliveryStatus, Result, Scope, Visibility},
    tree::{Activity, Changes, Entry, EntryBody, MessageKind, Parcel, RunRecord, ThreadRecord, TreeKey},
};

/// Statements come in sizes that are powers of two up to this, so that few are ever prepared.
const MAX_ROWS: usize = 32;

/// Costs are summed as whole billionths, so that the order of a sum does not change it.
pub(super) const NANOS: f64 = 1e9;
/// Keeps a provider's absurd count from overflowing a sum.
const MAX_COUNT: u64 = 1 << 50;

struct Table {
    insert: &'static str,
    on_conflict: &'static str,
}

const INSERT_THREADS: &str = "INSERT INTO threads \
    (scope, id, root_id, parent_id, agent, category, created_by, hidden, created_at, status, updated_at, search, body)";

/// In the order of [`Rows::tables`].
const TABLES: [Table; 9] = [
    Table {
        insert: "INSERT INTO trees (scope, root_id, active, body)",
        on_conflict: " ON CONFLICT (scope, root_id) DO UPDATE SET active = excluded.active, body = excluded.body",
    },
    Table { insert: INSERT_THREADS, on_conflict: "" },
    Table {
        insert: INSERT_THREADS,
        on_conflict: " ON CONFLICT (scope, id) DO UPDATE \
            SET status = excluded.status, updated_at = excluded.updated_at, search = excluded.search, \
            body = excluded.body",
    },
    Table {
        insert: "INSERT INTO runs (scope, thread_id, number, id, root_id, status, live, \
            agent, created_at, input_tokens, output_tokens, cached_tokens, cost_nanos, body)",
        on_conflict: " ON CONFLICT (scope, thread_id, number) DO UPDATE \
            SET status = excluded.status, live = excluded.live, body = excluded.body, \
            input_tokens = excluded.input_tokens, output_tokens = excluded.output_tokens, \
            cached_tokens = excluded.cached_tokens, cost_nanos = excluded.cost_nanos",
    },
    Table {
        insert: "INSERT INTO entries (scope, thread_id, position, slot, message_id, visible, live, body)",
        on_conflict: " ON CONFLICT (scope, thread_id, position, slot) DO UPDATE \
            SET visible = excluded.visible, live = excluded.live, body = excluded.body",
    },
    Table {
        insert: "INSERT INTO actions (scope, id, root_id, open, body)",
        on_conflict: " ON CONFLICT (scope, id) DO UPDATE SET open = excluded.open, body = excluded.body",
    },
    Table { insert: "INSERT INTO deliveries (scope, id, root_id, lane, status, due_at, body)", on_conflict: "" },
    Table {
        insert: "INSERT INTO files (scope, root_id, id, media_type, content)",
        on_conflict: " ON CONFLICT (scope, root_id, id) DO NOTHING",
    },
    Table { insert: "INSERT INTO audit (scope, root_id, deleted_at, body)", on_conflict: "" },
];

/// Threads go last, since the others are found through them.
const DELETE_TREE: [&str; 8] = [
    "INSERT INTO deleted_runs SELECT runs.scope, runs.id, runs.root_id, runs.agent, category, created_by, \
        runs.created_at, input_tokens, output_tokens, cached_tokens, cost_nanos FROM threads CROSS JOIN runs \
        WHERE threads.scope = $1 AND threads.root_id = $2 AND runs.scope = $1 AND runs.thread_id = threads.id",
    "DELETE FROM entries WHERE scope = $1 AND thread_id IN (SELECT id FROM threads WHERE scope = $1 AND root_id = $2)",
    "DELETE FROM runs WHERE scope = $1 AND thread_id IN (SELECT id FROM threads WHERE scope = $1 AND root_id = $2)",
    "DELETE FROM actions WHERE scope = $1 AND root_id = $2",
    "DELETE FROM files WHERE scope = $1 AND root_id = $2",
    "DELETE FROM deliveries WHERE scope = $1 AND root_id = $2",
    "DELETE FROM trees WHERE scope = $1 AND root_id = $2",
    "DELETE FROM threads WHERE scope = $1 AND root_id = $2",
];

/// A row's columns after its scope.
type Row = Vec<Param>;

/// One tree's commit.
pub(super) struct Rows {
    key: TreeKey,
    tables: [Vec<Row>; TABLES.len()],
    deleted: bool,
}

impl Rows {
    pub(super) fn of(key: &TreeKey, changes: &Changes) -> Result<Self> {
        let root = || id(&key.root);
        let tables = [
            each(&changes.tree, |tree| Ok(vec![root(), (tree.activity != Activity::Idle).into(), pack(tree)?]))?,
            each(&changes.new_threads, thread_row)?,
            each(&changes.threads, thread_row)?,
            each(&changes.runs, |run| run_row(key, run))?,
            each(&changes.entries, |entry| entry_row(entry))?,
            each(&changes.actions, |it| Ok(vec![id(&it.action.action_id), root(), it.open.into(), pack(it)?]))?,
            each(&changes.deliveries, |parcel| delivery_row(key, parcel))?,
            each(&changes.files, |file| {
                let bytes = Param::Bytes(BASE64_STANDARD.decode(&file.content)?.into());
                Ok(vec![root(), text(&file.id), text(&file.media_type), bytes])
            })?,
            each(&changes.audit, |event| {
                let deleted_at = if event.kind == AuditKind::Deleted { event.at.max(1) } else { 0 };
                Ok(vec![root(), deleted_at.into(), pack(event)?])
            })?,
        ];
        Ok(Self { key: key.clone(), tables, deleted: changes.deleted })
    }

    pub(super) fn len(&self) -> usize {
        self.tables.iter().map(Vec::len).sum()
    }

    /// No two of the commits may be of one tree.
    pub(super) fn statements(database: &Database, commits: &[&Self]) -> Vec<Sql> {
        let mut statements = Vec::new();
        for Self { key, .. } in commits.iter().filter(|commit| commit.deleted) {
            statements.extend(DELETE_TREE.map(|text| Sql::new(text).bind(&*key.scope).bind(&*key.root)));
        }
        for (index, table) in TABLES.iter().enumerate() {
            let scoped = commits.iter().flat_map(|it| it.tables[index].iter().map(|row| (&it.key.scope, row)));
            let rows: Vec<_> = scoped.collect();
            let mut rest = &rows[..];
            while !rest.is_empty() {
                let size = if rest.len() <= 8 { rest.len() } else { MAX_ROWS.min(1 << rest.len().ilog2()) };
                statements.push(insert(database, table, &rest[..size]));
                rest = &rest[size..];
            }
        }
        statements
    }
}

fn insert(database: &Database, table: &Table, rows: &[(&Scope, &Row)]) -> Sql {
    let mut text = format!("{} VALUES ", table.insert);
    let mut params = Vec::new();
    for (scope, row) in rows {
        text.push_str(if params.is_empty() { "(" } else { ",(" });
        for param in std::iter::once(id(*scope)).chain(row.iter().cloned()) {
            params.push(param);
            database.placeholder(&mut text, params.len());
            text.push(',');
        }
        text.pop();
        text.push(')');
    }
    text.push_str(table.on_conflict);
    Sql { text: text.into(), params }
}

fn each<'a, T: 'a>(records: impl IntoIterator<Item = &'a T>, row: impl Fn(&T) -> Result<Row>) -> Result<Vec<Row>> {
    records.into_iter().map(row).collect()
}

fn thread_row(record: &ThreadRecord) -> Result<Row> {
    let summary = &record.summary;
    Ok(vec![
        id(record.id()),
        id(record.root()),
        Param::Text(summary.parent_thread_id.as_ref().map(Arc::from)),
        text(&summary.agent),
        summary.category.as_deref().into(),
        summary.created_by.as_deref().into(),
        (summary.list_visibility == Visibility::Hidden).into(),
        summary.created_at.into(),
        word(&summary.status)?,
        summary.updated_at.into(),
        searchable(&format!("{} {}", summary.title.as_deref().unwrap_or_default(), record.id())).into(),
        pack(record)?,
    ])
}

fn run_row(key: &TreeKey, run: &RunRecord) -> Result<Row> {
    let live = !run.retired;
    let count = |amount: u64| Param::Int(amount.min(MAX_COUNT) as i64);
    Ok(vec![
        id(&run.thread_id),
        run.number.into(),
        id(&run.id),
        id(&key.root),
        word(&run.status)?,
        live.into(),
        text(&run.agent),
        run.created_at.into(),
        count(run.usage.input_tokens),
        count(run.usage.output_tokens),
        count(run.usage.cached_input_tokens),
        count((run.usage.cost.unwrap_or(0.0) * NANOS).round() as u64),
        pack(run)?,
    ])
}

fn entry_row(entry: &Entry) -> Result<Row> {
    let (message_id, visible, live) = match &entry.body {
        EntryBody::Message(record) => {
            let may_be_sent_again = matches!(record.kind, MessageKind::Prompt | MessageKind::Trigger);
            (may_be_sent_again.then(|| Arc::from(&record.message.id)), record.is_visible(), false)
        }
        EntryBody::Call(call) => (None, false, call.is_live()),
        EntryBody::Card { .. } => (None, false, false),
    };
    let (position, slot, body) = (entry.position.into(), entry.slot.into(), pack(&entry.body)?);
    Ok(vec![id(&entry.thread_id), position, slot, Param::Text(message_id), visible.into(), live.into(), body])
}

/// Folded here, because SQLite folds only ASCII and Postgres none.
pub(super) fn searchable(text: &str) -> String {
    text.to_lowercase().replace(char::is_control, " ")
}

fn delivery_row(key: &TreeKey, parcel: &Parcel) -> Result<Row> {
    let Parcel { id: delivery_id, parent_thread, target, message, at } = parcel.clone();
    let lane = serde_json::to_string(&(&target.channel, &target.chat))?.into();
    let delivery = Delivery {
        delivery_id,
        scope: key.scope.clone(),
        root_thread_id: key.root.clone(),
        parent_thread_id: parent_thread,
        target,
        message,
        status: DeliveryStatus::Pending,
        failures: 0,
        pieces_sent: 0,
        last_error: None,
        created_at: at,
        due_at: Some(at),
    };
    Ok(vec![text(&parcel.id), id(&key.root), lane, word(&delivery.status)?, at.into(), pack(&delivery)?])
}

fn id(id: impl Into<Arc<str>>) -> Param {
    Param::Text(Some(id.into()))
}

fn text(text: &str) -> Param {
    text.into()
}

/// A status by its name on the wire.
pub(super) fn word(status: &impl Serialize) -> Result<Param> {
    Ok(serde_json::to_value(status)?.as_str().into())
}
