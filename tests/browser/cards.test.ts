import { expect, test } from "vitest";
import { button, cardHeader, describeChat, focused, posts } from "./chat-page.js";

describeChat("cards and approvals", (open) => {
  test("a card shows status, activity, usage and a running clock", async () => {
    const page = await open("delegation");
    const header = () => cardHeader(page, "Check the refund policy").textContent();
    const first = await header();
    expect(first).toMatch(/Reviewer Background Read policy… (\d+m )?\d+s 2\.4K tokens · \$0\.0096$/);
    await expect.poll(header).not.toBe(first);
    expect(await cardHeader(page, "Trace the double charge").textContent()).toContain("Needs input");
  });

  test("cards nest five deep on a phone, stream, and watch only while open", async () => {
    const page = await open("new", { viewport: { width: 320, height: 640 } });
    await page.evaluate(() => {
      let parent = fake.thread("support", "new");
      for (let depth = 1; depth <= 5; depth++) {
        const child = fake.thread("worker", `level-${depth}`);
        const { runId } = child.user(`Task ${depth}`);
        const names = { agent: "worker", agentId: "worker", title: `Level ${depth}` };
        parent.call("subagent", {}).subagent({ ...names, threadId: `level-${depth}`, runId });
        parent = child;
      }
    });
    const watched = () => page.evaluate(() => fake.watched.length);
    await cardHeader(page, "Level 1").waitFor();
    expect(await watched()).toBe(1);
    for (let depth = 1; depth <= 5; depth++) await cardHeader(page, `Level ${depth}`).click();
    await page.getByText("Task 5").waitFor();
    await page.evaluate(() => void fake.thread("worker", "level-5").stream("From the ").stream("deepest child"));
    const text = page.locator(".st-card ".repeat(5)).getByText("From the deepest child");
    expect((await text.boundingBox())?.width).toBeGreaterThan(150);
    expect(await watched()).toBe(6);

    await cardHeader(page, "Level 1").click();
    await expect.poll(watched).toBe(1);
  });

  test("a nested card's Stop names its run to the root, and keeps the focus", async () => {
    const page = await open("delegation");
    await cardHeader(page, "Trace the double charge").click();
    const runId = await page.evaluate(() => fake.thread("billing", "ledger").run().runId);
    await button(page, "Stop Refund the second charge").press("Enter");
    await expect.poll(() => posts(page)).toEqual([["support/threads/delegation/stop", { runId }]]);
    expect(await focused(page)).toMatch(/^Refund the second charge/);
  });

  test("a workflow shows each child with its result, typed output or failure", async () => {
    const page = await open("workflow");
    expect(await page.locator(".st-card").allTextContents()).toEqual([
      expect.stringMatching(/^Northline.*Done 42s.*onTime: 0.974 · regions: west, north$/),
      expect.stringMatching(/^Parcelo.*Done 42s.*91.2% on time, at \$7.45 a parcel.$/),
      expect.stringMatching(/^Swiftpost.*Failed 42s.*The analyst ran past its deadline.$/),
    ]);
    expect(await button(page, /Run workflow/).textContent()).toContain("2 of 3 done");
    expect(await button(page, /^Stop/).count()).toBe(0);
    await cardHeader(page, "Northline").click();
    expect(await page.locator(".st-card dd").allTextContents()).toEqual(["0.974", '["west","north"]']);
  });

  test("a card of a reused child shows its own run first", async () => {
    const page = await open("new");
    await page.evaluate(() => {
      const child = fake.thread("worker", "reused").reply("The earlier answer");
      const { runId } = child.user("The second task");
      const card = { agent: "worker", agentId: "worker", threadId: "reused", runId };
      fake.thread("support", "new").call("subagent", {}).subagent(card);
    });
    await cardHeader(page, "Worker").click();
    await page.getByText("The second task").waitFor();
    expect(await page.getByText("The earlier answer").count()).toBe(0);
    await button(page, "Show the whole thread").click();
    await page.getByText("The earlier answer").waitFor();
  });

  test("a grandchild's approval is asked once, and answered through the root", async () => {
    const page = await open("delegation");
    await cardHeader(page, "Trace the double charge").click();
    await cardHeader(page, "Refund the second charge").click();
    await page.getByText("Waiting for approval").waitFor();
    const prompt = page.getByRole("group", { name: "Allow Billing to run Issue refund?" });
    expect(await prompt.locator("dd").allTextContents()).toEqual(["1042", "80", "Duplicate capture"]);
    await button(page, "Approve").click();
    await prompt.waitFor({ state: "detached" });
    expect(await posts(page)).toEqual([
      [expect.stringMatching(/^support\/threads\/delegation\/actions\//), { decision: "approve" }],
    ]);
  });

  test("edited input must be JSON, and survives a refusal", async () => {
    const page = await open("delegation");
    await button(page, "Edit input").click();
    await page.getByLabel("Input, as JSON").fill('{"amount": 40');
    await button(page, "Approve with changes").click();
    expect(await page.getByRole("alert").textContent()).toContain("This is not valid JSON");
    expect(await posts(page)).toEqual([]);

    await page.getByLabel("Input, as JSON").fill('{"amount": 40}');
    await page.evaluate(() => fake.failNext({ code: "forbidden", message: "Ask a manager." }));
    await button(page, "Approve with changes").click();
    await expect.poll(() => page.getByRole("alert").allTextContents()).toEqual(["Ask a manager."]);
    await button(page, "Approve with changes").click();
    await page.getByRole("group").waitFor({ state: "detached" });
    expect((await posts(page)).at(-1)?.[1]).toEqual({ decision: "approve", input: { amount: 40 } });
  });

  test("the keyboard alone denies a call with a reason", async () => {
    const page = await open("new");
    await page.getByLabel("Message").focus();
    await page.evaluate(() => void fake.thread("support", "new").call("deleteAccount", { id: 7 }).askApproval());
    await page.getByRole("status").getByText("Approval needed: Delete account.").waitFor();
    expect(await focused(page)).toBe("Message");
    for (const key of ["Shift+Tab", "Shift+Tab", "Shift+Tab", "Enter"]) await page.keyboard.press(key);
    await expect.poll(() => focused(page)).toBe("Reason");
    await page.keyboard.type("Wrong account\n");
    await button(page, "Delete account Denied").waitFor();
    expect((await posts(page))[0]?.[1]).toEqual({ decision: "deny", reason: "Wrong account" });
    expect(await focused(page)).toBe("Conversation");
  });

  test("a double click approves one call, not also the one that takes its place", async () => {
    const page = await open("new");
    await page.evaluate(() => {
      const action = { kind: "approval", agent: "billing", threadId: "child", runId: "run", createdAt: 0 } as const;
      for (const id of ["a", "b"]) {
        void fake.thread("support", "new").ask({ ...action, actionId: id, toolCallId: id, toolName: "pay", input: id });
      }
      fake.thread("support", "new").user("Pay both");
    });
    await button(page, "Approve").first().click();
    await expect.poll(() => page.getByRole("group").count()).toBe(1);
    await button(page, "Approve").hover();
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    expect(await button(page, "Approve").isEnabled()).toBe(true);
    expect(await posts(page)).toHaveLength(1);
  });

  test("a read-only chat offers nothing that writes", async () => {
    const page = await open("delegation&readOnly");
    await page.getByRole("group").waitFor();
    expect(await button(page, /^(Stop|Approve|Deny|Send|Regenerate)/).count()).toBe(0);
    expect(await page.getByRole("textbox").count()).toBe(0);
  });
});
