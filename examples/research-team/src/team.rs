//! The agents: a desk, a lead, and the researchers and reviewer that the lead's workflows call.

use schemars::JsonSchema;
use serde::Deserialize;
use subthread::{
    App, Deliver, Limits, Webhook, define_agent, define_subagent_tool, define_workflow_tool, model::OpenAiCompatible,
    specialist,
};
use ts_rs::TS;

/// What a researcher found.
#[derive(Deserialize, JsonSchema, TS)]
#[expect(dead_code, reason = "the workflow and the page read its fields")]
struct Finding {
    /// The answer, in one sentence.
    claim: String,
    /// How sure the researcher is.
    confidence: Confidence,
}

#[derive(Deserialize, JsonSchema, TS)]
#[serde(rename_all = "lowercase")]
enum Confidence {
    Low,
    Medium,
    High,
}

/// What the reviewer made of the findings.
#[derive(Deserialize, JsonSchema, TS)]
#[expect(dead_code, reason = "the workflow and the page read its fields")]
struct Review {
    /// One for each finding that is doubtful or that contradicts another. Empty if all hold.
    objections: Vec<String>,
}

const DESK: &str = "Hand each research question to the lead, with runInBackground true and deliver \"reports\". Tell the \
    user that it has started. When the report comes, sum it up.";
const LEAD: &str = "Split the question into three to five narrower ones. In one workflow, ask the researcher all of them at \
    once, give their outputs to the reviewer, and return both. Then write a short report that heeds the review.";

pub(crate) fn app(model: OpenAiCompatible, reports: Webhook) -> App {
    let agent = |name, instructions| define_agent(name).model(model.clone()).instructions(instructions);
    let researcher = agent("researcher", "Answer the question from what you know.").output::<Finding>();
    let reviewer = agent("reviewer", "Check these findings against each other and what you know.").output::<Review>();

    let workflow = define_workflow_tool("lead.workflow.v1")
        .limits(Limits::new().run_tokens(20_000))
        .agent("researcher", specialist(&researcher, "Answers one narrow question."))
        .agent("reviewer", specialist(&reviewer, "Checks findings. Give them to it as JSON."));
    let lead = agent("lead", LEAD).tool("run_workflow", workflow);

    let subagent = define_subagent_tool("desk.delegate.v1")
        .agent("lead", specialist(&lead, "Researches a question with a team.").allow_background())
        .lifecycle_tools()
        .deliver(Deliver::to(["reports"]));

    App::new()
        .agent(agent("desk", DESK).tool("subagent", subagent))
        .child_agent(lead)
        .child_agent(researcher)
        .child_agent(reviewer)
        .limits(Limits::new().descendants(20).tree_tokens(200_000))
        .channel("reports", reports)
}
