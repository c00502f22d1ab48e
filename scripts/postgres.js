// A throwaway Postgres for tests, from the installed binaries.
import { execFile, execFileSync } from "node:child_process";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { promisify } from "node:util";

const DEBIAN = "/usr/lib/postgresql";

/** @param {string} program */
function find(program) {
  const versions = existsSync(DEBIAN) ? readdirSync(DEBIAN).sort((a, b) => Number(b) - Number(a)) : [];
  const folders = [...versions.map((it) => join(DEBIAN, it, "bin")), ...(process.env.PATH ?? "").split(delimiter)];
  return folders.map((folder) => join(folder, program)).find((file) => existsSync(file));
}

/**
 * Whether a suite has a Postgres. If not, this says so loudly, or throws when CI is set.
 * @param {string} suite
 * @param {{ own?: boolean }} [needs] `own` is for a suite that restarts its server, which DATABASE_URL cannot serve.
 * @returns {boolean}
 */
export function hasPostgres(suite, { own = false } = {}) {
  if (find(process.env.DATABASE_URL && !own ? "psql" : "initdb")) return true;
  const remedy = own ? "install Postgres" : "install Postgres, or install psql and set DATABASE_URL";
  const problem = `THE POSTGRES SUITE "${suite}" COULD NOT RUN: ${remedy}.`;
  if (process.env.CI && !["0", "false"].includes(process.env.CI)) throw new Error(problem);
  // Not the console, which Vitest does not show for a file whose tests are all skipped.
  process.stderr.write(`\n${problem}\n\n`);
  return false;
}

/**
 * Runs SQL, and returns its rows.
 * @param {string} url
 * @param {string} sql
 * @returns {Promise<string[][]>}
 */
export async function query(url, sql) {
  const args = ["-XAtq", "-F", "\t", "-v", "ON_ERROR_STOP=1", "-c", sql, url];
  const { stdout } = await promisify(execFile)(find("psql") ?? "psql", args, { maxBuffer: 1 << 28 });
  return stdout.split("\n").flatMap((line) => (line ? [line.split("\t")] : []));
}

/**
 * The server at DATABASE_URL, or else a new one. Closing removes what tests made.
 * @returns {Promise<{ url: string, close(): Promise<void> }>}
 */
export async function testPostgres() {
  const url = process.env.DATABASE_URL;
  if (!url) return startPostgres();
  const list = "SELECT nspname FROM pg_namespace WHERE nspname ~ '^subthread_test_[0-9a-f]{32}$'";
  return {
    url,
    async close() {
      for (const [schema] of await query(url, list)) await query(url, `DROP SCHEMA IF EXISTS ${schema} CASCADE`);
    },
  };
}

/**
 * Starts a server on loopback. Without `fsync` it survives its own crash, but not the machine's.
 * @param {Record<string, string>} [settings]
 * @returns {Promise<{ url: string, stop(mode?: "fast" | "immediate"): Promise<void>, start(): Promise<void>, close(): Promise<void> }>}
 */
export async function startPostgres(settings = {}) {
  const folder = mkdtempSync(join(tmpdir(), "subthread-postgres-"));
  /** @param {string} flag */
  const idOf = (flag) => Number(execFileSync("id", [flag, "postgres"]));
  // Postgres refuses to run as root.
  const user = process.getuid?.() === 0 ? { uid: idOf("-u"), gid: idOf("-g") } : undefined;
  if (user) chownSync(folder, user.uid, user.gid);
  const [data, port, options] = [join(folder, "data"), await freePort(), { cwd: folder, ...user }];
  /** @type {(program: string, ...args: string[]) => Promise<void>} */
  const run = async (program, ...args) => {
    await promisify(execFile)(find(program) ?? program, ["-D", data, ...args], options);
  };
  const remove = () => {
    process.off("exit", remove);
    if (existsSync(join(data, "postmaster.pid"))) {
      execFileSync(find("pg_ctl") ?? "pg_ctl", ["-D", data, "-s", "-m", "immediate", "stop"], options);
    }
    rmSync(folder, { recursive: true, force: true });
  };
  process.on("exit", remove);

  const all = { listen_addresses: "127.0.0.1", unix_socket_directories: folder, port, max_connections: 400 };
  const flags = Object.entries({ ...all, fsync: "off", ...settings }).map(([name, value]) => `-c ${name}=${value}`);
  const start = () => run("pg_ctl", "-l", join(folder, "log"), "-o", flags.join(" "), "start");
  await run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync");
  await start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    start,
    stop: (mode = "fast") => run("pg_ctl", "-m", mode, "stop"),
    close: async () => remove(),
  };
}

/** @returns {Promise<number>} */
function freePort() {
  return new Promise((resolve) => {
    const server = createServer().listen(0, "127.0.0.1", () => {
      const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
      server.close(() => resolve(port));
    });
  });
}
