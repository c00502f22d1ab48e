// Opens pages in the system's Chromium.
import { existsSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import axe from "axe-core";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { build, type InlineConfig, mergeConfig, preview } from "vite";
import { afterAll, beforeAll, describe, expect, onTestFinished } from "vitest";

/** The system's Chromium. */
export const executablePath: string | undefined = ["chromium", "chromium-browser", "google-chrome"]
  .flatMap((name) => (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, name)))
  .find((file) => existsSync(file));

/** Opens a page that closes with the test. The test fails if the page throws. */
export type OpenPage = (url: string, options?: BrowserContextOptions) => Promise<Page>;

/** A suite with one Chromium. Without Chromium on the PATH it is skipped with a warning, or fails when CI is set. */
export function describeInBrowser(name: string, suite: (open: OpenPage) => void, args: string[] = []): void {
  if (!executablePath) {
    const problem = `THE BROWSER SUITE "${name}" COULD NOT RUN: install Chromium, and put it on the PATH.`;
    if (process.env.CI && !["0", "false"].includes(process.env.CI)) throw new Error(problem);
    // Not the console, which Vitest does not show for a file whose tests are all skipped.
    process.stderr.write(`\n${problem}\n\n`);
  }
  describe.skipIf(!executablePath)(name, () => {
    let browser: Browser;
    beforeAll(async () => {
      browser = await chromium.launch({ executablePath, args });
    });
    afterAll(() => browser?.close());
    suite(async (url, options) => {
      const page = await browser.newPage(options);
      // Shorter than a test's, so that a failure names what the page lacked.
      page.setDefaultTimeout(30_000);
      const thrown: string[] = [];
      page.on("pageerror", (error) => thrown.push(error.stack ?? error.message));
      onTestFinished(async () => {
        await page.close();
        expect(thrown, "errors that the page threw").toEqual([]);
      });
      await page.goto(url);
      return page;
    });
  });
}

/** A built page that is being served. */
export type Site = { url: string; close(): Promise<void> };

/** Builds the folder that holds an index.html, and gives the settings that it used. */
export async function buildPage(
  folder: string | URL,
  outDir: string,
  config: InlineConfig = {},
): Promise<InlineConfig> {
  const defaults: InlineConfig = {
    root: folder instanceof URL ? fileURLToPath(folder) : folder,
    logLevel: "error",
    // Vitest sets NODE_ENV to "test", which would give the page React's development build.
    define: { "process.env.NODE_ENV": '"production"' },
    oxc: { jsx: { development: false } },
    build: { outDir, emptyOutDir: true },
    preview: { host: "127.0.0.1", port: 0 },
  };
  const merged = mergeConfig(defaults, config);
  await build(merged);
  return merged;
}

/** Builds the folder that holds an index.html and serves it on loopback. `config` can add such as `preview.proxy`. */
export async function servePage(folder: string | URL, config: InlineConfig = {}): Promise<Site> {
  const outDir = await mkdtemp(join(tmpdir(), "subthread-page-"));
  const server = await preview(await buildPage(folder, outDir, config));
  return {
    url: server.resolvedUrls?.local[0] ?? "",
    async close() {
      await server.close();
      await rm(outDir, { recursive: true });
    },
  };
}

/** What axe finds wrong with a page, one line for each element. */
export async function accessibilityProblems(page: Page): Promise<string[]> {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => (window as unknown as { axe: typeof axe }).axe.run());
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
}
