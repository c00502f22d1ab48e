// One fresh model, server and data directory, with checked turns and measurement on top.
import { randomUUID } from "node:crypto";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { now } from "./clock.mjs";
import { freePort, launch } from "./launch.mjs";
import { coreBusyMs, usageOf } from "./proc.mjs";
import * as scenario from "./scenario.mjs";
import { postSse } from "./sse.mjs";
import { storedBytes } from "./storage.mjs";
import { assertComplete, Tally } from "./tally.mjs";

const MODEL = fileURLToPath(new URL("../model.mjs", import.meta.url));

const scratch = mkdtempSync(join(tmpdir(), "subagent-bench-"));
const remove = (dir) => rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
process.on("exit", () => remove(scratch));

export const newThread = () => ({ id: randomUUID(), turns: 0, state: {} });

function withDeadline(promise, seconds) {
  let timer;
  const deadline = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`a turn took longer than ${seconds} s`)), seconds * 1000);
  });
  return Promise.race([promise, deadline]).finally(() => clearTimeout(timer));
}

function assertModelCalls(before, after, turns) {
  const wanted = { delegate: turns, child: turns * scenario.CHILDREN, answer: turns, rejected: 0 };
  for (const [kind, count] of Object.entries(wanted)) {
    const seen = after[kind] - before[kind];
    if (seen !== count) throw new Error(`${turns} turns made ${seen} "${kind}" model calls, wanted ${count}`);
  }
}

function createRig({ target, options, model, modelOrigin, server, baseUrl, dataDir }) {
  async function turn(thread = newThread()) {
    const text = `Question ${++thread.turns} in thread ${thread.id}`;
    const running = target.runTurn({ baseUrl, thread, text, tally: new Tally(), postSse });
    const result = await withDeadline(running, options.turnLimit);
    assertComplete(result);
    return result;
  }

  async function snapshot() {
    const { user, system } = process.cpuUsage();
    return {
      at: now(),
      driverCpuMs: (user + system) / 1000,
      coreBusyMs: coreBusyMs(options.serverCore),
      server: usageOf(server.pid),
      model: usageOf(model.pid),
      calls: await (await fetch(`${modelOrigin}/stats`)).json(),
      stored: await (target.storedBytes ?? storedBytes)(dataDir),
    };
  }

  /** Runs `work`, which resolves with finished turns, and reports what they cost. */
  async function measure(work) {
    const before = await snapshot();
    const startedAt = now();
    const turns = await work();
    const elapsedMs = now() - startedAt;
    const after = await snapshot();
    assertModelCalls(before.calls, after.calls, turns.length);
    const change = (pick) => pick(after) - pick(before);
    return {
      turns,
      elapsedMs,
      serverCpuMs: change((s) => s.server.cpuMs),
      modelCpuMs: change((s) => s.model.cpuMs),
      driverCpuMs: change((s) => s.driverCpuMs),
      otherCpuMs: Math.max(
        0,
        change((s) => s.coreBusyMs - s.server.cpuMs),
      ),
      writtenBytes: change((s) => s.server.writtenBytes),
      storedBytes: change((s) => s.stored),
      promptBytes: change((s) => s.calls.requestBytes),
      peakRssMiB: after.server.peakRssMiB,
    };
  }

  return { turn, measure, readyMs: server.readyMs, usage: () => usageOf(server.pid) };
}

export async function withRig(target, { paceMs = 0, ...options }, use) {
  const cwd = mkdtempSync(join(scratch, "run-"));
  const dataDir = join(cwd, "data");
  mkdirSync(dataDir);
  let model, server;
  try {
    const modelPort = await freePort();
    const modelOrigin = `http://127.0.0.1:${modelPort}`;
    model = await launch({
      command: [process.execPath, MODEL],
      env: { PORT: modelPort, MODEL_PACE_MS: paceMs, CHILD_TOKENS: scenario.CHILD_TOKENS },
      cwd,
      core: options.driverCore,
      readyUrl: `${modelOrigin}/stats`,
    });

    const port = await freePort();
    const baseUrl = `http://127.0.0.1:${port}`;
    const recipe = await target.server({ port, modelUrl: `${modelOrigin}/v1`, dataDir, scenario });
    const readyUrl = baseUrl + (recipe.readyPath ?? "/health");
    server = await launch({ command: recipe.command, env: recipe.env, cwd, core: options.serverCore, readyUrl });

    return await use(createRig({ target, options, model, modelOrigin, server, baseUrl, dataDir }));
  } catch (error) {
    if (server?.log()) error.message += `\n--- server output ---\n${server.log()}`;
    throw error;
  } finally {
    await server?.stop();
    await model?.stop();
    remove(cwd);
  }
}
