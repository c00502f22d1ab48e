// What one child of a fan-out costs the server in CPU: `node fan-out.mjs BINARY [SIZE...]`. It needs Linux.
//
// The model answers at once, so a child's cost includes its one model request.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { usageOf } from "./lib/proc.mjs";

/** Enough that the kernel's 10 ms ticks do not show. */
const CHILDREN_PER_ROW = 2000;

const [binary, ...sizes] = process.argv.slice(2);
if (!binary || sizes.some((size) => !/^[1-9]\d*$/.test(size))) {
  console.error("Usage: node fan-out.mjs BINARY [SIZE...], where BINARY is a build of `subthread`.");
  process.exit(2);
}

/** @param {string} name @param {object} input @param {number} index */
const toolCall = (name, input, index) => ({ index, function: { name, arguments: JSON.stringify(input) } });

/** The calls with which a parent starts that many children. @type {Record<string, (size: number) => object[]>} */
const ways = {
  subagent: (size) =>
    Array.from({ length: size }, (_, nth) => toolCall("subagent", { agent: "child", task: `Task ${nth}` }, nth)),
  workflow: (size) => {
    const all = `Array.from({ length: ${size} }, (_, nth) => child("Task " + nth))`;
    return [toolCall("workflow", { code: `return (await Promise.all(${all})).length` }, 0)];
  },
};

let childRequests = 0;
const model = createServer(async (request, response) => {
  const { role, content } = (await json(request)).messages.at(-1);
  const [way, size] = role === "user" ? content.split(" ") : [];
  if (way === "Task") childRequests++;
  const delta = way in ways ? { tool_calls: ways[way](Number(size)) } : { content: "Done." };
  const event = JSON.stringify({ choices: [{ index: 0, delta, finish_reason: "stop" }] });
  response.writeHead(200, { "content-type": "text/event-stream" }).end(`data: ${event}\n\ndata: [DONE]\n\n`);
  if (role === "tool") model.emit("joined");
}).listen(0, "127.0.0.1");
await once(model, "listening");

const config = `
limits = { descendants = 1000000, tool_calls = 1000000 }
models.default = { provider = "openai-compatible", model = "fake", base_url = "http://127.0.0.1:${model.address().port}" }
agents.parent = { tools = ["subagent", "workflow"] }
agents.child = { description = "Does a task." }
tools.subagent = { kind = "subagent", agents.child = {} }
tools.workflow = { kind = "workflow", agents.child = {} }
`;

/** Milliseconds of a fresh server's CPU for each child that `round` runs. @param {(url: string) => Promise<void>} round */
async function measure(round) {
  const folder = mkdtempSync(join(tmpdir(), "fan-out-"));
  writeFileSync(join(folder, "subthread.toml"), config);
  const paths = ["--config", join(folder, "subthread.toml"), "--database", `sqlite://${join(folder, "agents.db")}`];
  const server = spawn(binary, ["serve", ...paths, "--listen", "127.0.0.1:0"], { env: {} });
  const exit = once(server, "exit");
  try {
    const url = await address(server);
    await round(url);
    const [before, first] = [usageOf(server.pid).cpuMs, childRequests];
    while (childRequests - first < CHILDREN_PER_ROW) await round(url);
    return (usageOf(server.pid).cpuMs - before) / (childRequests - first);
  } finally {
    server.kill();
    await exit;
    rmSync(folder, { recursive: true });
  }
}

/** @param {import("node:child_process").ChildProcessWithoutNullStreams} server @returns {Promise<string>} */
function address(server) {
  return new Promise((resolve, reject) => {
    let output = "";
    const read = (text) => {
      output += text;
      const url = /Listening on (\S+)\n/.exec(output)?.[1];
      if (url) resolve(url);
    };
    for (const stream of [server.stdout, server.stderr]) stream.on("data", read);
    server.on("close", () => reject(new Error(`The server ended:\n${output}`)));
  });
}

/** Sends to a new thread, and gives the URL of its run. @param {string} url @param {string} agent @param {string} text */
async function send(url, agent, text) {
  const thread = `${url}/v1/agents/${agent}/threads/${crypto.randomUUID()}`;
  const reply = await fetch(`${thread}/messages`, { method: "POST", body: JSON.stringify({ text }) });
  if (!reply.ok) throw new Error(await reply.text());
  return `${thread}/runs/${(await reply.json()).runId}`;
}

/** @param {string} url @param {string} way @param {number} size */
async function fanOut(url, way, size) {
  const [first, joined] = [childRequests, once(model, "joined")];
  const run = await send(url, "parent", `${way} ${size}`);
  await joined;
  while ((await (await fetch(run)).json()).status === "running") await sleep(10);
  if (childRequests - first !== size) throw new Error(`${childRequests - first} of ${size} children ran.`);
}

/** @param {string} label @param {number} ms */
const print = (label, ms) => console.log(`${label.padEnd(16)} ${ms.toFixed(3)} ms of CPU each`);

for (const way of Object.keys(ways)) {
  for (const size of sizes.length ? sizes.map(Number) : [100, 1000]) {
    print(`${way} ${size}`, await measure((url) => fanOut(url, way, size)));
  }
}
model.close().closeAllConnections();
