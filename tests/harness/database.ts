import { randomUUID } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inject } from "vitest";

export type Database = { url: string; remove(): Promise<void> };

/** A new, empty database: on Postgres in the Vitest project `postgres`, and otherwise SQLite. */
export async function createDatabase(): Promise<Database> {
  const postgres = inject("postgresUrl");
  if (!postgres) return createSqlite();
  const url = new URL(postgres);
  url.searchParams.set("schema", `subthread_test_${randomUUID().replaceAll("-", "")}`);
  // A server that is restarted after a kill waits this long for the trees that it held.
  url.searchParams.set("lease", "500ms");
  // The schema goes with the server.
  return { url: url.href, remove: async () => {} };
}

/** A new, empty SQLite database. */
export async function createSqlite(): Promise<Database> {
  const folder = await mkdtemp(join(tmpdir(), "subthread-"));
  return { url: `sqlite://${join(folder, "test.db")}`, remove: () => rm(folder, { recursive: true }) };
}
