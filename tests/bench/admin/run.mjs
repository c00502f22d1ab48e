// Times the admin API with 10,000 and then 100,000 threads in one scope.
// Usage: SUBTHREAD_BIN=target/release/subthread node tests/bench/admin/run.mjs [THREADS...]
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { copyTree } from "./copy.mjs";
import { serveModel } from "./model.mjs";

const REPEATS = 21;
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10_000, 100_000];
const folder = mkdtempSync(join(tmpdir(), "subthread-admin-"));
const [config, database] = [join(folder, "subthread.toml"), join(folder, "bench.db")];
const model = await serveModel();
writeFileSync(
  config,
  `admin = {}
models.default = { provider = "openai-compatible", model = "fake", base_url = "${model.url}" }
agents.lead = { instructions = "Delegate.", tools = ["subagent"] }
agents.worker = { instructions = "Work." }
[tools.subagent]
kind = "subagent"
id = "bench.v1"
agents.worker = { agent = "worker", description = "Works.", category = "work" }
`,
);

const args = ["serve", "--config", config, "--listen", "127.0.0.1:0", "--database", `sqlite://${database}`];
const server = spawn(process.env.SUBTHREAD_BIN ?? "target/release/subthread", args, { stdio: ["ignore", "pipe", 2] });
try {
  const [line] = await once(createInterface(server.stdout), "line");
  const url = /http:\S+/.exec(line)[0];
  const call = async (path, init) => {
    const response = await fetch(`${url}/v1/${path}`, init);
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };
  const turn = async (thread, children) => {
    const path = `agents/lead/threads/${thread}`;
    const { runId } = await call(`${path}/messages`, { method: "POST", body: JSON.stringify({ text: `${children}` }) });
    return call(`${path}/runs/${runId}?wait=true`);
  };
  await turn("template", 3);
  await turn("wide", 100);

  const weekAgo = Date.now() - 7 * 86_400_000;
  // Each with the number of items that it must give.
  const reads = {
    "first page": ["admin/threads?includeHidden=true", 50],
    roots: ["admin/threads?rootsOnly=true", 50],
    "a page from a week ago": [`admin/threads?includeHidden=true&cursor=${weekAgo}.~`, 50],
    "by agent": ["admin/threads?includeHidden=true&agent=worker", 50],
    "by category": ["admin/threads?includeHidden=true&category=work", 50],
    "by parent": ["admin/threads?includeHidden=true&parentThreadId=wide", 50],
    "by status": ["admin/threads?status=waiting", 0],
    "by an agent that has none": ["admin/threads?includeHidden=true&agent=nobody", 0],
    "by a category that has none": ["admin/threads?includeHidden=true&category=none", 0],
    "a search that finds nothing": ["admin/threads?includeHidden=true&search=nothing", 0],
    "a search of roots that finds nothing": ["admin/threads?rootsOnly=true&search=nothing", 0],
    runs: ["admin/runs", 50],
    "runs by parent": ["admin/runs?parentThreadId=wide", 50],
    "runs by thread": ["admin/runs?threadId=wide", 1],
    "failed runs": ["admin/runs?status=failed", 0],
    "running runs": ["admin/runs?status=running", 0],
    "runs of an agent that has none": ["admin/runs?agent=nobody", 0],
    "waiting actions": ["admin/actions", 0],
    "a tree of 100 children": ["admin/threads/wide/tree", 101],
    "a transcript": ["admin/threads/template/messages", 3],
    "all usage": ["admin/usage", 2],
    "a user's list": ["agents/lead/threads", 50],
    "a user's list by parent": ["agents/worker/threads?parentThreadId=wide", 0],
  };
  const results = {};
  const time = async (name, size, work) => {
    const times = [];
    for (let round = 0; round < REPEATS; round++) {
      const start = performance.now();
      await work(round);
      times.push(performance.now() - start);
    }
    results[name] = { ...results[name], [size]: Number(times.sort((a, b) => a - b)[REPEATS >> 1].toFixed(1)) };
  };
  for (const size of sizes) {
    copyTree(database, "template", size);
    for (const [name, [path, count]] of Object.entries(reads)) {
      await time(name, size, async () => {
        const { items, threads, groups } = await call(path);
        if ((items ?? threads ?? groups).length !== count) throw new Error(`${name}: expected ${count} items`);
      });
    }
    await time("a turn with one child", size, (round) => turn(`turn-${size}-${round >> 1}`, 1));
  }
  console.log(`Median milliseconds over HTTP, of ${REPEATS}, by the number of threads stored:`);
  console.table(results);
} finally {
  server.kill();
  await once(server, "exit");
  model.close();
  rmSync(folder, { recursive: true });
}
