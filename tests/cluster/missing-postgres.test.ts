import { afterEach, expect, test, vi } from "vitest";
import { hasPostgres } from "../../scripts/postgres.js";

vi.mock("node:fs", async (original) => ({ ...(await original<object>()), existsSync: () => false }));
afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

test("a missing Postgres is reported, and fails the suite under CI", () => {
  const problem = 'THE POSTGRES SUITE "nodes" COULD NOT RUN';
  const written = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  vi.stubEnv("CI", "");
  expect(hasPostgres("nodes")).toBe(false);
  expect(written).toHaveBeenCalledWith(expect.stringContaining(problem));
  vi.stubEnv("CI", "true");
  expect(() => hasPostgres("nodes")).toThrow(problem);
});
