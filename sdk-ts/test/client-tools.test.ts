import { expect, onTestFinished, test, vi } from "vitest";
import type { ClientToolMap } from "../src/index.js";
import { createFakeClient } from "../src/testing/index.js";
import type { App } from "./app.js";

function setUp(tools: ClientToolMap<App["agents"]["support"]>) {
  const fake = createFakeClient<App>();
  const thread = fake.client.agent("support").thread("t");
  onTestFinished(thread.serveTools(tools));
  const server = fake.thread("support", "t");
  return { fake, thread, server, ask: () => server.call("pickFile", { accept: "pdf" }).askClient() };
}

test("a call is claimed, run once and answered, however many serve it and though the socket drops", async () => {
  const pickFile = vi.fn(async () => {
    fake.dropSocket();
    return { name: "a.pdf" };
  });
  const { fake, thread, ask } = setUp({ pickFile });
  onTestFinished(thread.serveTools({ pickFile }));
  expect(await ask()).toEqual({ output: { name: "a.pdf" } });
  expect(pickFile.mock.calls).toMatchObject([[{ accept: "pdf" }, { action: { toolName: "pickFile" } }]]);
  expect(fake.requests.map(({ body }) => Object.keys(body as object))).toEqual([["claimant"], ["output"]]);
});

test("a call that another tab claimed first does not run", async () => {
  const pickFile = vi.fn(() => ({ name: "second.pdf" }));
  const { fake, ask } = setUp({ pickFile });
  fake.failNext({ code: "action_closed", message: "Claimed." });
  void ask();
  await ask();
  expect(pickFile).toHaveBeenCalledTimes(1);
});

test("the model hears of a tool that throws, and of an output that is refused", async () => {
  const pickFile = vi.fn().mockRejectedValueOnce(new Error("No file was chosen."));
  const { fake, ask } = setUp({ pickFile });
  expect(await ask()).toEqual({ error: "No file was chosen." });
  pickFile.mockImplementation(() => fake.failNext({ code: "invalid_request", message: "output: missing name" }));
  expect(await ask()).toEqual({ error: "output: missing name" });
});

test("an answer outlasts an outage", async () => {
  const { fake, ask } = setUp({
    pickFile: () => {
      fake.failNext({ code: "unavailable", message: "Restarting." });
      return { name: "a.pdf" };
    },
  });
  expect(await ask()).toEqual({ output: { name: "a.pdf" } });
});

test("a stop aborts the tool's signal", async () => {
  let signal: AbortSignal | undefined;
  const { thread, ask } = setUp({
    pickFile: (_, context) => {
      signal = context.signal;
      return new Promise(() => {});
    },
  });
  void ask();
  await expect.poll(() => signal?.aborted).toBe(false);
  await thread.stop();
  await expect.poll(() => signal?.aborted).toBe(true);
});

test("a child's call goes to its own agent's tool, never to the parent's of the same name", async () => {
  const pickFile = vi.fn();
  const { thread, server } = setUp({ pickFile });
  onTestFinished(thread.serveTools({}, { researcher: { pickFile: () => "the child's" } }));
  const ids = { actionId: "a", threadId: "child", runId: "r", toolCallId: "c", createdAt: 0 };
  const answer = await server.ask({ ...ids, kind: "client", agent: "researcher", toolName: "pickFile", input: null });
  expect(answer).toEqual({ output: "the child's" });
  expect(pickFile).not.toHaveBeenCalled();
});
