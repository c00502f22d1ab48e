// Resource use of a process and its descendants, from /proc.
import { execFileSync } from "node:child_process";
import { globSync, readdirSync, readFileSync } from "node:fs";

const MS_PER_TICK = 1000 / Number(execFileSync("getconf", ["CLK_TCK"]));

function read(pid, file) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "utf8");
  } catch {
    return ""; // The process has just exited.
  }
}

/** The fields of /proc/pid/stat from the third on: [1] is the parent, [11..14] are CPU ticks. */
function stat(pid) {
  const text = read(pid, "stat");
  return text
    .slice(text.lastIndexOf(")") + 2)
    .split(" ")
    .map(Number);
}

/** A process and its descendants. @param {number} root @returns {number[]} */
export function family(root) {
  const pids = readdirSync("/proc").map(Number).filter(Boolean);
  const parents = new Map(pids.map((pid) => [pid, stat(pid)[1]]));
  const found = [root];
  for (const member of found) found.push(...pids.filter((pid) => parents.get(pid) === member));
  return found;
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const field = (pid, file, name) => Number(read(pid, file).match(new RegExp(`^${name}:\\s*(\\d+)`, "m"))?.[1] ?? 0);

export function usageOf(root) {
  const pids = family(root);
  const total = (measure) => sum(pids.map(measure));
  return {
    cpuMs: total((pid) => sum(stat(pid).slice(11, 15))) * MS_PER_TICK,
    rssMiB: total((pid) => field(pid, "status", "VmRSS")) / 1024,
    peakRssMiB: total((pid) => field(pid, "status", "VmHWM")) / 1024,
    writtenBytes: total((pid) => field(pid, "io", "write_bytes")),
  };
}

/**
 * Starts to count the CPU time of some processes' threads, which is exact where ticks are coarse. It misses threads that end.
 * @param {() => number[]} pids
 * @returns {() => number} The milliseconds so far.
 */
export function countCpu(pids) {
  const threadsOf = (pid) => globSync(`/proc/${pid}/task/*`).map((path) => path.slice("/proc/".length));
  const nanosOf = (thread) => [thread, Number.parseInt(read(thread, "schedstat"), 10) || 0];
  const sample = () => pids().flatMap(threadsOf).map(nanosOf);
  const before = new Map(sample());
  return () => sum(sample().map(([thread, nanos]) => Math.max(0, nanos - (before.get(thread) ?? 0)))) / 1e6;
}

/** Time that `core` has spent on anything, this benchmark or not. */
export function coreBusyMs(core) {
  const line = readFileSync("/proc/stat", "utf8").match(new RegExp(`^cpu${core} (.*)`, "m"))[1];
  const [user, nice, system, , , irq, softirq, steal] = line.split(" ").map(Number);
  return (user + nice + system + irq + softirq + steal) * MS_PER_TICK;
}
