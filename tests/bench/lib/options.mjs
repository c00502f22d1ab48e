// The command line.
import { parseArgs } from "node:util";

const DEFAULTS = {
  target: ["subthread,floor,ai-sdk,mastra,langgraph"],
  workload: ["throughput,live,single,long-thread,cold-start"],
  seconds: "10",
  warmup: "5",
  concurrency: "32",
  live: "50,200",
  "thread-turns": "100",
  "thread-limit": "180",
  "turn-limit": "180",
  "server-core": "1",
  "driver-core": "0",
};
const QUICK = { target: ["subthread,floor"], workload: ["throughput"], seconds: "4", warmup: "2" };

export const USAGE = [
  "Usage: node run.mjs [--quick] [--json] [options]    (defaults shown; limits are in seconds)",
  ...Object.entries(DEFAULTS).map(([name, value]) => `  --${name} ${value}`),
].join("\n");

export function parseOptions() {
  const flag = { type: "boolean" };
  const valued = Object.entries(DEFAULTS).map(([name, value]) => [
    name,
    { type: "string", multiple: Array.isArray(value) },
  ]);
  const { values: given } = parseArgs({
    options: { ...Object.fromEntries(valued), quick: flag, json: flag, help: flag },
  });
  const values = { ...DEFAULTS, ...(given.quick && QUICK), ...given };

  const list = (name) => [values[name]].flat().flatMap((value) => value.split(","));
  const number = (name, min, value = values[name]) => {
    if (Number.isFinite(Number(value)) && Number(value) >= min) return Number(value);
    throw new Error(`--${name} must be a number, at least ${min}`);
  };
  return {
    help: values.help,
    json: values.json,
    targets: list("target"),
    workloads: list("workload"),
    seconds: number("seconds", 0.1),
    warmup: number("warmup", 0),
    concurrency: number("concurrency", 1),
    live: list("live").map((value) => number("live", 1, value)),
    threadTurns: number("thread-turns", 1),
    threadLimit: number("thread-limit", 1),
    turnLimit: number("turn-limit", 1),
    serverCore: number("server-core", 0),
    driverCore: number("driver-core", 0),
  };
}
