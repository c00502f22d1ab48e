import { createId, ThreadBusyError, ThreadNotFoundError, textOf, UnauthorizedError } from "subthread";
import { expect, test } from "vitest";
import { call, fail, say, script } from "../harness/script.js";
import { serverForSuite } from "../harness/server.js";
import { answers, connect, watch } from "../harness/session.js";

const server = serverForSuite();

test("a send makes and titles a thread, and its run can be awaited with no socket", async () => {
  const { client, thread } = connect(server, { WebSocket: undefined });
  await expect(thread.refresh()).rejects.toBeInstanceOf(ThreadNotFoundError);
  const run = await thread.send({ text: "Hello", messageId: "first", metadata: { source: "web" } });
  const settled = await run.wait();
  expect(settled).toMatchObject({ runId: run.runId, status: "completed", text: "You said: Hello" });
  expect(await run.state()).toEqual(settled);

  const state = await thread.refresh();
  expect(state.thread).toMatchObject({ title: "Hello", status: "idle", createdBy: "ada" });
  expect(state.messages[0]).toMatchObject({ id: "first", runId: run.runId, metadata: { source: "web" } });
  expect(await client.threads.list()).toEqual({ items: [state.thread] });
});

test("a send whose answer is lost is repeated, and stored once", async () => {
  let lost = 0;
  const { thread } = connect(server, {
    async fetch(url, init) {
      const response = await fetch(url, init);
      if (init.method === "POST" && lost++ < 2) throw new TypeError("fetch failed");
      return response;
    },
  });
  await (await thread.send("Once")).wait();
  expect((await thread.refresh()).messages.map(textOf)).toEqual(["Once", "You said: Once"]);
});

test("a tool's input, progress and output are typed, and it sees the clientData", async () => {
  const { thread } = connect(server);
  const text = script(call("searchDocuments", { query: "refunds" }));
  await (await thread.send({ text, clientData: { page: "/orders" } })).wait();
  const part = (await thread.refresh()).messages[1]?.parts[0];
  if (part?.type !== "tool-searchDocuments" || part.state !== "output-available") expect.fail(JSON.stringify(part));
  expect([part.input.query, part.data?.scanned, part.output.hits]).toEqual(["refunds", 3, ["refunds", "/orders"]]);
});

test("bad input is refused with the field's name, and makes no thread", async () => {
  const { thread } = connect(server);
  const refusal = { code: "invalid_request", status: 400, message: expect.stringContaining("page") };
  // @ts-expect-error the contract refuses it too
  await expect(thread.send({ text: "Hi", clientData: { page: 1 } })).rejects.toMatchObject(refusal);
  await expect(thread.refresh()).rejects.toBeInstanceOf(ThreadNotFoundError);
});

test("a lone surrogate, U+0000 and an id that needs escaping all arrive", async () => {
  const { thread } = connect(server, { threadId: "a/b c?d#é%" });
  const watcher = watch(thread);
  const run = await thread.send({ text: "cut \ud83d \0 😀", metadata: { source: "\udc00" } });
  expect((await run.wait()).text).toBe("You said: cut \ufffd \0 😀");
  await watcher.converged();
  expect((await thread.refresh()).thread?.threadId).toBe("a/b c?d#é%");
});

test("a failed run resolves with a code, and without the provider's text", async () => {
  const run = await (await connect(server).thread.send(script(fail("secret key sk-1")))).wait();
  expect(run).toMatchObject({ status: "failed", error: { code: "model_error" } });
  expect(JSON.stringify(run)).not.toContain("secret");
});

test("a trigger wakes the thread, and is hidden unless it says otherwise", async () => {
  const { thread } = connect(server);
  await (await thread.send("Hi")).wait();
  expect((await (await thread.trigger("Shipped")).wait()).text).toContain("Shipped");
  await (await thread.trigger({ notification: "Delivered", hidden: false, data: { order: 7 } })).wait();
  const shown = (await thread.refresh()).messages.filter(({ role }) => role === "user");
  expect(shown.map((message) => [textOf(message), message.trigger])).toEqual([
    ["Hi", undefined],
    ["Delivered", { data: { order: 7 } }],
  ]);
});

test("regenerate replaces the last answer", async () => {
  const { thread } = connect(server);
  const watcher = watch(thread);
  await (await thread.send("Hi")).wait();
  const run = await thread.regenerate();
  await run.wait();
  await watcher.converged();
  expect((await thread.refresh()).messages).toMatchObject([{ role: "user" }, { role: "assistant", runId: run.runId }]);
});

test("rename and delete reach watchers, and lists page", async () => {
  const { client, thread } = connect(server);
  const watcher = watch(thread);
  for (const each of [client.thread("older"), thread]) await (await each.send("Hi")).wait();
  expect(await thread.rename("Renamed")).toMatchObject({ title: "Renamed" });
  await watcher.until((state) => state.thread?.title === "Renamed");

  const first = await client.threads.list({ limit: 1 });
  const second = await client.threads.list({ limit: 1, cursor: first.nextCursor });
  expect([...first.items, ...second.items].map(({ title }) => title)).toEqual(["Renamed", "Hi"]);

  await thread.delete();
  await watcher.until((state) => !state.thread && state.messages.length === 0);
  await (await thread.send("Again")).wait();
  await watcher.converged();
});

test.for([
  ["queue", ["completed", "completed"], ["Working done", "You said: Next"]],
  ["steer", ["completed"], ["Working done", "You said: Next"]],
  ["interrupt", ["cancelled", "completed"], ["Working ", "You said: Next"]],
] as const)("whenBusy %s", async ([whenBusy, statuses, texts]) => {
  const { thread, gate } = connect(server);
  const { pause, open } = gate();
  const watcher = watch(thread);
  await thread.send(script([say("Working "), pause, say("done")]));
  await watcher.until((state) => answers(state)[0]);
  await expect(thread.send({ text: "No", whenBusy: "reject" })).rejects.toBeInstanceOf(ThreadBusyError);

  const run = await thread.send({ text: "Next", whenBusy });
  if (whenBusy !== "interrupt") await watcher.until((state) => state.messages.at(-1)?.queued);
  await open();
  await run.wait();
  await watcher.converged();
  const state = await thread.refresh();
  expect([state.runs.map(({ status }) => status), answers(state)]).toEqual([statuses, texts]);
});

test("a run's stop cancels that run alone", async () => {
  const { thread, gate } = connect(server);
  const { pause, open } = gate();
  const first = await thread.send(script([pause, say("Done")]));
  const second = await thread.send("Never mind");
  expect(await second.stop()).toEqual({ cancelled: [second.runId] });
  await open();
  expect([(await first.wait()).status, (await second.wait()).status]).toEqual(["completed", "cancelled"]);
});

test("a command is typed, and knows its caller and thread", async () => {
  const { client, thread } = connect(server);
  const ticket = await thread.command("escalate", { reason: "Late" });
  expect(ticket).toEqual({ summary: "ada: Late", threadId: thread.threadId });
  expect((await client.command("escalate", { reason: "Late" })).threadId).toBeNull();
  // @ts-expect-error the contract refuses it too
  await expect(client.command("escalate", {})).rejects.toMatchObject({ code: "invalid_request" });
});

test("a wrong token is refused, and another tenant's thread of the same name is not seen", async () => {
  const threadId = createId();
  await (await connect(server, { threadId }).thread.send("Mine")).wait();
  await expect(connect(server, { threadId, token: "wrong" }).thread.refresh()).rejects.toBeInstanceOf(
    UnauthorizedError,
  );
  const { thread } = connect(server, { threadId });
  await expect(thread.refresh()).rejects.toBeInstanceOf(ThreadNotFoundError);
  expect(await watch(thread).until((state) => state.messages)).toEqual([]);
});
