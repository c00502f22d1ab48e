// The browser does not lay out what is far out of view. A reader must lose nothing by that.
import { expect, test } from "vitest";
import { button, cardHeader, describeChat, gapBelow, type OpenScene } from "./chat-page.js";

async function streamFarBelow(open: OpenScene) {
  const page = await open("long");
  await page.evaluate(() => void fake.thread("support", "long").stream("Start\n\n"));
  await page.getByText("Start", { exact: true }).waitFor();
  await expect.poll(() => gapBelow(page)).toBeLessThan(2);
  await page.locator(".st-scroller").evaluate((it) => it.scrollTo(0, 0));
  await page.locator(".st-rows:last-child[data-away]").waitFor({ state: "attached" });
  await page.evaluate(() => void fake.thread("support", "long").stream(`${"Line\n\n".repeat(80)}A needle`));
  await page.getByText("A needle").waitFor({ state: "attached" });
  return page;
}

describeChat("text that streams out of view", (open) => {
  test("can be found", async () => {
    const page = await streamFarBelow(open);
    expect(await page.evaluate('find("needle")')).toBe(true);
  });

  test("is followed again from its very end", async () => {
    const page = await streamFarBelow(open);
    await button(page, "Latest").click();
    await expect.poll(async () => (await page.getByText("A needle").boundingBox())?.y).toBeLessThan(720);
    expect(await gapBelow(page)).toBeLessThan(2);
  });

  test("does not move the page under a reader who scrolls up to it", async () => {
    const page = await open("long");
    await page.evaluate(() => {
      const child = fake.thread("worker", "child").stream("Start\n\n");
      const card = { agent: "worker", agentId: "worker", threadId: "child", runId: child.run().runId };
      fake.thread("support", "long").call("subagent", {}).subagent(card);
    });
    await cardHeader(page, "Worker").click();
    await page.getByText("Start", { exact: true }).waitFor();
    await page.evaluate(() => void fake.thread("support", "long").stream(`Below\n\n${"Line\n\n".repeat(80)}`));
    await button(page, "Latest").click();
    await page.locator(".st-card[data-away]").waitFor({ state: "attached" });
    await page.evaluate(() => void fake.thread("worker", "child").stream(`${"More\n\n".repeat(40)}A needle`));
    await page.getByText("A needle").waitFor({ state: "attached" });

    const steps = await page.getByText("Below", { exact: true }).evaluate(async (below) => {
      const seen = new Set<number>();
      for (let top = below.getBoundingClientRect().top; top < 500; ) {
        below.closest(".st-scroller")?.scrollBy(0, -100);
        for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
        const moved = below.getBoundingClientRect().top - top;
        seen.add(Math.round(moved / 5) * 5);
        top += Math.max(moved, 1);
      }
      return [...seen];
    });
    expect(steps).toEqual([100]);
  });
});

describeChat(
  "with a screen reader on",
  (open) => {
    test("text that streams out of view can be read", async () => {
      const page = await streamFarBelow(open);
      const { nodes } = await (await page.context().newCDPSession(page)).send("Accessibility.getFullAXTree");
      expect(nodes.some(({ name, ignored }) => name?.value === "A needle" && !ignored)).toBe(true);
    });
  },
  ["--force-renderer-accessibility"],
);
