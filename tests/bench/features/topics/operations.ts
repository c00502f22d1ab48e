// What a client does to a thread.
import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import type { ThreadClient } from "subthread";
import { postSse } from "../../lib/sse.mjs";
import { call, type Step, tokens } from "../outside.ts";
import type { Row, Topic } from "../rig.ts";
import { type Cost, completed, many, until } from "../server.ts";

const [MANY, FEW] = [31, 5];
const PNG = Buffer.from("89504e470d0a1a0a", "hex");
const NEVER = new Promise(() => {});

export const image = (bytes: number): Blob => new Blob([PNG, randomBytes(bytes)], { type: "image/png" });

export const operations: Topic = async (rig) => {
  const { outside } = rig;
  await using server = await rig.serve();
  const rows: Row[] = [];
  const add = (Operation: string, Size: string, cost: Cost) => rows.push({ Operation, Size, ...cost });
  const threads = (count: number, prepare: (thread: ThreadClient) => Promise<unknown>) =>
    many(count, async () => {
      const thread = server.thread();
      await prepare(thread);
      return thread;
    });
  const answered = await threads(300, (thread) => completed(thread.send("Hello")));
  const used = () => answered.splice(0, MANY);

  for (const [size, text, rounds] of [
    ["A line", "Hello", MANY],
    ["1 MB", "x".repeat(1e6), FEW],
  ] as const) {
    add("Send", size, await server.time(rounds, () => completed(server.thread().send(text))));
    const trigger = (thread: ThreadClient) => completed(thread.trigger(text));
    add("Trigger", size, await server.timeEach(used().slice(0, rounds), trigger));
  }
  add("Regenerate", "", await server.timeEach(used(), (thread) => completed(thread.regenerate())));

  for (const [children, rounds] of [
    [0, MANY],
    [100, FEW],
  ] as const) {
    const busy = await threads(rounds, async (thread) => {
      const tasks = Array.from({ length: children }, () => outside.task({ after: NEVER }));
      const calls: Step["calls"] = tasks.map((task) => ["subagent", { agent: "worker", task }]);
      const message = outside.message(children ? { calls } : { after: NEVER });
      await Promise.all([once(outside, message), thread.send(message)]);
      await until(async () => (await server.admin.threads.tree(thread.threadId)).threads.length > children);
    });
    const size = children ? `${children} children` : "One run";
    add("Stop", size, await server.timeEach(busy, (thread) => thread.stop()));
    const exported = ({ threadId }: ThreadClient) => Array.fromAsync(server.admin.threads.export(threadId));
    add("Export", size, await server.timeEach(busy, exported));
    add("Delete", size, await server.timeEach(busy, (thread) => thread.delete()));
  }

  const waiting = await many(MANY, async () => {
    const thread = server.thread();
    const run = await thread.send(outside.message(call("refund", {})));
    await until(async () => (await thread.refresh()).pendingActions.length);
    return { thread, run, action: (await thread.refresh()).pendingActions[0] ?? "none" };
  });
  add(
    "Approve",
    "",
    await server.timeEach(waiting, ({ thread, run, action }) => completed(thread.approve(action).then(() => run))),
  );

  for (const limit of [10, 200]) {
    add("List", `${limit} threads`, await server.time(MANY, () => server.client.agent("lead").threads.list({ limit })));
  }

  for (const [size, bytes, rounds] of [
    ["10 KB", 1e4, MANY],
    ["5 MB", 5e6, FEW],
  ] as const) {
    const [file, sent] = [image(bytes), await threads(rounds, async () => {})];
    add("Send a file", size, await server.timeEach(sent, (thread) => completed(thread.send({ files: [file] }))));
    const states = await Promise.all(sent.map((thread) => thread.refresh()));
    const parts = states.flatMap(({ messages }) => messages[0]?.parts ?? []).filter((part) => part.type === "file");
    add("Download it", size, await server.timeEach(parts, (part) => server.client.file(part)));
  }

  const said = (role: string, text: string) => ({ id: randomUUID(), role, parts: [{ type: "text", text }] });
  const chats = [
    ["A line", 1, 0, MANY],
    ["20,000 tokens", 20_000, 0, FEW],
    ["1,000 messages resent", 1, 1000, FEW],
  ] as const;
  for (const [size, length, resent, rounds] of chats) {
    const history = Array.from({ length: resent }, (_, nth) => said(nth % 2 ? "assistant" : "user", tokens(100)));
    const chat = () => {
      const messages = [...history, said("user", outside.message({ say: tokens(length) }))];
      return postSse(`${server.url}/v1/agents/lead/chat`, { id: randomUUID(), messages }, () => {});
    };
    add("The AI SDK's chat", size, await server.time(rounds, chat));
  }
  return { Operations: [...Map.groupBy(rows, (row) => row.Operation).values()].flat() };
};
