import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    globalSetup: "harness/build.ts",
    exclude: ["bench/**", "**/node_modules/**"],
    // Generous, so that a busy machine passes. Tests wait on conditions, so a quick one does not pay for it.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    expect: { poll: { timeout: 20_000, interval: 10 } },
  },
});
