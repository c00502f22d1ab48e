// The workloads. Each resolves with rows of figures for one target.
import { setTimeout as sleep } from "node:timers/promises";
import { now } from "./clock.mjs";
import { newThread, withRig } from "./rig.mjs";

const KIB = 1024;
const MAX_TURNS = 100_000;
const LIVE_PACE_MS = 20;
const LIVE_RAMP_MS = 2_000;

const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;
const duration = (turn) => turn.endedAt - turn.startedAt;
const untilFirstChild = (turn) => turn.firstChildTokenAt - turn.startedAt;
export const percentile = (values, p) => Float64Array.from(values).sort()[Math.ceil(values.length * p) - 1];
const median = (values) => percentile(values, 0.5);

/** Each client runs turns on new threads until time is up; turns in flight then finish and count. */
async function closedLoop(rig, clients, seconds) {
  const deadline = now() + seconds * 1000;
  const turns = [];
  const client = async () => {
    while (now() < deadline && turns.length < MAX_TURNS) turns.push(await rig.turn());
  };
  await Promise.all(times(clients, client));
  return turns;
}

const warmUp = (rig, clients, { warmup }) => closedLoop(rig, clients, warmup);

const cpuShares = (run) => ({
  serverCpuPct: (100 * run.serverCpuMs) / run.elapsedMs,
  modelCpuPct: (100 * run.modelCpuMs) / run.elapsedMs,
  driverCpuPct: (100 * run.driverCpuMs) / run.elapsedMs,
  otherCpuPct: (100 * run.otherCpuMs) / run.elapsedMs,
});

function throughput(target, options) {
  return withRig(target, options, async (rig) => {
    await warmUp(rig, options.concurrency, options);
    const run = await rig.measure(() => closedLoop(rig, options.concurrency, options.seconds));
    const turns = run.turns.length;
    return {
      turns,
      turnsPerSec: (1000 * turns) / run.elapsedMs,
      cpuMsPerTurn: run.serverCpuMs / turns,
      peakRssMiB: run.peakRssMiB,
      wireKiBPerTurn: mean(run.turns.map((turn) => turn.bytes)) / KIB,
      storedKiBPerTurn: run.storedBytes / turns / KIB,
      writtenKiBPerTurn: run.writtenBytes / turns / KIB,
      ...cpuShares(run),
    };
  });
}

/** One wave of paced turns whose starts are spread evenly over the ramp. */
function liveWave(target, options, concurrent) {
  return withRig(target, { ...options, paceMs: LIVE_PACE_MS }, async (rig) => {
    const wave = (count, rampMs) =>
      Promise.all(times(count, (i) => sleep((i * rampMs) / count).then(() => rig.turn())));
    if (options.warmup) await wave(10, 0);
    const run = await rig.measure(() => wave(concurrent, LIVE_RAMP_MS));
    const latencies = run.turns.flatMap((turn) => turn.latencies);
    return {
      concurrent,
      tokenP50Ms: median(latencies),
      tokenP99Ms: percentile(latencies, 0.99),
      // An overloaded server makes its model calls late, which token latency alone does not show.
      firstChildTokenP50Ms: median(run.turns.map(untilFirstChild)),
      turnP50Ms: median(run.turns.map(duration)),
      cpuMsPerTurn: run.serverCpuMs / concurrent,
      peakRssMiB: run.peakRssMiB,
      ...cpuShares(run),
    };
  });
}

async function live(target, options) {
  const rows = [];
  for (const concurrent of options.live) rows.push(await liveWave(target, options, concurrent));
  return rows;
}

function single(target, options) {
  return withRig(target, options, async (rig) => {
    await warmUp(rig, 1, options);
    const run = await rig.measure(() => closedLoop(rig, 1, options.seconds / 2));
    return {
      turns: run.turns.length,
      turnP50Ms: median(run.turns.map(duration)),
      firstChildTokenP50Ms: median(run.turns.map(untilFirstChild)),
      cpuMsPerTurn: run.serverCpuMs / run.turns.length,
    };
  });
}

/** Reports at turn 10 and at the last turn. Latency is the median of the five turns ending there. */
function longThread(target, options) {
  return withRig(target, options, async (rig) => {
    await warmUp(rig, 1, options);
    const deadline = now() + options.threadLimit * 1000;
    const thread = newThread();
    const runs = [];
    while (runs.length < options.threadTurns && now() < deadline) {
      runs.push(await rig.measure(async () => [await rig.turn(thread)]));
    }
    return [...new Set([Math.min(10, runs.length), runs.length])].map((turn) => {
      const soFar = runs.slice(0, turn);
      return {
        turn,
        turnP50Ms: median(soFar.slice(-5).map((run) => duration(run.turns[0]))),
        storedKiB: soFar.reduce((total, run) => total + run.storedBytes, 0) / KIB,
        promptKiBPerTurn: soFar.at(-1).promptBytes / KIB,
      };
    });
  });
}

async function coldStart(target, options) {
  const starts = [];
  for (let i = 0; i < 3; i++) {
    const start = await withRig(target, options, async (rig) => {
      await sleep(1000);
      return { readyMs: rig.readyMs, idleRssMiB: rig.usage().rssMiB, firstTurnMs: duration(await rig.turn()) };
    });
    starts.push(start);
  }
  return Object.fromEntries(Object.keys(starts[0]).map((key) => [key, median(starts.map((start) => start[key]))]));
}

export const workloads = { throughput, live, single, "long-thread": longThread, "cold-start": coldStart };
