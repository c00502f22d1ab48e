import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    setupFiles: "test/setup.ts",
    testTimeout: 30_000,
    expect: { poll: { timeout: 20_000, interval: 5 } },
  },
});
