import { expect, test } from "vitest";
import { button, describeChat, focused, gapBelow, posts } from "./chat-page.js";

describeChat("a conversation", (open) => {
  test("sends on Enter, streams, announces the answer once, and regenerates", async () => {
    const page = await open("new");
    await page.getByLabel("Message").fill("One");
    await page.keyboard.press("Shift+Enter");
    await page.keyboard.type("two\n");
    await expect
      .poll(() => posts(page))
      .toEqual([["support/threads/new/messages", { text: "One\ntwo", messageId: expect.any(String) }]]);
    expect(await page.getByLabel("Message").inputValue()).toBe("");

    await page.evaluate(() => void fake.thread("support", "new").stream("It is **on its"));
    expect(await page.locator("strong").textContent()).toBe("on its");
    expect(await page.getByRole("status").textContent()).toBe("Working.");
    await page.evaluate(() => void fake.thread("support", "new").reply(" way**."));
    await expect.poll(() => page.getByRole("status").textContent()).toBe("Answer: It is on its way.");

    await button(page, "Regenerate").click();
    await page.getByRole("article", { name: "Assistant" }).waitFor({ state: "detached" });
    await button(page, "Stop").click();
    await page.getByText("Stopped", { exact: true }).waitFor();
    expect(await focused(page)).toBe("Message");
  });

  test("a refused message comes back, and goes again under the same id", async () => {
    const page = await open("new");
    await page.getByRole("navigation").getByRole("listitem").first().waitFor();
    await page.evaluate(() => fake.failNext({ code: "forbidden", message: "Not now." }));
    await page.getByLabel("Message").fill("Keep me");
    await button(page, "Send").click();
    expect(await page.getByRole("alert").textContent()).toBe("Not now.");
    await expect.poll(() => page.getByLabel("Message").inputValue()).toBe("Keep me");
    await button(page, "Send").click();
    await expect.poll(() => posts(page)).toHaveLength(2);
    const [first, second] = await posts(page);
    expect(second).toEqual(first);
  });

  test("follows new text until the reader scrolls up", async () => {
    const page = await open("long");
    const write = async (last: string) => {
      await page.evaluate(
        (text) => void fake.thread("support", "long").stream(text),
        `${"Line\n\n".repeat(20)}${last}\n\n`,
      );
      await page.getByText(last).waitFor();
    };
    await write("First end");
    await expect.poll(() => gapBelow(page)).toBeLessThan(2);

    await page.locator(".st-scroller").press("PageUp");
    await button(page, "Latest").waitFor();
    await write("Second end");
    expect(await gapBelow(page)).toBeGreaterThan(600);
    await button(page, "Latest").click();
    await write("Third end");
    await expect.poll(() => gapBelow(page)).toBeLessThan(2);
  });

  test("older messages load above the reader's place", async () => {
    const page = await open("long");
    await expect.poll(() => gapBelow(page)).toBeLessThan(2);
    await page.locator(".st-scroller").evaluate((it) => it.scrollTo(0, 0));
    await button(page, "Latest").waitFor();
    const top = async () => (await page.getByText("Question 71", { exact: true }).boundingBox())?.y ?? Number.NaN;
    const before = await top();
    await button(page, "Load older messages").click();
    await expect.poll(() => page.getByRole("article").count()).toBe(200);
    await expect.poll(async () => Math.abs((await top()) - before)).toBeLessThan(2);
  });

  test("the list switches threads, and a draft stays out of the next", async () => {
    const page = await open("failed");
    await page.getByLabel("Message").fill("A draft");
    const list = page.getByRole("navigation", { name: "Threads" });
    await button(list, /^Compare our three carriers/).click();
    await page.getByRole("heading", { name: "Northline is the best fit" }).waitFor();
    expect(await list.locator("[aria-current=true]").textContent()).toContain("Compare our three carriers");
    expect(await page.getByLabel("Message").inputValue()).toBe("");

    await button(list, "New chat").click();
    await button(page.getByRole("main"), "Where is my order?").click();
    await expect.poll(() => list.getByRole("listitem").first().textContent()).toContain("Where is my order?");
  });

  test("an app's renderer draws its tool, and one that throws leaves the default", async () => {
    const page = await open("new");
    await page.evaluate(() => {
      fake.thread("support", "new").call("weather", { city: "Oslo" });
      fake.thread("support", "new").call("weather", { town: "Bergen" });
    });
    await page.getByText("Sunny in OSLO").waitFor();
    expect(await button(page, /Weather/).textContent()).toContain("Bergen");
  });

  test("an approval is asked for even when the app's renderer offers no way to answer", async () => {
    const page = await open("new");
    const answer = page.evaluate(() => fake.thread("support", "new").call("weather", { city: "Oslo" }).askApproval());
    await button(page, "Approve").click();
    expect(await answer).toEqual({ decision: "approve" });
    await button(page, "Approve").waitFor({ state: "detached" });
    expect(await page.getByText("Sunny in OSLO").count()).toBe(1);
  });
});
