import { defineConfig } from "vitest/config";
import { hasPostgres } from "../scripts/postgres.js";

// Generous, so that a busy machine passes. Tests wait on conditions, so a quick one does not pay for it.
const patience = { testTimeout: 60_000, hookTimeout: 60_000, expect: { poll: { timeout: 20_000, interval: 10 } } };

const everything = { name: "main", exclude: ["bench/**", "react-18/**", "**/node_modules/**"], ...patience };
const againOnPostgres = {
  name: "postgres",
  include: ["{sdk,crash}/**/*.test.{ts,tsx}"],
  exclude: ["**/sqlite.test.ts"],
  globalSetup: "harness/postgres.ts",
  ...patience,
};

export default defineConfig({
  test: {
    globalSetup: "harness/build.ts",
    projects: [{ test: everything }, ...(hasPostgres("SDK and crash tests") ? [{ test: againOnPostgres }] : [])],
  },
});
