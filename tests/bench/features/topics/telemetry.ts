// A delegating turn, with and without traces and metrics.
import { once } from "node:events";
import { freePort } from "../../lib/launch.mjs";
import { delegate, tokens } from "../outside.ts";
import type { Row, ServeOptions, Topic } from "../rig.ts";
import { completed, many } from "../server.ts";

/** Enough that spans are sent in full batches, on the clock. */
const TURNS = 400;

export const telemetry: Topic = async (rig) => {
  const { outside } = rig;
  const traces = `[traces]\nendpoint = "${outside.url}/traces"`;
  const settings: Record<string, ServeOptions> = {
    Off: {},
    Metrics: { args: ["--metrics", `127.0.0.1:${await freePort()}`] },
    Traces: { tables: traces },
    "Traces with content": { tables: `${traces}\ncontent = true` },
  };
  const rows: Row[] = [];
  for (const [name, options] of Object.entries(settings)) {
    await using server = await rig.serve(options);
    const answer = { say: tokens(100) };
    const turn = () => completed(server.thread().send(outside.message(delegate(outside.task(answer)), answer)));
    await many(TURNS / 10, turn);
    const traced = options.tables && once(outside, "traces");
    const cost = await server.time(1, () => Promise.all([many(TURNS, turn), traced]));
    rows.push({ Telemetry: name, "CPU ms a turn": cost["CPU ms"] / TURNS, "Peak MiB": server.memory.peakRssMiB });
  }
  return { Telemetry: rows };
};
