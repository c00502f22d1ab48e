import { expect, test } from "vitest";
import { button, cardHeader } from "../browser/chat-page.js";
import { describeInBrowser } from "../harness/browser.js";
import { exampleForSuite } from "./example.js";
import { modelForSuite } from "./model-server.js";

const code = `
  const answers = await Promise.all(["What does it cost?", "Is it hot enough?"].map((task) => researcher({ task })));
  const findings = answers.map(({ output }) => output);
  const review = await reviewer({ task: JSON.stringify(findings), description: "Check the findings" });
  return { findings, review: review.output };`;

describeInBrowser("the research team", (open) => {
  const model = modelForSuite();
  const example = exampleForSuite("research-team", model.variables);

  test("a workflow fans out, its typed findings are reviewed, and the webhook gets the report", async () => {
    const page = await open(example.url);
    await button(page, "Should a small bakery switch to a heat pump?").click();
    const task = { agent: "lead", task: "Weigh it up", description: "Heat pumps" };
    (await model.asked("bakery")).call("subagent", { ...task, runInBackground: true, deliver: "reports" });
    (await model.asked("started")).end("The team is on it.");
    (await model.asked("Weigh it up")).call("run_workflow", { code });

    const [cost, heat] = [await model.asked("What does it cost?"), await model.asked("Is it hot enough?")];
    heat.end('{"claim":"It cannot heat an oven."}');
    (await model.asked("missing field `confidence`")).end('{"claim":"It cannot heat an oven.","confidence":"high"}');
    cost.end('{"claim":"It pays back in a year.","confidence":"low"}');
    (await model.asked("pays back")).end('{"objections":["A year is too short."]}');
    (await model.asked("A year is too short.")).end("Use one for hot water only.");
    (await model.asked("hot water only")).end("The team advises one for hot water.");

    await page.getByRole("article").getByText("The team advises one for hot water.").waitFor();
    await cardHeader(page, "Heat pumps").click();
    await expect
      .poll(() => page.getByRole("list", { name: "Findings" }).getByRole("listitem").allTextContents())
      .toEqual([
        "It pays back in a year. (low confidence)",
        "It cannot heat an oven. (high confidence)",
        "Review: A year is too short.",
      ]);
    await expect.poll(() => example.lines).toContain('The inbox got a report: "Use one for hot water only."');
    expect((await fetch(`${example.url}/inbox`, { method: "POST", body: "{}" })).status).toBe(401);
  });
});
