// KILLS=500 kills more often. It runs on whatever database the harness gives it.
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { say, script } from "../harness/script.js";
import { serverForSuite } from "../harness/server.js";
import { answers, connect } from "../harness/session.js";
import { type Tally, workThrough } from "./crew.js";

const KILLS = Number(process.env.KILLS ?? 6);
const KILLS_PER_ROUND = 10;

const server = serverForSuite();

test("no promise is broken by SIGKILL at random moments", { timeout: 60_000 + KILLS * 10_000 }, async () => {
  // A step that never ends shows when each new process has resumed its work.
  const { thread, gate } = connect(server);
  await thread.send(script([say("Resumed"), gate().pause]));
  const resumed = () =>
    vi.waitFor(async () => expect(answers(await thread.refresh())).toEqual(["Resumed"]), {
      timeout: 20_000,
      interval: 5,
    });

  const total: Tally = { messages: 0, runs: 0, results: 0, unknown: 0 };
  const resumeTimes: number[] = [];
  for (let done = 0; done < KILLS; done += KILLS_PER_ROUND) {
    const tally = await workThrough(server.url, async () => {
      for (let kill = done; kill < Math.min(KILLS, done + KILLS_PER_ROUND); kill++) {
        // Squared, so that many kills land while the last one is still being recovered from.
        await sleep(Math.random() ** 2 * 800 + (kill === done ? 100 : 0));
        await server.stop("SIGKILL");
        const restarted = performance.now();
        await server.start();
        if (kill % 2) continue;
        await resumed();
        resumeTimes.push(Math.round(performance.now() - restarted));
      }
    });
    for (const name of Object.keys(total) as (keyof Tally)[]) total[name] += tally[name];
  }
  await thread.stop();

  expect(total.results).toBe(total.messages * 3);
  resumeTimes.sort((a, b) => a - b);
  const [medianResumeMs, slowestResumeMs] = [resumeTimes[resumeTimes.length >> 1], resumeTimes.at(-1)];
  if (process.env.KILLS) console.log({ kills: KILLS, ...total, medianResumeMs, slowestResumeMs });
});

test("SIGTERM lets every running tool finish, and the rest resumes", async () => {
  const { unknown } = await workThrough(server.url, async () => {
    for (let stop = 0; stop < 4; stop++) {
      await sleep(50 + Math.random() * 200);
      await server.stop("SIGTERM");
      await server.start();
    }
  });
  expect(unknown).toBe(0);
});
