// The two kinds of database, each made empty or as a copy of a SQLite file.
import { execFile } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { query, startPostgres } from "../../../scripts/postgres.js";
import { family } from "../lib/proc.mjs";
import { storedBytes } from "../lib/storage.mjs";

export type Database = { url: string; storedBytes(): Promise<number> };

export type Databases = {
  /** `from` is a folder that `sqliteIn` filled. */
  create(from?: string): Promise<Database>;
  /** The processes of a database that has its own. */
  pids?: () => number[];
};

export function sqliteIn(folder: string): Database {
  return { url: `sqlite://${join(folder, "bench.db")}`, storedBytes: async () => storedBytes(folder) };
}

async function sqlite(folder: string): Promise<Databases> {
  return {
    async create(from) {
      const own = mkdtempSync(join(folder, "sqlite-"));
      if (from) cpSync(from, own, { recursive: true });
      // Or the first commit would wait for the whole copy to reach the disk.
      await promisify(execFile)("sync", ["--file-system", own]);
      return sqliteIn(own);
    },
  };
}

async function postgres(_folder: string, binary: string): Promise<Databases> {
  const { url: server } = await startPostgres({ fsync: "on" });
  const ask = async (sql: string) => (await query(server, sql))[0]?.[0] ?? "";
  const postmaster = Number.parseInt(
    readFileSync(join(await ask("SHOW data_directory"), "postmaster.pid"), "utf8"),
    10,
  );
  let count = 0;
  return {
    pids: () => family(postmaster),
    async create(from) {
      const schema = `bench_${++count}`;
      const url = `${server}?schema=${schema}`;
      if (from) {
        await promisify(execFile)(binary, ["db", "copy", "--from", sqliteIn(from).url, "--to", url]);
        // Autovacuum would have done so while a database grew this large.
        await ask("VACUUM ANALYZE");
      }
      const size = `SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables WHERE schemaname = '${schema}'`;
      return { url, storedBytes: async () => Number(await ask(size)) };
    },
  };
}

export const DATABASES: Record<string, (folder: string, binary: string) => Promise<Databases>> = { sqlite, postgres };
