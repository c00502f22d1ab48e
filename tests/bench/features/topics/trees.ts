// A scope full of trees that wait for an approval.
import { request } from "node:http";
import { percentile } from "../../lib/workloads.mjs";
import type { Database } from "../database.ts";
import { call } from "../outside.ts";
import type { Rig, Row, Topic } from "../rig.ts";
import { completed, many, type Server, until } from "../server.ts";
import { timeCommand } from "./commands.ts";

const FEW = 100;
const STARTS = 5;
const ROUNDS = 9;

/** `fetch` would cost this process more than a tree costs the server. */
function send(server: Server, threadId: string, text: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const url = `${server.url}/v1/agents/lead/threads/${threadId}/messages`;
    request(url, { method: "POST" }, (reply) =>
      reply.resume().statusCode === 202 ? resolve() : reject(reply.statusCode),
    )
      .on("error", reject)
      .end(JSON.stringify({ text }));
  });
}

function waitingTrees(rig: Rig, count: number): Promise<Database> {
  return rig.filled(`trees-${count}`, async (server) => {
    await many(count, (nth) => send(server, `waiting-${nth}`, rig.outside.message(call("refund", {}))), 64);
    await until(async () => (await server.admin.threads.list({ status: "running", limit: 1 })).items.length === 0);
  });
}

async function start(rig: Rig, database: Database): Promise<Row> {
  const starts = await many(
    STARTS,
    async () => {
      await using server = await rig.serve({ database });
      return { ms: server.readyMs, mib: server.memory.rssMiB };
    },
    1,
  );
  const median = (key: "ms" | "mib") =>
    percentile(
      starts.map((it) => it[key]),
      0.5,
    );
  return {
    "Start ms": median("ms"),
    "Memory MiB": median("mib"),
    "Stored MiB": (await database.storedBytes()) / 2 ** 20,
  };
}

async function use(rig: Rig, database: Database): Promise<Record<string, number>> {
  await using server = await rig.serve({ database });
  const { admin, client } = server;
  const work: Record<string, (round: number) => Promise<unknown>> = {
    "A user's list": () => client.agent("lead").threads.list(),
    "A user's list, by a category that has none": () => client.agent("lead").threads.list({ category: "none" }),
    "A user's list, by a creator who has none": () => client.agent("lead").threads.list({ createdBy: "nobody" }),
    "Admin: threads": () => admin.threads.list(),
    "Admin: waiting threads": () => admin.threads.list({ status: "waiting" }),
    "Admin: running threads, of which there are none": () => admin.threads.list({ status: "running" }),
    "Admin: threads of an agent that has none": () => admin.threads.list({ agent: "worker" }),
    "Admin: a search that finds nothing": () => admin.threads.list({ search: "nothing" }),
    "Admin: waiting runs": () => admin.runs({ status: "waiting" }),
    "Admin: runs of a category that has none": () => admin.runs({ category: "none" }),
    "Admin: waiting actions": () => admin.actions(),
    "Admin: all usage": () => admin.usage(),
    "A turn on a new thread": () => completed(server.thread().send("Hello")),
    "Approve, until the run ends": async (round) => {
      const thread = server.thread(`waiting-${round}`);
      const { pendingActions, runs } = await thread.refresh();
      await thread.approve(pendingActions[0] ?? "none");
      await completed(thread.run(runs[0]?.runId ?? "none"));
    },
    "Delete a tree": (round) => server.thread(`waiting-${round}`).delete(),
  };
  const times: Record<string, number> = {};
  for (const [name, each] of Object.entries(work)) times[name] = (await server.time(ROUNDS, each))["Median ms"];
  times["`subthread audit list`"] = await timeCommand(rig, ["audit", "list", "--database", database.url]);
  return times;
}

export const trees: Topic = async (rig) => {
  const count = rig.setting.trees;
  const [empty, few, all] = [
    await rig.setting.databases.create(),
    await waitingTrees(rig, FEW),
    await waitingTrees(rig, count),
  ];
  const starts = [
    { Trees: "0", ...(await start(rig, empty)) },
    { Trees: count.toLocaleString("en"), ...(await start(rig, all)) },
  ];
  const [small, large] = [await use(rig, few), await use(rig, all)];
  return {
    "Trees that wait for approval": starts,
    "Among those trees, in median ms": Object.keys(small).map((name) => ({
      "": name,
      [`${FEW} trees`]: small[name],
      [`${count.toLocaleString("en")} trees`]: large[name],
    })),
  };
};
