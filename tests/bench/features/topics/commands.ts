// The command line, from its start to its exit. `run` is the Rust client in process, on a database in memory.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { percentile } from "../../lib/workloads.mjs";
import { call, type Step, tokens } from "../outside.ts";
import type { Rig, Topic } from "../rig.ts";
import { many } from "../server.ts";

const ROUNDS = 5;

/** The median milliseconds of a command that must succeed. */
export async function timeCommand(rig: Rig, args: string[] | (() => string[]), cwd = rig.project()): Promise<number> {
  const time = async () => {
    const began = performance.now();
    const options = { cwd, env: {}, maxBuffer: 2 ** 30 };
    await promisify(execFile)(rig.setting.binary, Array.isArray(args) ? args : args(), options);
    return performance.now() - began;
  };
  return percentile(await many(ROUNDS, time, 1), 0.5) ?? Number.NaN;
}

const agentWithTool = (nth: number) => `
[agents.agent${nth}]
tools = ["tool${nth}"]

[tools.tool${nth}]
kind = "http"
url = "http://127.0.0.1/tool"
description = "Does a thing."
input = { type = "object", properties = { text = { type = "string" } } }`;

export const commands: Topic = async (rig) => {
  const run = (...steps: Step[]) => timeCommand(rig, () => ["run", rig.outside.message(...steps)]);
  const large = rig.project({ tables: Array.from({ length: 500 }, (_, nth) => agentWithTool(nth)).join("\n") });
  const rows: [string, string, number][] = [
    ["`check`", "2 agents", await timeCommand(rig, ["check"])],
    ["`check`", "500 agents and tools", await timeCommand(rig, ["check"], large)],
    ["`run`", "A line", await run()],
    ["`run`", "20,000 tokens", await run({ say: tokens(20_000) })],
    ["`run`", "40 steps", await run(...Array(40).fill(call("echo", {})))],
    ["`run`", "100 children", await run({ calls: Array(100).fill(["subagent", { agent: "worker", task: "Work." }]) })],
  ];
  return { "The command line": rows.map(([Command, Size, ms]) => ({ Command, Size, "Median ms": ms })) };
};
