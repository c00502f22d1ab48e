//! Rules that stand in for a model when there is no key. They call the real tools, and answer from what those return.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use subthread::{
    model::{Call, Request, Turn},
    testing::{Reply, ScriptedModel},
};

use crate::{
    agents::Verdict,
    library::Found,
    orders::{Order, Receipt},
};

pub(crate) const NAME: &str = "offline";

pub(crate) fn model() -> ScriptedModel {
    let reply = |request: &Request| {
        let (task, results) = (request.last_user_text(), request.last_results());
        // Milliseconds a word: slow enough to open a card while its child works.
        let (reply, pace) = match request.origin.agent.as_str() {
            "researcher" => (researcher(task, results.first()), 90),
            "reviewer" => (reviewer(task, results), 60),
            "billing" => (billing(task, results.first()), 60),
            _ => (support(&request.turns), 25),
        };
        reply.paced(Duration::from_millis(pace))
    };
    ScriptedModel::new(reply).named(NAME).without_recording()
}

/// News from the background can arrive in the middle of a turn, so it is added to whatever step was due.
fn support(turns: &[Turn]) -> Reply {
    match turns {
        [earlier @ .., Turn::User { text, .. }] => match text.split_once("<notification>") {
            Some((_, news)) => support(earlier).and_text(format!("\n{}", news.replace("</notification>", ""))),
            None => route(text),
        },
        [.., Turn::Assistant { calls, .. }] => calls.first().map_or_else(Reply::empty, relay),
        [] => Reply::empty(),
    }
}

/// The support agent's first step.
fn route(message: &str) -> Reply {
    if let Some(order) = order_in(message) {
        let task = json!({ "agent": "billing", "task": message, "description": format!("Handle order {order}") });
        return Reply::text("I'll pass that to billing.").and_call("subagent", task);
    }
    let background = message.to_lowercase().contains("background");
    let task = json!({
        "agent": "researcher", "task": message, "description": "Search our policies", "runInBackground": background,
    });
    Reply::text("Let me find out.").and_call("subagent", task)
}

/// The support agent's step after a child has answered.
fn relay(call: &Call) -> Reply {
    if call.result.is_error {
        return Reply::text("That was cut short, so I have no answer to it.");
    }
    let result: Value = output_of(call).unwrap_or_default();
    let text = result["text"].as_str().unwrap_or_default();
    match result["agent"].as_str() {
        _ if result["status"] == "started" => Reply::text("That is under way. Ask me anything else in the meantime."),
        Some("researcher") if claims(text).next().is_some() => {
            Reply::call("subagent", json!({ "agent": "reviewer", "task": text, "description": "Check the findings" }))
        }
        Some("reviewer") if result["output"]["approved"] == true => {
            let draft = call.input["task"].as_str().unwrap_or_default();
            Reply::text(claims(draft).map(|[_, _, quote]| quote).collect::<Vec<_>>().join("\n\n"))
        }
        Some("reviewer") => Reply::text("Our reviewer could not confirm those findings."),
        _ => Reply::text(text),
    }
}

fn researcher(task: &str, search: Option<&Call>) -> Reply {
    let Some(search) = search else {
        return Reply::text("Searching the policy documents.").and_call("searchDocuments", json!({ "query": task }));
    };
    let hits = output_of::<Found>(search).map(|found| found.hits).unwrap_or_default();
    if hits.is_empty() {
        return Reply::text("Our policies say nothing about that. They cover returns, refunds, shipping and warranty.");
    }
    let claims = hits.iter().take(2).map(|hit| format!("{} ({}): “{}”", hit.heading, hit.file, hit.text));
    Reply::text(claims.collect::<Vec<_>>().join("\n\n"))
}

fn reviewer(draft: &str, documents: &[Call]) -> Reply {
    if documents.is_empty() {
        let mut files: Vec<_> = claims(draft).map(|[_, file, _]| file).collect();
        files.dedup();
        let opening = Reply::text("Reading each cited document, to compare it with the draft.");
        return files.into_iter().fold(opening, |reply, file| reply.and_call("readDocument", json!({ "file": file })));
    }
    let mut verdict = Verdict { approved: true, notes: Vec::new() };
    for [heading, file, quote] in claims(draft) {
        let holds = documents.iter().any(|it| it.input["file"] == file && it.result.content.contains(quote));
        verdict.approved &= holds;
        verdict.notes.push(format!("“{heading}” {} {file}.", if holds { "matches" } else { "is not in" }));
    }
    Reply::text(json!(verdict).to_string())
}

fn billing(task: &str, last: Option<&Call>) -> Reply {
    let Some(last) = last else { return Reply::call("findOrder", json!({ "order": order_in(task) })) };
    if let Some(Receipt { order, amount, .. }) = output_of(last) {
        return Reply::text(format!("We have refunded **${amount:.2}** for order {order}."));
    }
    let Some(Order { id, item, total, status }) = output_of(last) else {
        return Reply::text(format!("That did not go through. {}", problem_of(last).unwrap_or_default()));
    };
    let summary = Reply::text(format!("Order {id} ({item}, ${total:.2}) is marked {status}."));
    match task.to_lowercase().contains("refund") {
        true => summary.and_call("issueRefund", json!({ "order": id, "amount": total })),
        false => summary,
    }
}

/// The heading, file and quote of each finding, as `researcher` writes them.
fn claims(draft: &str) -> impl Iterator<Item = [&str; 3]> {
    draft.lines().filter_map(|line| {
        let (source, quote) = line.strip_suffix('”')?.split_once("): “")?;
        let (heading, file) = source.rsplit_once(" (")?;
        Some([heading, file, quote])
    })
}

fn order_in(text: &str) -> Option<&str> {
    text.split(|letter: char| !letter.is_ascii_digit()).find(|number| number.len() == 4)
}

fn output_of<T: DeserializeOwned>(call: &Call) -> Option<T> {
    serde_json::from_str(&call.result.content).ok()
}

fn problem_of(call: &Call) -> Option<String> {
    output_of::<Value>(call)?["error"]["message"].as_str().map(str::to_owned)
}
