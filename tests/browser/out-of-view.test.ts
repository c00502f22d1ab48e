// The browser does not lay out text that streams out of view. A reader must lose nothing by that.
import { expect, test } from "vitest";
import { button, describeChat, gapBelow, type OpenScene } from "./chat-page.js";

async function streamFarBelow(open: OpenScene) {
  const page = await open("long");
  await page.evaluate(() => void fake.thread("support", "long").stream("Start\n\n"));
  await page.getByText("Start", { exact: true }).waitFor();
  await expect.poll(() => gapBelow(page)).toBeLessThan(2);
  await page.locator(".st-scroller").evaluate((it) => it.scrollTo(0, 0));
  await button(page, "Latest").waitFor();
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
