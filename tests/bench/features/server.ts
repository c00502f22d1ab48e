// A running server, with its clients and what it costs.
import { setTimeout as sleep } from "node:timers/promises";
import { createClient, type RunClient, type SubthreadClient, type ThreadClient } from "subthread";
import { type Admin, createAdmin } from "subthread/admin";
import { countCpu, usageOf } from "../lib/proc.mjs";
import { percentile } from "../lib/workloads.mjs";
import type { Database } from "./database.ts";

type Process = { pid?: number; readyMs: number; stop(): Promise<void> };

/** What one round costs, by the heading of its column. */
export type Cost = { "Median ms": number; "CPU ms": number; "Postgres CPU ms"?: number };

/** Long enough for what follows an answer, such as giving up a lease. */
const AFTERMATH_MS = 20;

export class Server {
  readonly url: string;
  readonly database: Database;
  readonly client: SubthreadClient;
  readonly admin: Admin;
  readonly #process: Process;
  readonly #databasePids?: () => number[];

  constructor(url: string, process: Process, database: Database, databasePids?: () => number[]) {
    this.url = url;
    this.database = database;
    this.client = createClient({ url });
    this.admin = createAdmin({ url });
    this.#process = process;
    this.#databasePids = databasePids;
  }

  get readyMs(): number {
    return this.#process.readyMs;
  }

  get memory(): { rssMiB: number; peakRssMiB: number } {
    return usageOf(this.#process.pid);
  }

  /** A thread of the agent `lead`: by default, a new one. */
  thread(id?: string): ThreadClient {
    return this.client.agent("lead").thread(id);
  }

  /** The cost of one of `rounds` in turn. */
  time(rounds: number, work: (round: number) => Promise<unknown>): Promise<Cost> {
    return this.timeEach([...Array(rounds).keys()], work);
  }

  /** The same, with a round for each of things that were made ready beforehand. */
  async timeEach<T>(inputs: T[], work: (input: T) => Promise<unknown>): Promise<Cost> {
    await sleep(AFTERMATH_MS);
    const database = this.#databasePids && countCpu(this.#databasePids);
    const server = countCpu(() => [this.#process.pid ?? 0]);
    const times: number[] = [];
    for (const input of inputs) {
      const began = performance.now();
      await work(input);
      times.push(performance.now() - began);
    }
    await sleep(AFTERMATH_MS);
    return {
      "Median ms": percentile(times, 0.5) ?? Number.NaN,
      "CPU ms": server() / inputs.length,
      ...(database && { "Postgres CPU ms": database() / inputs.length }),
    };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#process.stop();
  }
}

/** Waits for a run, which must complete. */
export async function completed(started: RunClient | Promise<RunClient>): Promise<string> {
  const run = await (await started).wait();
  if (run.status !== "completed") throw new Error(`A run ended badly: ${JSON.stringify(run)}`);
  return run.text ?? "";
}

/** A call that fails is quicker, and must not be timed by mistake. */
export async function checkCalls(thread: ThreadClient): Promise<void> {
  const parts = (await thread.refresh()).messages.flatMap((message) => message.parts);
  const failed = parts.find((part) => "state" in part && part.state === "output-error");
  if (failed) throw new Error(`A call failed: ${JSON.stringify(failed).slice(-1000)}`);
}

/** Makes `count` things, a few at a time. */
export async function many<T>(count: number, make: (nth: number) => Promise<T>, atOnce = 32): Promise<T[]> {
  const [made, numbers] = [Array<T>(count), Array(count).keys()];
  const work = async () => {
    for (const nth of numbers) made[nth] = await make(nth);
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return made;
}

export async function until(holds: () => unknown): Promise<void> {
  while (!(await holds())) await sleep(2);
}
