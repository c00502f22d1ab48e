// Suites on the page in ./chat, and ways to look at it.
import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { afterAll, beforeAll } from "vitest";
import { describeInBrowser, type Site, servePage } from "../harness/browser.js";

/** Opens one of the scenes, or `new` for an empty thread, and waits for its first state. */
export type OpenScene = (scene: string, options?: BrowserContextOptions) => Promise<Page>;

export function describeChat(name: string, suite: (open: OpenScene) => void, args?: string[]): void {
  describeInBrowser(
    name,
    (open) => {
      let site: Site;
      beforeAll(async () => {
        site = await servePage(new URL("./chat", import.meta.url));
      });
      afterAll(() => site?.close());
      suite(async (scene, options) => {
        const page = await open(`${site.url}?thread=${scene}`, options);
        await page.locator(".st-message, .st-welcome").first().waitFor();
        return page;
      });
    },
    args,
  );
}

export function button(within: Page | Locator, name: string | RegExp): Locator {
  return within.getByRole("button", { name, exact: true });
}

/** The button that opens the card with this title. It holds the card's whole header. */
export function cardHeader(page: Page, title: string): Locator {
  return button(page, new RegExp(`^${title} `));
}

/** What the page has posted, as the path after `/v1/agents/` and the body. */
export function posts(page: Page): Promise<[string, unknown][]> {
  return page.evaluate(() =>
    fake.requests
      .filter(({ method }) => method === "POST")
      .map(({ path, body }): [string, unknown] => [path.replace("/v1/agents/", ""), body]),
  );
}

export function gapBelow(page: Page): Promise<number> {
  return page.locator(".st-scroller").evaluate((it) => it.scrollHeight - it.scrollTop - it.clientHeight);
}

export function focused(page: Page): Promise<string | null | undefined> {
  return page.evaluate(() => document.activeElement?.ariaLabel ?? document.activeElement?.textContent);
}
