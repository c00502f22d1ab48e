import { defineConfig } from "vitest/config";

const HOUR = 3_600_000;

export default defineConfig({
  test: { include: ["install/*.check.ts"], reporters: "verbose", testTimeout: HOUR, hookTimeout: HOUR },
});
