//! The support agent, and the three specialists that it delegates to.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use subthread::{
    App, Background, Completion, DelegationStatus, Limits, Result, TriggerInput, define_agent, define_subagent_tool,
    define_tool, model::ModelHandle, specialist,
};
use ts_rs::TS;

use crate::{library, offline, orders};

/// What the reviewer makes of a draft.
#[derive(Serialize, Deserialize, JsonSchema, TS)]
pub(crate) struct Verdict {
    /// Whether the documents support every claim.
    pub(crate) approved: bool,
    /// One short note for each claim.
    pub(crate) notes: Vec<String>,
}

/// What the page tells of the server.
#[derive(Clone, Serialize, TS)]
struct About {
    model: String,
    offline: bool,
}

pub(crate) fn app(model: ModelHandle) -> App {
    let search = define_tool("Search the shop's policies.", library::search).read_only().replay_safe();
    let read = define_tool("Read one policy document whole.", library::read).read_only().replay_safe();

    let researcher = define_agent("researcher")
        .model(model.clone())
        .instructions("Search the shop's policies. Answer briefly from what you find, and name each source's file.")
        .tool("searchDocuments", search)
        .tool("readDocument", read.clone());

    let reviewer = define_agent("reviewer")
        .model(model.clone())
        .instructions("Read each document that the draft cites, and judge whether it supports the draft's claims.")
        .tool("readDocument", read)
        .output::<Verdict>();

    let billing = define_agent("billing")
        .model(model.clone())
        .instructions("Look the order up first. Refund it only if the task asks you to. Report what happened.")
        .tool("findOrder", define_tool("Look up an order.", orders::find).read_only().replay_safe())
        .tool("issueRefund", define_tool("Refund all or part of an order.", orders::refund).needs_approval());

    let subagent = define_subagent_tool("support-desk.delegate.v1")
        .agent(
            "researcher",
            specialist(&researcher, "Finds what the shop's policies say, with sources.")
                .category("research")
                .background(Background::new().cancel_with_parent().on_complete(announce)),
        )
        .agent("reviewer", specialist(&reviewer, "Checks a draft answer against its sources.").category("review"))
        .agent("billing", specialist(&billing, "Looks up and refunds orders, by number.").category("billing"));

    let about = About { model: model.name().to_owned(), offline: model.name() == offline::NAME };
    let support = define_agent("support")
        .model(model)
        .instructions(
            "You are the support desk of an outdoor gear shop. For a question about policy, ask the researcher, have \
             the reviewer check its findings, and then answer. Hand anything about an order to billing.",
        )
        .tool("subagent", subagent)
        .command("about", move |(), _| std::future::ready(Ok(about.clone())));

    App::new()
        .agent(support)
        .child_agent(researcher)
        .child_agent(reviewer)
        .child_agent(billing)
        .limits(Limits::new().steps(10))
}

/// Wakes the support agent with a background child's answer, and shows that on the page. A stopped child wakes nobody.
async fn announce(Completion { outcome, .. }: Completion) -> Result<Option<TriggerInput>> {
    let news = match outcome.status {
        DelegationStatus::Completed => format!("The {} has finished.\n\n{}", outcome.agent, outcome.text).into(),
        DelegationStatus::Cancelled => return Ok(None),
        _ => outcome.default_trigger(),
    };
    Ok(Some(news.visible(Value::Null)))
}
