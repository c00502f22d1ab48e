// The client against a socket whose every frame the test writes.
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import {
  type ClientFrame,
  type ClientOptions,
  createClient,
  type Message,
  type Observed,
  type Op,
  type ServerFrame,
  type ThreadState,
  textOf,
} from "../src/index.js";
import { FakeSocket } from "../src/testing/fake-socket.js";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const pass = (millis = 0) => vi.advanceTimersByTimeAsync(millis);
const address = { agent: "a", threadId: "t" };
const message = (position: number, text = `${position}`): Message => {
  return { id: `m${position}`, role: "assistant", position, runId: "r", createdAt: 0, parts: [{ type: "text", text }] };
};
const state = (messages: Message[], before?: number) => {
  return { messages, runs: [], pendingActions: [], childActions: [], before };
};
const snapshot = (epoch: number, seq: number, messages: Message[], before?: number): ServerFrame => {
  return { type: "snapshot", ...address, epoch, seq, state: state(messages, before) };
};
const patch = (epoch: number, seq: number, ...ops: Op[]): ServerFrame => ({ type: "patch", epoch, seq, ops });
const append = (text: string): Op => ({ op: "append", messageId: "m1", text });
const ready: ServerFrame = { type: "ready" };

async function setUp(options: Partial<ClientOptions> = {}) {
  const sockets: FakeSocket[] = [];
  const sent: ClientFrame[] = [];
  const pages: ((page: unknown) => void)[] = [];
  const client = createClient({
    url: "http://localhost",
    fetch: () => new Promise((resolve) => pages.push((page) => resolve(Response.json(page)))),
    WebSocket: class extends FakeSocket {
      constructor() {
        super((frame) => sent.push(frame));
        sockets.push(this);
      }
    },
    ...options,
  });
  const thread = client.agent("a").thread("t");
  let latest: Observed<ThreadState> | undefined;
  const end = thread.observe((observed) => {
    latest = observed;
  });
  await pass();
  const push = async (...frames: ServerFrame[]) => {
    for (const frame of frames) sockets.at(-1)?.push(frame);
    await pass();
  };
  const texts = () => latest?.state?.messages.map(textOf);
  return { client, thread, sockets, sent, pages, push, end, texts, seen: () => latest };
}

test("an old patch and an unknown epoch are ignored, and a gap takes a new snapshot", async () => {
  const { push, sent, texts } = await setUp();
  await push(ready, snapshot(7, 3, [message(1, "a")]));
  await push(patch(7, 3, append("old")), patch(8, 4, append("other")), patch(7, 4, append("b")));
  expect(texts()).toEqual(["ab"]);

  await push(patch(7, 6, append("d")), patch(7, 7, append("e")));
  expect(texts()).toEqual(["ab"]);
  expect(sent.map(({ type }) => type)).toEqual(["hello", "watch", "watch"]);
  await push(snapshot(7, 7, [message(1, "abcde")]), patch(7, 8, append("f")));
  expect(texts()).toEqual(["abcdef"]);
});

test("a socket that drops between deltas doubles and loses no text, and untouched messages keep their identity", async () => {
  const { push, sockets, texts, seen } = await setUp();
  await push(ready, snapshot(1, 0, [message(0), message(1, "a")]));
  const untouched = seen()?.state?.messages[0];
  await push(patch(1, 1, append("b")));
  sockets[0]?.close();
  await pass();
  expect(seen()).toMatchObject({ connection: "reconnecting", error: undefined });

  await pass(200);
  await push(
    ready,
    snapshot(1, 2, [message(0), message(1, "abc")]),
    patch(1, 2, append("c")),
    patch(1, 3, append("d")),
  );
  expect(texts()).toEqual(["0", "abcd"]);
  expect(seen()?.state?.messages[0]).toBe(untouched);
});

test("messages stay in order, and an op for one that is not held changes nothing", async () => {
  const { push, texts } = await setUp();
  const set = (position: number, id = `m${position}`): Op => ({ op: "message", message: { ...message(position), id } });
  await push(snapshot(1, 0, [message(5), message(900), message(901)], 5));
  await push(patch(1, 1, set(6), set(7, "m901"), set(2), append("lost"), { op: "remove", messageId: "m5" }));
  await push(patch(1, 2, { op: "newer" } as never));
  expect(texts()).toEqual(["6", "7", "900"]);
});

test("each attempt has a fresh token; an expiry passes quietly and a lasting refusal is shown until it ends", async () => {
  let tokens = 0;
  const { thread, push, sent, seen } = await setUp({ token: () => `token-${++tokens}` });
  const onError = vi.fn();
  thread.watch(() => {}, { onError });
  const refusal: ServerFrame = { type: "error", error: { code: "unauthorized", message: "Expired." } };
  await push(ready, snapshot(1, 0, []), refusal);
  expect(onError).not.toHaveBeenCalled();

  for (const wait of [200, 400]) {
    await pass(wait);
    await push(refusal);
  }
  expect(seen()).toMatchObject({ connection: "reconnecting", error: { name: "UnauthorizedError" } });
  expect(onError).toHaveBeenCalledTimes(1);

  await pass(800);
  await push(ready, snapshot(2, 0, []));
  expect(seen()).toEqual({ connection: "live", state: state([]) });
  expect(sent.flatMap((frame) => (frame.type === "hello" ? frame.token : []))).toEqual(
    [1, 2, 3, 4].map((n) => `token-${n}`),
  );
});

test("an outage is tried less and less often, and shown once it lasts", async () => {
  const { sockets, seen } = await setUp();
  const errors = [];
  for (const wait of [200, 400, 800, 1600, 3200, 5000, 5000]) {
    const attempts = sockets.length;
    sockets.at(-1)?.close();
    await pass(wait / 2 - 1);
    errors.push(seen()?.error?.code);
    expect(sockets).toHaveLength(attempts);
    await pass(wait / 2 + 1);
    expect(sockets).toHaveLength(attempts + 1);
  }
  expect(errors).toEqual([...Array(3).fill(undefined), ...Array(4).fill("connection_failed")]);
});

test("a silent socket is pinged, and replaced if it does not answer", async () => {
  const { push, sent, sockets } = await setUp();
  await push(ready);
  await pass(30_000);
  expect(sent.at(-1)).toEqual({ type: "ping" });
  await push({ type: "pong" });
  await pass(44_000);
  expect(sockets).toHaveLength(1);
  await pass(2000);
  expect(sockets.map(({ closed }) => closed)).toEqual([true, false]);
});

test("a watch that is unavailable is asked for again, and one that is refused only on request", async () => {
  const { thread, push, sent, seen } = await setUp();
  const watches = () => sent.filter(({ type }) => type === "watch").length;
  await push(ready, { type: "error", ...address, error: { code: "unavailable", message: "Later." } });
  await pass(200);
  expect(watches()).toBe(2);

  await push({ type: "error", ...address, error: { code: "thread_agent_mismatch", message: "No." } });
  await pass(10_000);
  expect([watches(), seen()?.connection, seen()?.error?.name]).toEqual([2, "failed", "ThreadAgentMismatchError"]);
  thread.reconnect();
  await push(snapshot(1, 0, []));
  expect([watches(), seen()?.connection, seen()?.error]).toEqual([3, "live", undefined]);
});

test("watchers share one watch and one socket, and the last to leave takes every timer with it", async () => {
  const { client, thread, push, sent, sockets, end } = await setUp();
  await push(ready, snapshot(1, 0, [message(1)]));
  const late = vi.fn();
  const other = client.agent("a").thread("u");
  const ends = [end, thread.watch(late), other.watch(() => {})];
  await pass();
  expect(late.mock.calls).toEqual([[state([message(1)])]]);

  for (const each of ends) each();
  await pass();
  expect(sent.map(({ type }) => type)).toEqual(["hello", "watch", "watch", "unwatch", "unwatch"]);
  expect(sockets.map(({ closed }) => closed)).toEqual([true]);
  expect(vi.getTimerCount()).toBe(0);
});

test("an older page takes the changes that came while it was read, and is read again after a snapshot", async () => {
  const { thread, push, pages, texts, seen } = await setUp();
  await push(ready, snapshot(1, 0, [message(3), message(4)], 3));
  const loading = [thread.loadOlder(), thread.loadOlder()];
  await push(patch(1, 1, { op: "part", messageId: "m1", index: 0, part: { type: "text", text: "changed" } }));
  pages.shift()?.(state([message(1), message(2)], 1));
  await Promise.all(loading);
  expect([texts(), seen()?.state?.before, pages.length]).toEqual([["changed", "2", "3", "4"], 1, 0]);

  await push(snapshot(2, 0, [message(4), message(5)], 4));
  expect(texts()).toEqual(["changed", "2", "3", "4", "5"]);
  pages.shift()?.(state([message(2, "newer"), message(3)], 2));
  await vi.waitUntil(() => pages.length);
  pages.shift()?.(state([message(0), message(1)]));
  await vi.waitFor(() => expect(texts()).toEqual(["0", "1", "newer", "3", "4", "5"]));
  expect(seen()?.state).not.toHaveProperty("before");

  await push(snapshot(3, 0, []));
  expect(texts()).toEqual([]);
});

test("a page that was asked for before a snapshot is not used", async () => {
  const { thread, push, pages, texts } = await setUp();
  await push(ready, snapshot(1, 0, [message(2)], 2));
  const loading = thread.loadOlder();
  await push(snapshot(2, 0, []));
  pages.shift()?.(state([message(1)]));
  await loading;
  expect(texts()).toEqual([]);
});
