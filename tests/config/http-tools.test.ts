import type { ServerResponse } from "node:http";
import { createHandler, ToolError, toNodeListener } from "subthread/server";
import { expect, test } from "vitest";
import { freePort, listen, listenRaw } from "../harness/http.js";
import { signToken } from "../harness/jwt.js";
import { call, delegate, script } from "../harness/script.js";
import { watch } from "../harness/session.js";
import { callsOf, JWT_SECRET, roster, serveScripted, WEBHOOK_SECRET } from "./support.js";

const refundTool = (url: string, keys = "") => `
[tools.refund]
kind = "http"
url = "${url}"
description = "Refunds an order."
input = { type = "object", properties = { order = { type = "string" } }, required = ["order"] }
${keys}
`;
const withRefund = (url: string, keys?: string) => `[agents.support]\ntools = ["refund"]${refundTool(url, keys)}`;
const refund = (order: unknown = "A1") => script(call("refund", { order }));
const never = () => new Promise(() => {});

test("a signed call reaches the SDK's handler with who asked, and only public errors come back", async () => {
  const [contexts, logged]: [unknown[], unknown[]] = [[], []];
  const handler = createHandler({
    secret: WEBHOOK_SECRET,
    onError: (error) => logged.push(error),
    tools: {
      refund(input, context) {
        contexts.push(context);
        const { order } = input as { order: string };
        if (order === "old") throw new ToolError("It is too old.");
        if (order === "bug") throw new Error("password=hunter2");
        return { refunded: order };
      },
    },
  });
  const url = await listenRaw(toNodeListener(handler));
  const toml = `${withRefund(url, 'secret_env = "HOOK"')}[auth]\njwt_secret_env = "JWT"`;
  const { ask } = await serveScripted(toml, { env: { HOOK: WEBHOOK_SECRET, JWT: JWT_SECRET } });
  const token = signToken({ sub: "ada", plan: "pro" }, JWT_SECRET);

  const { calls, thread, run } = await ask({ text: refund("Ä1 🎉"), clientData: { page: "/" } }, token);
  expect(calls).toMatchObject([{ output: { refunded: "Ä1 🎉" } }]);
  expect(contexts).toMatchObject([
    {
      scope: "ada",
      identity: { sub: "ada", plan: "pro" },
      clientData: { page: "/" },
      agent: "support",
      threadId: thread.threadId,
      runId: run.runId,
      idempotencyKey: calls[0]?.toolCallId,
    },
  ]);
  expect((await ask(refund("old"), token)).calls).toMatchObject([{ errorText: "It is too old." }]);
  expect((await ask(refund("bug"), token)).calls).toMatchObject([
    { errorText: "The backend answered 500 Internal Server Error." },
  ]);
  expect((await ask(refund(5), token)).calls).toMatchObject([{ errorCode: "invalid_tool_call" }]);
  expect([contexts.length, logged.length]).toEqual([3, 1]);
});

test("a child's call waits for approval through its parent, then runs once", async () => {
  const backend = await listen(() => ({ ok: true }));
  const agents = '[agents.support]\ntools = ["subagent"]\n[agents.researcher]\ntools = ["refund"]';
  const { server } = await serveScripted(agents + roster() + refundTool(backend.url, "approval = true"));
  const thread = server.client().agent("support").thread();
  const run = await thread.send(script(delegate("researcher", refund())));
  const action = await watch(thread).until((it) => it.childActions[0]);
  expect(backend.requests).toEqual([]);
  await thread.approve(action);
  await run.wait();
  expect(backend.requests.map(({ json }) => json.input)).toEqual([{ order: "A1" }]);
});

test.for<[string, (response: ServerResponse) => unknown, object]>([
  ["plain text", (it) => it.end("OK"), { output: "OK" }],
  ["no content", (it) => it.writeHead(204).end(), { output: null }],
  [
    "a redirect",
    (it) => it.writeHead(307, { location: "/elsewhere" }).end(),
    { errorText: "The backend answered 307 Temporary Redirect." },
  ],
  [
    "a stack trace",
    (it) => it.writeHead(500).end("at db.ts:1"),
    { errorText: "The backend answered 500 Internal Server Error." },
  ],
  [
    "too much",
    (it) => it.end("x".repeat(2000)),
    { errorText: expect.stringContaining("over the limit of 1000 bytes") },
  ],
  [
    "a body that never ends",
    (it) => it.write("{"),
    { errorCode: "timed_out", errorText: expect.stringContaining("may or may not") },
  ],
  ["a broken connection", (it) => it.writeHead(200).destroy(), { errorCode: "outcome_unknown" }],
])("a backend that answers with %s is asked once", async ([name, answer, part]) => {
  const backend = await listen((_, response) => answer(response));
  const timeout = name.includes("never") ? 'timeout = "1s"' : "";
  const { ask } = await serveScripted(withRefund(backend.url, `max_reply_bytes = 1000\n${timeout}`));
  expect((await ask(refund())).calls).toMatchObject([part]);
  expect(backend.requests).toHaveLength(1);
});

test("a backend that is down did nothing, and its URL's secret stays out of the log", async () => {
  const { ask, server } = await serveScripted(withRefund(`http://127.0.0.1:${await freePort()}/tool?key=hunter2`));
  expect((await ask(refund())).calls).toMatchObject([{ errorText: expect.stringContaining("nothing was done") }]);
  const { stderr } = await server.stop();
  expect(stderr).toContain("a call failed");
  expect(stderr).not.toContain("hunter2");
});

test.for([
  [true, 2, { output: "done" }],
  [false, 1, { errorCode: "outcome_unknown" }],
] as const)(
  "with replay_safe = %s, a call that a kill cut off is sent %i times under one key",
  async ([safe, times, part]) => {
    const backend = await listen((): unknown => (backend.requests.length === 1 ? never() : "done"));
    const { server } = await serveScripted(withRefund(backend.url, `replay_safe = ${safe}`));
    const thread = server.client().agent("support").thread();
    const run = await thread.send(refund());
    await expect.poll(() => backend.requests.length).toBe(1);
    await server.stop("SIGKILL");
    await server.again();
    await run.wait();

    const calls = callsOf(await thread.refresh());
    expect(calls).toMatchObject([part]);
    expect(backend.requests.map(({ headers }) => headers["idempotency-key"])).toEqual(
      Array(times).fill(calls[0]?.toolCallId),
    );
  },
);

test("a stop aborts the handler's signal", async () => {
  let signal: AbortSignal | undefined;
  const tools = {
    refund(_: unknown, context: { signal: AbortSignal }) {
      signal = context.signal;
      return never();
    },
  };
  const { server } = await serveScripted(
    withRefund(await listenRaw(toNodeListener(createHandler({ secret: false, tools })))),
  );
  const thread = server.client().agent("support").thread();
  await thread.send(refund());
  await expect.poll(() => signal?.aborted).toBe(false);
  await thread.stop();
  await expect.poll(() => signal?.aborted).toBe(true);
});

test("a reply that does not fit its schema never reaches a page as that type", async () => {
  const backend = await listen<{ input: object }>(({ json }) => json.input);
  const { ask } = await serveScripted(`[agents.support]\ntools = ["count"]
[tools.count]
kind = "http"
url = "${backend.url}"
description = "Counts."
input = { type = "object" }
output = { type = "object", properties = { total = { type = "number" } }, required = ["total"] }`);
  expect((await ask(script([call("count", { total: 2 }), call("count", { total: "two" })]))).calls).toMatchObject([
    { output: { total: 2 } },
    { state: "output-error", errorText: expect.stringContaining("The tool ran") },
  ]);
});
