import { createId, textOf, UnauthorizedError } from "subthread";
import { expect, onTestFinished, test, vi } from "vitest";
import { say, script } from "../harness/script.js";
import { serverForSuite } from "../harness/server.js";
import { answers, connect, watch } from "../harness/session.js";

const server = serverForSuite();

test("two tabs watch a thread that does not exist; one sends, and both update", async () => {
  const { thread, anotherTab } = connect(server);
  const watchers = [watch(thread), watch(anotherTab().thread)];
  for (const watcher of watchers) expect((await watcher.until((state) => state)).thread).toBeUndefined();
  await (await thread.send("Hi")).wait();
  for (const watcher of watchers) await watcher.converged();
});

test("a socket that drops between deltas doubles and loses no text", async () => {
  const { thread, sockets, gate } = connect(server);
  const gates = [gate(), gate(), gate()];
  const watcher = watch(thread);
  const run = await thread.send(script([...gates.flatMap(({ pause }, n) => [say(`part ${n} `), pause]), say("end")]));
  for (const [n, { open }] of gates.entries()) {
    await watcher.until((state) => answers(state)[0]?.endsWith(`${n} `));
    sockets.drop();
    await open();
  }
  const { text } = await run.wait();
  await watcher.converged();
  expect(text).toBe("part 0 part 1 part 2 end");
  const shown = watcher.states.flatMap(answers);
  expect(shown).toEqual(shown.map((each) => text.slice(0, each.length)));
});

test("after a reload mid-stream the partial text and status are there, and stop works", async () => {
  const { thread, anotherTab, gate } = connect(server);
  const run = await thread.send(script([say("Half an "), gate().pause, say("answer")]));
  await watch(thread).until((state) => answers(state)[0] === "Half an ");

  const reloaded = anotherTab().thread;
  const watcher = watch(reloaded);
  for (const state of [await reloaded.refresh(), await watcher.until((first) => first)]) {
    expect([answers(state), state.thread?.status]).toEqual([["Half an "], "running"]);
  }
  expect(await reloaded.stop()).toEqual({ cancelled: [run.runId] });
  expect(await run.wait()).toMatchObject({ status: "cancelled", text: "Half an " });
  await watcher.converged();
});

test("2,000 deltas leave untouched messages as they were", async () => {
  const { thread } = connect(server);
  const watcher = watch(thread);
  await (await thread.send("First")).wait();
  await watcher.converged();
  const before = watcher.states.at(-1)?.messages ?? [];
  const long = "word ".repeat(2000);
  await thread.send(script(say(long)));
  const messages = await watcher.until((state) => (answers(state)[1] === long ? state.messages : undefined));
  expect(before.map((message, index) => message === messages[index])).toEqual([true, true]);
});

test("the server ends a socket whose token expires; a fresh one resumes it, and a lasting refusal is shown", async () => {
  const user = `${createId()}:ada`;
  let mode: "brief" | "refused" | "lasting" = "brief";
  const token = vi.fn(() => ({ brief: `${user}:${Date.now() + 500}`, refused: "wrong", lasting: user })[mode]);
  const { thread } = connect(server, { token });
  const [listener, onError] = [vi.fn(), vi.fn()];
  onTestFinished(thread.watch(listener, { onError }));
  await expect.poll(() => listener.mock.calls.length).toBeGreaterThan(1);
  expect(token.mock.calls.length).toBeGreaterThan(1);

  mode = "refused";
  await expect.poll(() => onError.mock.lastCall?.[0]).toBeInstanceOf(UnauthorizedError);
  mode = "lasting";
  await (await thread.send("Back")).wait();
  await watch(thread).converged();
});

test("older pages load, and stay through a reconnect", async () => {
  const { thread, sockets } = connect(server);
  const runs = await Promise.all(Array.from({ length: 55 }, (_, n) => thread.send(`Message ${n}`)));
  await Promise.all(runs.map((run) => run.wait()));
  const watcher = watch(thread);
  const latest = await watcher.until((state) => state);
  const older = await thread.refresh({ before: latest.before });
  expect([latest.messages.length, older.messages.length, older.before]).toEqual([100, 10, undefined]);

  await thread.loadOlder();
  expect(watcher.states.at(-1)?.messages).toEqual([...older.messages, ...latest.messages]);
  sockets.drop();
  await (await thread.send("Last")).wait();
  await watcher.until((state) => answers(state).at(-1) === "You said: Last" && state.before === undefined);
  expect(watcher.states.at(-1)?.messages).toHaveLength(112);
});

test.for(["SIGKILL", "SIGTERM"] as const)("a watch, a wait and a send all outlast a restart by %s", async (signal) => {
  const { thread, gate } = connect(server, { retries: 100 });
  const { pause, open } = gate();
  const watcher = watch(thread);
  const first = await thread.send(script([say("Before "), pause, say("after")]));
  await watcher.until((state) => answers(state)[0]);
  const waiting = first.wait();

  await server.stop(signal);
  const sending = thread.send("While down");
  await server.start();
  await open();
  expect(await waiting).toMatchObject({ status: "completed", text: "Before after" });
  await (await sending).wait();
  await watcher.converged();
  expect((await thread.refresh()).messages.slice(1).map(textOf)).toEqual([
    "Before after",
    "While down",
    "You said: While down",
  ]);
});

test("the socket closes with the last watch", async () => {
  const { client, thread, sockets } = connect(server);
  const listener = vi.fn();
  const ends = [thread.watch(listener), client.thread().watch(listener)];
  await expect.poll(() => listener.mock.calls.length).toBe(2);
  expect(sockets.open).toBe(1);
  for (const end of ends) end();
  await expect.poll(() => sockets.open).toBe(0);
});
