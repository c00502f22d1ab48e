import { expect, test } from "vitest";
import { button, cardHeader } from "../browser/chat-page.js";
import { describeInBrowser } from "../harness/browser.js";
import { exampleForSuite } from "./example.js";
import { modelForSuite } from "./model-server.js";

describeInBrowser("the minimal example", (open) => {
  const model = modelForSuite();
  const example = exampleForSuite("minimal", model.variables);

  test("the editor delegates to the poet, whose card opens onto its live transcript", async () => {
    const page = await open(example.url);
    await button(page, "Get me a poem about rain").click();
    (await model.asked("about rain")).call("subagent", { agent: "poet", task: "Rain", description: "A rain poem" });
    const poet = await model.asked("Rain");
    poet.say("Soft on the roof");
    await cardHeader(page, "A rain poem").click();
    await page.locator(".st-card-body").getByText("Soft on the roof").waitFor();

    poet.end(" it falls");
    (await model.asked("Soft on the roof it falls")).end("Here is your poem.");
    await page.getByRole("article").getByText("Here is your poem.").waitFor();
    expect(await cardHeader(page, "A rain poem").textContent()).toContain("Done");
  });
});
