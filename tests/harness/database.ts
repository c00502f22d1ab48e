import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

export type Database = { url: string; remove(): Promise<void> };

/** A new, empty SQLite database. */
export async function createSqlite(): Promise<Database> {
  const folder = await mkdtemp(join(tmpdir(), "subthread-"));
  return { url: `sqlite://${join(folder, "test.db")}`, remove: () => rm(folder, { recursive: true }) };
}
