import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    setupFiles: fileURLToPath(new URL("test/setup.ts", import.meta.url)),
    testTimeout: 30_000,
    expect: { poll: { timeout: 20_000, interval: 5 } },
  },
});
