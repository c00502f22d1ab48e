// Starts a process pinned to a core, waits until it answers HTTP, and stops it again.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { get } from "node:http";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "./clock.mjs";

const READY_LIMIT_MS = 60_000;
const STOP_LIMIT_MS = 3_000;

const groups = new Set();
process.on("exit", () => {
  for (const pid of groups) signalGroup(pid, "SIGKILL");
});

function signalGroup(pid, signal) {
  try {
    process.kill(-pid, signal);
  } catch {
    // Already gone.
  }
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function answers(url) {
  return new Promise((resolve) => {
    const req = get(url, { agent: false, timeout: 5_000 }, (res) => resolve(res.resume().statusCode === 200));
    req.on("timeout", () => req.destroy()).on("error", () => resolve(false));
  });
}

export async function launch({ command, env, cwd, core, readyUrl }) {
  const startedAt = now();
  // Only PATH is inherited, so no API key, proxy or tracing setting reaches the process.
  const child = spawn("taskset", ["-c", String(core), ...command], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, DO_NOT_TRACK: "1", ...env },
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  groups.add(child.pid);
  const exited = once(child, "exit");
  let log = "";
  for (const output of [child.stdout, child.stderr]) output.on("data", (data) => (log = (log + data).slice(-4000)));

  async function stop() {
    signalGroup(child.pid, "SIGTERM");
    await Promise.race([exited, sleep(STOP_LIMIT_MS, null, { ref: false })]);
    signalGroup(child.pid, "SIGKILL");
    groups.delete(child.pid);
  }

  while (!(await answers(readyUrl))) {
    if (child.exitCode !== null || child.signalCode || now() - startedAt > READY_LIMIT_MS) {
      await stop();
      throw new Error(`${command.join(" ")} did not become ready\n${log}`);
    }
    await sleep(2);
  }
  return { pid: child.pid, readyMs: now() - startedAt, log: () => log, stop };
}
