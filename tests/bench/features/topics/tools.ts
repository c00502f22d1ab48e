// A turn that uses each kind of tool.
import { once } from "node:events";
import { createRequire } from "node:module";
import type { ThreadClient } from "subthread";
import { call, delegate, type Step, tokens } from "../outside.ts";
import type { Row, Topic } from "../rig.ts";
import { checkCalls, completed } from "../server.ts";

const MCP_SERVER = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");
const MCP = `
[tools.mcp]
kind = "mcp"
command = ${JSON.stringify(process.execPath)}
args = [${JSON.stringify(MCP_SERVER)}]
allow = ["echo"]`;

type Turn = (thread: ThreadClient) => Promise<unknown>;

export const tools: Topic = async (rig) => {
  const { outside } = rig;
  await using server = await rig.serve({ tools: ["mcp"], tables: MCP });
  const taking =
    (step: Step): Turn =>
    (thread) =>
      completed(thread.send(outside.message(step)));
  const children = (count: number) =>
    taking({ calls: Array(count).fill(["subagent", { agent: "worker", task: "Work." }]) });
  const workflow = (count: number) =>
    taking(call("workflow", { code: `await Promise.all(Array.from({ length: ${count} }, () => worker("Work.")))` }));

  /** The child answers once its parent is idle, and this lasts until the run that it wakes has ended. */
  const background =
    (length: number, deliver?: string): Turn =>
    async (thread) => {
      const idle = Promise.withResolvers<void>();
      const task = outside.task({ say: tokens(length), after: idle.promise });
      const message = outside.message(delegate(task, { runInBackground: true, deliver }));
      await completed(thread.send(message));
      idle.resolve();
      await Promise.all([once(outside, message), deliver && once(outside, "webhook")]);
      const { runs } = await thread.refresh();
      await completed(thread.run(runs[1]?.runId ?? "none"));
    };

  const large = "x".repeat(100_000);
  const turns: [string, string, number, Turn][] = [
    ["None", "", 31, taking({ say: "Hello." })],
    ["HTTP", "A line", 31, taking(call("echo", { text: "Hello" }))],
    ["HTTP", "100 KB each way", 5, taking(call("echo", { text: large }))],
    ["HTTP", "100 calls", 5, taking({ calls: Array(100).fill(["echo", {}]) })],
    ["MCP", "A line", 31, taking(call("mcp_echo", { message: "Hello" }))],
    ["MCP", "100 KB each way", 5, taking(call("mcp_echo", { message: large }))],
    ["Subagent", "1 child", 31, children(1)],
    ["Subagent", "100 children", 5, children(100)],
    ["Workflow", "1 child", 31, workflow(1)],
    ["Workflow", "100 children", 5, workflow(100)],
    ["Background child and wake-up", "A line", 15, background(1)],
    ["Background child and wake-up", "10,000 tokens", 5, background(10_000)],
    ["The same, and a delivery", "A line", 15, background(1, "ops")],
    ["The same, and a delivery", "10,000 tokens", 5, background(10_000, "ops")],
  ];
  const rows: Row[] = [];
  for (const [Tool, Size, rounds, turn] of turns) {
    const trial = server.thread();
    await turn(trial);
    await checkCalls(trial);
    rows.push({ Tool, Size, ...(await server.time(rounds, () => turn(server.thread()))) });
  }
  return { "A turn with a tool": rows };
};
