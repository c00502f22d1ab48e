//! Records as text for people. Stored text is kept to one line or set behind a bar, so it cannot pass for a record.

use std::{
    collections::HashMap,
    time::{Duration, SystemTime},
};

use serde::Serialize;
use serde_json::{Value, json};

use crate::protocol::{
    AdminMessage, AdminRun, AdminTree, AuditEvent, ExportLine, Millis, Part, RunId, ThreadSummary, ToolState, Usage,
    UsageReport,
};

const MAX_TITLE_CHARS: usize = 60;

pub(super) fn threads(threads: &[ThreadSummary]) -> String {
    let rows = threads.iter().map(|it| {
        let (user, title) = (it.created_by.clone().unwrap_or_default(), title(it));
        let [tokens, cost] = spent(it.usage);
        [it.thread_id.to_string(), it.agent.clone(), word(it.status), user, time(it.created_at), tokens, cost, title]
    });
    table(["THREAD", "AGENT", "STATUS", "USER", "CREATED", ">TOKENS", ">COST", "TITLE"], rows)
}

pub(super) fn usage(report: &UsageReport) -> String {
    let row = |key: &str, runs: u64, usage: Usage| {
        let counts = [runs, usage.input_tokens, usage.cached_input_tokens, usage.output_tokens];
        let ([runs, input, cached, output], [_, cost]) = (counts.map(|it| it.to_string()), spent(usage));
        [if key.is_empty() { "(none)" } else { key }.to_owned(), runs, input, cached, output, cost]
    };
    let groups = report.groups.iter().map(|group| row(&group.key, group.runs, group.usage));
    table(
        ["", ">RUNS", ">INPUT", ">CACHED", ">OUTPUT", ">COST"],
        groups.chain([row("Total", report.runs, report.usage)]),
    )
}

pub(super) fn tree(tree: &AdminTree) -> String {
    let mut children = HashMap::<Option<&RunId>, Vec<&AdminRun>>::new();
    tree.runs.iter().for_each(|run| children.entry(run.parent_run_id.as_ref()).or_default().push(run));
    let titles: HashMap<_, _> = tree.threads.iter().map(|it| (&it.thread_id, title(it))).collect();

    // Each with the branch that leads to it, and the lines that pass by its children.
    let mut stack: Vec<_> = children
        .remove(&None)
        .unwrap_or_default()
        .into_iter()
        .rev()
        .map(|it| (it, String::new(), String::new()))
        .collect();
    let mut rows = Vec::new();
    while let Some((AdminRun { run, thread_id, agent, background, .. }, branch, indent)) = stack.pop() {
        for (nth, child) in children.remove(&Some(&run.run_id)).unwrap_or_default().into_iter().rev().enumerate() {
            let (fork, line) = if nth == 0 { ("└─ ", "   ") } else { ("├─ ", "│  ") };
            stack.push((child, format!("{indent}{fork}"), format!("{indent}{line}")));
        }
        let name = format!("{branch}{agent}{}", if *background { " (background)" } else { "" });
        let status = run.error.as_ref().map_or(word(run.status), |error| error.code.to_string());
        let took = run.ended_at.map(|end| format!("{:.1}s", (end - run.created_at) as f64 / 1000.0));
        let ([tokens, cost], title) = (spent(run.usage), titles.get(thread_id).cloned().unwrap_or_default());
        rows.push([name, status, took.unwrap_or_default(), tokens, cost, thread_id.to_string(), title]);
    }
    let [tokens, cost] = spent(tree.usage);
    rows.push(["Total".into(), String::new(), String::new(), tokens, cost, String::new(), String::new()]);
    let waiting = tree.actions.iter().map(|it| format!("Waiting: {} calls {} {}\n", it.agent, it.tool_name, it.input));
    table(["RUN", "STATUS", ">TIME", ">TOKENS", ">COST", "THREAD", "TITLE"], rows) + &waiting.collect::<String>()
}

pub(super) fn line(line: &ExportLine) -> String {
    match line {
        ExportLine::Thread { thread } => threads(std::slice::from_ref(thread)) + "\n",
        ExportLine::Message { message, .. } => self::message(message),
        ExportLine::Event { event } => self::event(event),
        _ => String::new(),
    }
}

fn message(AdminMessage { message, hidden, replaced, withheld, details }: &AdminMessage) -> String {
    let marks =
        [(*hidden, " [hidden]"), (*replaced, " [replaced]"), (*withheld, " [unread]"), (message.queued, " [queued]")];
    let marks: String = marks.into_iter().filter_map(|(holds, mark)| holds.then_some(mark)).collect();
    let role = if message.trigger.is_some() { "trigger".to_owned() } else { word(message.role) };
    let quoted = |bar: &str, text: &str| text.lines().map(|line| format!("  {bar} {line}\n")).collect::<String>();
    let parts = message.parts.iter().map(|part| match part {
        Part::Text { text } => quoted("│", text),
        Part::Reasoning { text } => quoted("┊", text),
        Part::File(file) => format!("  file {}\n", json!(file)),
        Part::Tool(call) => {
            let outcome = match &call.state {
                ToolState::OutputAvailable { output } => output.to_string(),
                state => json!(state).to_string(),
            };
            let detail = details.get(&call.tool_call_id).map(|it| format!(" {}", json!(it))).unwrap_or_default();
            format!("  call {} {}\n    -> {outcome}{detail}\n", one_line(call.name()), call.input)
        }
    });
    format!("{} {role}{marks}\n{}\n", time(message.created_at), parts.collect::<String>())
}

/// Every field but the ids, so that a new kind of event needs no code here.
fn event(event: &AuditEvent) -> String {
    let Value::Object(mut fields) = json!(event.kind) else { return String::new() };
    let kind = fields.shift_remove("kind").map(word).unwrap_or_default();
    fields.retain(|name, value| {
        !value.is_null() && !matches!(&**name, "messageId" | "actionId" | "childRunId" | "startedAt")
    });
    let by = event.user.as_ref().map(|user| format!(" by {user}")).unwrap_or_default();
    let fields: String = fields.iter().map(|(name, value)| format!(" {name}={value}")).collect();
    format!("{} {kind}{by}{fields}\n", time(event.at))
}

/// A heading that starts with `>` sets its column to the right.
fn table<const N: usize>(headings: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let first = headings.map(|it| it.trim_start_matches('>').to_owned());
    let rows: Vec<_> = [first].into_iter().chain(rows).map(|row| row.map(|cell| one_line(&cell))).collect();
    let widths: [usize; N] =
        std::array::from_fn(|at| rows.iter().map(|row| row[at].chars().count()).max().unwrap_or(0));
    let pad = |((cell, width), heading): ((&String, usize), &str)| match heading.starts_with('>') {
        true => format!("{cell:>width$}  "),
        false => format!("{cell:width$}  "),
    };
    let draw =
        |row: &[String; N]| row.iter().zip(widths).zip(headings).map(pad).collect::<String>().trim_end().to_owned();
    rows.iter().map(|row| draw(row) + "\n").collect()
}

fn one_line(text: &str) -> String {
    text.replace(['\n', '\r', '\t'], " ")
}

fn title(thread: &ThreadSummary) -> String {
    let title = thread.title.as_deref().unwrap_or_default();
    title.char_indices().nth(MAX_TITLE_CHARS).map_or_else(|| title.to_owned(), |(end, _)| format!("{}…", &title[..end]))
}

fn spent(usage: Usage) -> [String; 2] {
    [usage.tokens().to_string(), usage.cost.map_or("-".to_owned(), |cost| format!("{cost:.6}"))]
}

fn word(value: impl Serialize) -> String {
    json!(value).as_str().unwrap_or_default().to_owned()
}

fn time(at: Millis) -> String {
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_millis(at.unsigned_abs())).to_string()
}
