import { afterEach, expect, test, vi } from "vitest";

afterEach(() => vi.unstubAllEnvs());

test("under CI, a missing Chromium fails the suite", async () => {
  vi.stubEnv("PATH", "");
  vi.stubEnv("CI", "true");
  const { describeInBrowser } = await import("../harness/browser.js");
  expect(() => describeInBrowser("chat", () => {})).toThrow('THE BROWSER SUITE "chat" COULD NOT RUN');
});
