// Three processes on one Postgres, under load and with default settings. ROUNDS=10 repeats the faults.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hasPostgres, query, startPostgres } from "../../scripts/postgres.js";
import { workThrough } from "../crash/crew.js";
import { say, script } from "../harness/script.js";
import { Server } from "../harness/server.js";
import { answers, connect } from "../harness/session.js";
import { balance } from "./balancer.js";

const ROUNDS = Number(process.env.ROUNDS ?? 1);
const SLOW = { timeout: 120_000 * ROUNDS };

describe.skipIf(!hasPostgres("three nodes", { own: true }))("three nodes", () => {
  const nodes = [new Server(), new Server(), new Server()] as const;
  let postgres: Awaited<ReturnType<typeof startPostgres>>;
  const count = async (rows: string) => Number(await query(postgres.url, `SELECT count(*) FROM subthread.${rows}`));
  const untilCount = (rows: string, wanted: number) =>
    expect.poll(() => count(rows), { interval: 100, timeout: 30_000, message: rows }).toBe(wanted);
  const work = () => sleep(500 + Math.random() * 500);

  beforeAll(async () => {
    postgres = await startPostgres();
    for (const node of nodes) node.databaseUrl = postgres.url;
    await Promise.all(nodes.map((node) => node.start()));
  });
  afterAll(async () => {
    await Promise.all(nodes.map((node) => node.stop()));
    await postgres.close();
  });

  /** Has a node hold a step that never ends, and returns a wait for another node to have begun it again. */
  async function hold(node: Server, witness: Server): Promise<() => Promise<void>> {
    const { thread, gate, token } = connect(node);
    await thread.send(script([say("Held"), gate().pause]));
    const seen = connect(witness, { token, threadId: thread.threadId }).thread;
    const draft = async () => {
      const state = await seen.refresh();
      return answers(state)[0] === "Held" ? state.messages.at(-1)?.id : undefined;
    };
    await expect.poll(draft).toBeDefined();
    const first = await thread.refresh().then(({ messages }) => messages.at(-1)?.id);
    return async () => {
      await expect.poll(async () => ![first, undefined].includes(await draft()), { timeout: 30_000 }).toBe(true);
      await seen.stop();
    };
  }

  test("nothing acknowledged is lost and no result arrives twice", SLOW, async () => {
    const url = await balance(nodes.map((node) => node.url));
    for (let round = 0; round < ROUNDS; round++) {
      const [killed, paused, witness] = [0, 1, 2].map((it) => nodes[(it + round) % 3]) as [Server, Server, Server];
      const tally = await workThrough(url, async () => {
        const resumed = await Promise.all([hold(killed, witness), hold(paused, witness)]);
        await work();
        paused.signal("SIGSTOP");
        await killed.stop("SIGKILL");
        await killed.start();
        await Promise.all(resumed.map((wait) => wait()));
        paused.signal("SIGCONT");
        await untilCount("cluster_nodes", 3);
        await work();
        await postgres.stop("immediate");
        await postgres.start();
        await work();
      });
      expect(tally.results).toBe(tally.messages * 3);
      if (process.env.ROUNDS) console.log(tally);
    }
    await untilCount("cluster_leases", 0);
  });

  test("a rolling deploy and a Postgres restart longer than the lease cut off no tool", SLOW, async () => {
    const { unknown, messages } = await workThrough(await balance(nodes.map((node) => node.url)), async () => {
      for (const node of nodes) {
        await work();
        await node.stop("SIGTERM");
        await node.start();
      }
      await work();
      await postgres.stop("fast");
      await sleep(6000);
      await postgres.start();
      await work();
    });
    expect([unknown, messages > 0]).toEqual([0, true]);
    await untilCount("cluster_nodes", 3);
  });
});
