import { expect, test } from "vitest";
import { accessibilityProblems } from "../harness/browser.js";
import { describeChat } from "./chat-page.js";

const screens = [
  { colorScheme: "light", viewport: { width: 1200, height: 2000 } },
  { colorScheme: "dark", viewport: { width: 320, height: 2400 }, hasTouch: true },
] as const;

describeChat("looks", (open) => {
  for (const screen of screens) {
    test.for(["new", "delegation", "workflow", "failed"])(
      `%s, fully opened, passes axe and fits ${screen.viewport.width} pixels in ${screen.colorScheme}`,
      async (scene) => {
        const page = await open(scene, { ...screen, reducedMotion: "reduce" });
        const closed = page.locator("[aria-expanded=false]");
        while ((await closed.count()) > 0) {
          await closed.first().click();
          await expect.poll(() => page.locator(".st-skeleton").count()).toBe(0);
        }
        expect(await accessibilityProblems(page)).toEqual([]);
        const overflows = (all: Element[]) => all.map((it) => it.scrollWidth - it.clientWidth);
        expect(await page.locator("html, .st-scroller").evaluateAll(overflows)).toEqual([0, 0]);
      },
    );
  }

  test("follows the page's colour scheme, and takes a theme from variables", async () => {
    const page = await open("delegation");
    const background = (selector: string) =>
      page.locator(selector).evaluate((it) => getComputedStyle(it).backgroundColor);
    expect(await background(".st-chat")).toBe("rgb(255, 255, 255)");
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await background(".st-chat")).toBe("rgb(18, 18, 18)");
    await page.addStyleTag({ content: "main { --st-accent: rgb(1, 2, 3); --st-background: rgb(4, 5, 6) }" });
    expect(await background(".st-approval [type=submit]")).toBe("rgb(1, 2, 3)");
    expect(await background(".st-chat")).toBe("rgb(4, 5, 6)");
  });
});
