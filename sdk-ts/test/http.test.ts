import { afterEach, beforeEach, expect, test, vi } from "vitest";
import {
  type ClientOptions,
  ConnectionError,
  createClient,
  SubthreadError,
  ThreadAgentMismatchError,
  ThreadNotFoundError,
} from "../src/index.js";

beforeEach(() => vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

const accepted = () => Response.json({ runId: "r" }, { status: 202 });
const refusal = (status: number, code: string) => () => Response.json({ error: { code, message: "No." } }, { status });
const lost = () => Promise.reject(new TypeError("fetch failed"));

/** A thread whose server gives these replies in turn, and then the last for ever. */
function setUp(replies: (() => Response | Promise<Response>)[], options: Partial<ClientOptions> = {}) {
  const sent: { url: string; body?: string; token?: string }[] = [];
  const client = createClient({
    url: "http://localhost/api/",
    fetch: async (url, { body, headers }) => {
      sent.push({ url, body: body as string, token: new Headers(headers).get("authorization") ?? undefined });
      return (replies[sent.length - 1] ?? replies.at(-1) ?? accepted)();
    },
    ...options,
  });
  return { sent, client, thread: client.agent("a").thread("t") };
}

/** What a promise gives or throws, once every wait has passed. */
async function outcome(promise: Promise<unknown>) {
  const settled = promise.catch((error) => error);
  await vi.runAllTimersAsync();
  return settled;
}

test("a send is repeated under one message id, each time with a fresh token", async () => {
  let tokens = 0;
  const gateway = () => new Response("<h1>Bad gateway</h1>", { status: 502 });
  const { thread, sent } = setUp([lost, refusal(503, "unavailable"), gateway, accepted], {
    token: async () => `token-${++tokens}\n`,
  });
  expect(await outcome(thread.send("Hi"))).toMatchObject({ runId: "r" });
  expect(sent.map(({ token }) => token)).toEqual([1, 2, 3, 4].map((n) => `Bearer token-${n}`));
  expect(new Set(sent.map(({ body }) => body)).size).toBe(1);
  expect(JSON.parse(sent[0]?.body ?? "")).toEqual({ text: "Hi", messageId: expect.stringMatching(/^\w{28}$/) });
});

test("what could happen twice is repeated only when the server says that it did not happen", async () => {
  const { thread, sent } = setUp([refusal(503, "unavailable"), lost, accepted]);
  expect(await outcome(thread.regenerate())).toBeInstanceOf(ConnectionError);
  expect(sent).toHaveLength(2);
});

test("a lasting outage ends in a connection error", async () => {
  const { thread, sent } = setUp([lost]);
  expect(await outcome(thread.refresh())).toMatchObject({ name: "ConnectionError", cause: { name: "TypeError" } });
  expect(sent).toHaveLength(7);
});

test("a refusal is a typed error, also to another copy of the package", async () => {
  const { thread, sent } = setUp([refusal(403, "thread_agent_mismatch")]);
  const error = await outcome(thread.send("Hi"));
  expect(error).toMatchObject({ name: "ThreadAgentMismatchError", status: 403, message: "No." });
  expect(sent).toHaveLength(1);

  vi.resetModules();
  const copy = await import("../src/index.js");
  expect(copy.SubthreadError).not.toBe(SubthreadError);
  const classes = [ThreadAgentMismatchError, copy.ThreadAgentMismatchError, copy.SubthreadError, ThreadNotFoundError];
  expect(classes.map((known) => error instanceof known)).toEqual([true, true, true, false]);
  expect([new Error(), null].map((other) => other instanceof SubthreadError)).toEqual([false, false]);
});

test("a url that leads to a web page says so", async () => {
  const { thread } = setUp([() => new Response("<!doctype html>")]);
  expect(await outcome(thread.refresh())).toMatchObject({ message: expect.stringMatching(/not as a Subthread/) });
});

test("lone surrogates are sent as well-formed text, in values, keys and ids", async () => {
  const { client, sent } = setUp([accepted]);
  const input = { text: "😀\ud83d \\ud83d \\\ude00", messageId: "m", metadata: { "\udfff": ["\ud800"] } };
  await client.agent("a").thread("t\ud83d").send(input);
  expect(sent[0]?.url).toBe("http://localhost/api/v1/agents/a/threads/t%EF%BF%BD/messages");
  expect(JSON.parse(sent[0]?.body ?? "")).toEqual({
    text: "😀� \\ud83d \\�",
    messageId: "m",
    metadata: { "�": ["�"] },
  });
});

test("an id stays one segment of the path", async () => {
  const { client, sent } = setUp([accepted]);
  await client.agent("a").thread("x/stop?y#z").refresh();
  for (const id of ["", ".", ".."]) {
    await expect(client.agent("a").thread(id).delete()).rejects.toMatchObject({ code: "invalid_request" });
  }
  expect(sent.map(({ url }) => url)).toEqual(["http://localhost/api/v1/agents/a/threads/x%2Fstop%3Fy%23z"]);
});

test("a relative url is relative to the page", async () => {
  const { thread, sent } = setUp([accepted], { url: "/api" });
  await expect(thread.refresh()).rejects.toThrow("whole address");
  vi.stubGlobal("location", { href: "http://localhost:8080/chat/1" });
  await thread.refresh({ before: 0 });
  expect(sent[0]?.url).toBe("http://localhost:8080/api/v1/agents/a/threads/t?before=0");
});

test("an action that is used as an event handler does not send the event", async () => {
  const { thread, sent } = setUp([accepted]);
  await thread.stop({ target: {}, type: "click" } as never);
  expect(sent[0]?.body).toBe("{}");
});

test("wait polls until the run settles, and an abort ends it", async () => {
  const run = (status: string) => () => Response.json({ status });
  const { thread, sent } = setUp([run("running"), run("waiting"), run("failed"), lost]);
  expect(await thread.run("r").wait()).toEqual({ status: "failed" });
  expect(sent[0]?.url).toMatch(/\/runs\/r\?wait=true$/);

  const controller = new AbortController();
  const waiting = thread.run("r").wait({ signal: controller.signal });
  await vi.advanceTimersByTimeAsync(1);
  controller.abort(new Error("Enough"));
  await expect(waiting).rejects.toThrow("Enough");
  expect(vi.getTimerCount()).toBe(0);
});

test("a mistake in the set-up names its remedy", async () => {
  vi.stubGlobal("WebSocket", undefined);
  const { client, thread } = setUp([]);
  expect(() => createClient(undefined as never)).toThrow("needs a url");
  expect(() => client.thread("t")).toThrow("client.agent(id)");
  expect(() => thread.watch(() => {})).toThrow("`ws`");
  await expect(thread.send({ text: "Hi", metadata: 1n })).rejects.toMatchObject({ code: "invalid_request" });
  expect(setUp([], { agent: "b" }).client.thread().agent).toBe("b");
});
