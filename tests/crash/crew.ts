// Keeps a server busy with the jobs of `fixture/src/crew.rs`, and then checks what came of each.
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  createClient,
  createId,
  isToolPart,
  type SubagentData,
  subagentOf,
  type ThreadClient,
  type ThreadState,
  textOf,
} from "subthread";
import { expect, vi } from "vitest";
import { WebSocket } from "ws";

const USERS = 4;
const PATIENCE = { timeout: 40_000, interval: 25 };

/** What was checked. `unknown` counts the unsafe tools that a crash cut off. */
export type Tally = { messages: number; runs: number; results: number; unknown: number };

type Watched = { thread: ThreadClient; state?: ThreadState; texts: Set<string>; end(): void };

const callsOf = ({ messages }: ThreadState) => messages.flatMap(({ parts }) => parts.filter(isToolPart));

const cardsOf = (state: ThreadState): SubagentData[] => callsOf(state).flatMap((part) => subagentOf({ part }) ?? []);

/** Runs jobs on `url` for as long as `disturb` takes, with every thread watched. It throws if a promise was broken. */
export async function workThrough(url: string, disturb: () => Promise<void>): Promise<Tally> {
  const folder = await mkdtemp(join(tmpdir(), "subthread-"));
  const journal = join(folder, "journal");
  await writeFile(journal, "");
  const client = createClient({ url, token: `${createId()}:ada`, WebSocket, retries: 1000 });
  const watched = new Map<string, Watched>();
  const acknowledged = new Map<string, string[]>();

  function watch(thread: ThreadClient): void {
    if (watched.has(thread.threadId)) return;
    const entry: Watched = { thread, texts: new Set(), end() {} };
    watched.set(thread.threadId, entry);
    const follow = (state: ThreadState): void => {
      entry.state = state;
      for (const message of state.messages) if (message.role === "assistant") entry.texts.add(textOf(message));
      for (const { agentId = "", threadId } of cardsOf(state)) watch(client.agent(agentId).thread(threadId));
    };
    entry.end = thread.watch(follow, { onError() {} });
  }

  let working = true;
  async function user(): Promise<void> {
    while (working) {
      const thread = client.agent("foreman").thread();
      const jobs = [createId(), createId()];
      watch(thread);
      const runs = [];
      for (const text of jobs) runs.push(await thread.send({ text, clientData: journal }));
      acknowledged.set(thread.threadId, jobs);
      await runs[0]?.wait();
    }
  }

  const tally: Tally = { messages: 0, runs: 0, results: 0, unknown: 0 };
  async function check(threadId: string, jobs: string[]): Promise<void> {
    const { thread, texts } = watched.get(threadId) as Watched;
    const state = await vi.waitFor(async () => {
      const stored = await thread.refresh();
      expect([stored.thread?.status, ...cardsOf(stored).map(({ status }) => status)]).not.toContain("running");
      expect(watched.get(threadId)?.state, "a watcher differs from what is stored").toEqual(stored);
      return stored;
    }, PATIENCE);
    const written = (await readFile(journal, "utf8")).split("\n");

    const prompts = state.messages.filter(({ role, trigger }) => role === "user" && !trigger);
    expect(prompts.map(textOf), "each acknowledged message is stored once").toEqual(jobs);
    expect(state.runs.filter(({ status }) => status !== "completed")).toEqual([]);
    expect(state.messages.at(-1)?.role, "the last trigger was answered").toBe("assistant");
    const whole = jobs.flatMap((job) => [`I am starting ${job} now.`, `All of ${job} is done.`]);
    const garbled = [...texts].filter((text) => !whole.some((each) => each.startsWith(text)));
    expect(garbled, "no watcher saw text doubled or missing").toEqual([]);

    const records = callsOf(state).filter(({ type }) => type === "tool-record");
    expect(records.map(({ input }) => input)).toEqual(jobs.map((job) => ({ job })));
    for (const [index, call] of records.entries()) {
      const times = written.filter((job) => job === jobs[index]).length;
      if (call.state === "output-error") {
        expect([call.errorCode, times <= 1], "an unsafe tool ran twice").toEqual(["outcome_unknown", true]);
        tally.unknown++;
      } else expect(times, "a finished tool ran once").toBe(1);
    }

    const cards = cardsOf(state);
    const tasks = thread.agent === "hand" ? [] : jobs.flatMap((job) => [`${job}/front`, `${job}/back`]);
    expect(cards.map(({ resultPreview }) => resultPreview)).toEqual(tasks.map((task) => `All of ${task} is done.`));
    const delegations = callsOf(state).filter(({ type }) => type === "tool-subagent");
    expect(delegations.filter((call) => call.state !== "output-available")).toEqual([]);
    const notices = state.messages.flatMap(({ trigger }) => trigger?.data ?? []);
    const due = cards.filter(({ background }) => background).map(({ runId }) => runId);
    expect(notices.sort(), "each background result arrives once").toEqual(due.sort());

    tally.runs += state.runs.length;
    tally.results += notices.length;
    for (const [index, card] of cards.entries()) await check(card.threadId, tasks.slice(index, index + 1));
  }

  try {
    await Promise.all([...Array.from({ length: USERS }, user), disturb().finally(() => (working = false))]);
    await Promise.all([...acknowledged].map(([threadId, jobs]) => check(threadId, jobs)));
    return { ...tally, messages: [...acknowledged.values()].flat().length };
  } finally {
    for (const { end } of watched.values()) end();
    await rm(folder, { recursive: true });
  }
}
