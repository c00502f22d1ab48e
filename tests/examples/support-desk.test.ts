import type { Page } from "playwright-core";
import { expect, test } from "vitest";
import { button, cardHeader } from "../browser/chat-page.js";
import { accessibilityProblems, describeInBrowser } from "../harness/browser.js";
import { exampleForSuite } from "./example.js";
import { modelForSuite } from "./model-server.js";

async function send(page: Page, text: string) {
  await page.getByRole("textbox", { name: "Message" }).fill(text);
  await page.keyboard.press("Enter");
}

/** Waits for a settled turn whose last message holds this text. */
async function answered(page: Page, text: string) {
  const last = page.locator(".st-message:not(.st-card *)").last();
  await expect.poll(() => last.textContent()).toContain(text);
  await button(page, "Regenerate").waitFor();
}

const cardStatus = (page: Page) => page.locator(".st-card").getAttribute("data-status");

describeInBrowser("the support desk, with no key", (open) => {
  const example = exampleForSuite("support-desk");

  test("says that it is offline, and answers from its documents through a researcher and a reviewer", async () => {
    const page = await open(example.url, { reducedMotion: "reduce" });
    await page.getByText("Offline rule-based model").waitFor();
    await button(page, /^Can I return boots/).click();
    await answered(page, "for store credit, but not for cash");

    await cardHeader(page, "Search our policies").click();
    await page.getByRole("list", { name: "Sections found" }).getByText("Worn or used gear").waitFor();
    await button(page, "Check the findings Reviewer approved").click();
    await page.getByText("Opened returns.md").waitFor();
    await page.getByText("“Worn or used gear” matches returns.md.").waitFor();
    await page.getByRole("navigation").getByText("Can I return boots").waitFor();
    expect(await accessibilityProblems(page)).toEqual([]);
  });

  test("a background researcher wakes the support agent", async () => {
    const page = await open(example.url);
    await button(page, /in the background$/).click();
    await page.getByRole("article", { name: "Notification" }).waitFor();
    await answered(page, "Shipping to Canada takes 6 to 9 business days");
    expect(await cardHeader(page, "Search our policies").textContent()).toMatch(/Background.*Done/);
  });

  test("a question is still answered when background news arrives in the middle of it", async () => {
    const page = await open(example.url);
    await button(page, /in the background$/).click();
    await page.getByRole("article").getByText("That is under way").waitFor();
    await send(page, "Refund order 1043");
    await cardHeader(page, "Search our policies").getByText("Done").waitFor();
    await button(page, "Approve").click();
    for (const text of ["We have refunded $214.50", "Shipping to Canada takes"]) {
      await page.locator("[data-role=assistant] p:not(.st-card *)").getByText(text).waitFor();
    }
  });

  test("billing's refund is approved at the root, after a reload and with a lower amount", async () => {
    const page = await open(example.url);
    await button(page, /^Refund order 1042/).click();
    const approval = page.getByRole("group", { name: /Allow Billing to run Issue refund/i });
    await approval.waitFor();
    await page.reload();
    await button(approval, "Edit input").click();
    await approval.getByRole("textbox").fill('{"order": "1042", "amount": 40}');
    await button(approval, "Approve with changes").click();
    await answered(page, "We have refunded $40.00 for order 1042.");
  });

  test("on a phone in the dark, a refund is denied, and a new chat begins from the list", async () => {
    const viewport = { width: 320, height: 640 };
    const page = await open(example.url, { viewport, colorScheme: "dark", reducedMotion: "reduce" });
    await send(page, "Please refund order 1041");
    await button(page, "Deny…").click();
    await page.getByRole("textbox", { name: "Reason" }).fill("Too late");
    await button(page, "Deny").click();
    await answered(page, "Too late");
    expect(await accessibilityProblems(page)).toEqual([]);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(viewport.width);

    await button(page, "Chats").click();
    await button(page, "New chat").click();
    await send(page, "Where is order 9999?");
    await answered(page, "There is no order 9999.");
  });
});

// The test writes each reply, so it decides where the middle of a stream is.
describeInBrowser("the support desk, with OPENAI_BASE_URL", (open) => {
  const model = modelForSuite();
  const example = exampleForSuite("support-desk", model.variables);

  async function researching(topic: string, options: object = {}) {
    const page = await open(example.url);
    await send(page, `Question on ${topic}`);
    const task = { agent: "researcher", task: `Task on ${topic}`, description: "Research", ...options };
    (await model.asked(`Question on ${topic}`)).call("subagent", task);
    const researcher = await model.asked(task.task);
    researcher.say("Half of ");
    await cardHeader(page, "Research").click();
    const transcript = page.locator(".st-card-body").getByRole("article", { name: "Assistant" });
    await transcript.getByText("Half of").waitFor();
    return { page, researcher, transcript };
  }

  test("a card opens mid-stream, and a reload mid-stream loses and doubles nothing", async () => {
    const { page, researcher, transcript } = await researching("zips");
    await page.getByText("Model: by-hand").waitFor();
    await page.reload();
    researcher.say("the answer, ");
    await cardHeader(page, "Research").click();
    await expect.poll(() => transcript.textContent()).toMatch(/^Half of the answer,\s*$/);
    expect(await cardStatus(page)).toBe("running");

    researcher.end("and the rest.");
    (await model.asked("and the rest.")).end("Zips are repaired.");
    await answered(page, "Zips are repaired.");
    expect(await transcript.textContent()).toBe("Half of the answer, and the rest.");
  });

  test("Stop ends the child's request and keeps its text, and the chat goes on", async () => {
    const { page, researcher, transcript } = await researching("tents");
    await button(page, "Stop").click();
    await researcher.closed;
    await expect.poll(() => cardStatus(page)).toBe("cancelled");
    expect(await transcript.textContent()).toContain("Half of");

    await send(page, "Never mind");
    (await model.asked("Never mind")).end("No trouble.");
    await answered(page, "No trouble.");
  });

  test("a background child wakes an idle chat", async () => {
    const { page, researcher } = await researching("stoves", { runInBackground: true });
    (await model.asked("started")).end("It is under way.");
    await answered(page, "It is under way.");
    expect(await cardStatus(page)).toBe("running");

    researcher.end("the stove news.");
    (await model.asked("Half of the stove news.")).end("Stoves can go anywhere.");
    await answered(page, "Stoves can go anywhere.");
    expect(await cardStatus(page)).toBe("completed");
  });
});
