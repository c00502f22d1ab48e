// Three nodes on one Postgres: what a turn costs the database, how late tokens reach another node, and how soon work moves.
// Run `node tests/bench/cluster/run.mjs [--live 50]`. SUBTHREAD_BIN names a binary to use instead of a release build.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { query, startPostgres } from "../../../scripts/postgres.js";
import { now } from "../lib/clock.mjs";
import { freePort, launch } from "../lib/launch.mjs";
import { usageOf } from "../lib/proc.mjs";
import { markdown } from "../lib/report.mjs";
import { newThread } from "../lib/rig.mjs";
import * as scenario from "../lib/scenario.mjs";
import { assertComplete, Tally } from "../lib/tally.mjs";
import { percentile } from "../lib/workloads.mjs";
import * as subthread from "../targets/subthread/target.mjs";

const PACE_MS = 20;
const RAMP_MS = 2_000;
const live = Number(parseArgs({ options: { live: { type: "string", default: "50" } } }).values.live);

const cwd = mkdtempSync(join(tmpdir(), "subthread-bench-"));
process.on("exit", () => rmSync(cwd, { recursive: true, force: true }));
process.on("SIGINT", () => process.exit(130));
const core = `0-${cpus().length - 1}`;
const [modelPort, ...ports] = [await freePort(), await freePort(), await freePort(), await freePort()];
const urls = ports.map((port) => `http://127.0.0.1:${port}`);

const postgres = await startPostgres({ fsync: "on", shared_preload_libraries: "pg_stat_statements" });
const ask = async (/** @type {string} */ sql) => (await query(postgres.url, sql))[0] ?? [];
await ask("CREATE EXTENSION pg_stat_statements");
const postmaster = Number.parseInt(
  readFileSync(join(...(await ask("SHOW data_directory")), "postmaster.pid"), "utf8"),
  10,
);

const modelOrigin = `http://127.0.0.1:${modelPort}`;
const model = await launch({
  command: [process.execPath, fileURLToPath(new URL("../model.mjs", import.meta.url))],
  env: { PORT: modelPort, MODEL_PACE_MS: PACE_MS },
  cwd,
  core,
  readyUrl: `${modelOrigin}/stats`,
});
const nodes = [];
for (const [index, port] of ports.entries()) {
  const rig = { port, modelUrl: `${modelOrigin}/v1`, dataDir: cwd, scenario, database: postgres.url };
  nodes.push(await launch({ ...subthread.server(rig), cwd, core, readyUrl: `${urls[index]}/health` }));
}

async function counters() {
  const [transactions, walBytes, notifying, notifications] = await ask(`
    SELECT pg_snapshot_xmax(pg_current_snapshot()), pg_current_wal_lsn() - '0/0', coalesce(sum(calls), 0), coalesce(sum(rows), 0)
    FROM pg_stat_statements WHERE query LIKE 'SELECT pg_notify%'`).then((row) => row.map(Number));
  return {
    commits: transactions - notifying,
    notifications,
    walKiB: walBytes / 1024,
    postgresCpuMs: usageOf(postmaster).cpuMs,
    nodesCpuMs: nodes.reduce((total, node) => total + usageOf(node.pid).cpuMs, 0),
  };
}

/** Each turn is sent to the next node, and watched `away` nodes further on. */
async function wave(count, away) {
  const before = await counters();
  const turn = async (_, index) => {
    await sleep((index * RAMP_MS) / count);
    const [sendUrl, baseUrl, thread] = [urls[index % 3], urls[(index + away) % 3], newThread()];
    const result = await subthread.runTurn({ baseUrl, sendUrl, thread, text: thread.id, tally: new Tally() });
    assertComplete(result);
    return result.latencies;
  };
  const latencies = (await Promise.all(Array.from({ length: count }, turn))).flat();
  const perTurn = Object.entries(await counters()).map(([name, value]) => [
    `${name}/turn`,
    (value - before[name]) / count,
  ]);
  return {
    watcher: away ? "another node" : "same node",
    turns: count,
    tokenP50Ms: percentile(latencies, 0.5),
    tokenP99Ms: percentile(latencies, 0.99),
    ...Object.fromEntries(perTurn),
    load: loadavg()[0],
  };
}

/** From a signal in the middle of a turn until its children ask the model again. */
async function takeover(index, signal) {
  const childCalls = async () => (await (await fetch(`${modelOrigin}/stats`)).json()).child;
  const until = async (wanted) => {
    while ((await childCalls()) < wanted) await sleep(5);
  };
  const before = await childCalls();
  const thread = `/v1/agents/parent/threads/${newThread().id}`;
  const post = (url, body) => fetch(url, { method: "POST", headers: { "content-type": "application/json" }, body });
  await post(`${urls[index]}${thread}/messages`, JSON.stringify({ text: signal }));
  await until(before + scenario.CHILDREN);
  const signalled = now();
  process.kill(nodes[index].pid, signal);
  await until(before + 2 * scenario.CHILDREN);
  const resumedMs = now() - signalled;
  await post(`${urls[2]}${thread}/stop`, "{}");
  return { signal, resumedMs };
}

await wave(9, 1);
const turns = [await wave(1, 0), await wave(1, 1), await wave(live, 0), await wave(live, 1)];
const failover = [await takeover(0, "SIGTERM"), await takeover(1, "SIGKILL")];
console.log(markdown({ results: { turns, failover }, failures: [] }));
await Promise.all([model, ...nodes].map(({ stop }) => stop()));
await postgres.close();
process.exit();
