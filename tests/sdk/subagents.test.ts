import {
  isToolPart,
  subagentOf,
  subagentsOf,
  ThreadAgentMismatchError,
  ThreadDirectExecutionError,
  type ThreadState,
} from "subthread";
import { expect, onTestFinished, test, vi } from "vitest";
import type { App } from "../fixture/app.gen.js";
import { call, delegate, fail, say, script } from "../harness/script.js";
import { serverForSuite } from "../harness/server.js";
import { answers, connect, watch } from "../harness/session.js";

const server = serverForSuite();
const findings = script(say('{"claims":["Thirty days"]}'));

const calls = ({ messages }: ThreadState<App["agents"]["support"]>) =>
  messages.flatMap(({ parts }) => parts.filter((part) => part.type === "tool-subagent"));

test("a child streams under its own agent, and its card follows it", async () => {
  const { client, thread, gate } = connect(server);
  const { pause, open } = gate();
  const parent = watch(thread);
  const run = await thread.send(script(delegate("lead", script([say("Looking "), pause, say("done")]))));
  const card = await parent.until((state) => calls(state)[0]?.data);
  if (card.agent !== "lead") expect.fail(card.agent);
  const child = watch(client.agent(card.agentId).thread(card.threadId));
  await child.until((state) => answers(state)[0] === "Looking ");

  await open();
  await run.wait();
  await Promise.all([parent.converged(), child.converged()]);
  const [part] = calls(await thread.refresh());
  expect(part).toMatchObject({ output: { status: "completed", text: "Looking done", threadId: card.threadId } });
  expect(part && subagentOf({ part })).toMatchObject({ status: "completed", resultPreview: "Looking done" });
});

test("an output is typed by its roster key, and an unregistered child has no agentId", async () => {
  const { client, thread } = connect(server);
  await (await thread.send(script([delegate("researcher", findings), delegate("helper", "Hi")]))).wait();
  const [first, second] = calls(await thread.refresh());
  const result = first?.state === "output-available" ? first.output : undefined;
  if (result?.agent !== "researcher" || result.status !== "completed") expect.fail(JSON.stringify(first));
  expect(result.output.claims).toEqual(["Thirty days"]);
  expect(first?.data?.output).toEqual(result.output);
  const run = await client.agent(result.agentId).thread(result.threadId).run(result.runId).state();
  expect(run.output?.claims).toEqual(["Thirty days"]);
  expect(second?.data).not.toHaveProperty("agentId");
});

test("a child's thread belongs to its own agent, and a mapped child cannot be run directly", async () => {
  const { client, thread } = connect(server);
  await (await thread.send(script(delegate("researcher", findings)))).wait();
  const threadId = calls(await thread.refresh())[0]?.data?.threadId;
  const misread = client.agent("support").thread(threadId);
  await expect(misread.refresh()).rejects.toBeInstanceOf(ThreadAgentMismatchError);
  await expect(misread.send("Hi")).rejects.toBeInstanceOf(ThreadAgentMismatchError);
  const onError = vi.fn();
  onTestFinished(misread.watch(() => {}, { onError }));
  await expect.poll(() => onError.mock.lastCall?.[0]).toBeInstanceOf(ThreadAgentMismatchError);
  await expect(client.agent("researcher").thread(threadId).send("Hi")).rejects.toBeInstanceOf(
    ThreadDirectExecutionError,
  );
});

test("lists show visible children by parent, and no hidden one", async () => {
  const { client, thread } = connect(server);
  await (await thread.send(script([delegate("lead", "Hi"), delegate("researcher", findings)]))).wait();
  const query = { parentThreadId: thread.threadId };
  expect((await client.agent("lead").threads.list({ ...query, category: "planning" })).items).toHaveLength(1);
  expect((await client.agent("researcher").threads.list(query)).items).toEqual([]);
});

test("a failed child keeps its card", async () => {
  const { thread } = connect(server);
  await (await thread.send(script(delegate("lead", script(fail("Down")))))).wait();
  expect(calls(await thread.refresh())).toMatchObject([
    { state: "output-error", errorCode: "model_error", data: { status: "failed", error: { code: "model_error" } } },
  ]);
});

test("a background child wakes its parent, and its receipt's card follows it", async () => {
  const { thread, gate } = connect(server);
  const { pause, open } = gate();
  const watcher = watch(thread);
  const task = script([pause, say("Late news")]);
  await (await thread.send(script(delegate("lead", task, { runInBackground: true })))).wait();
  expect(calls(await thread.refresh())).toMatchObject([{ output: { status: "started" }, data: { status: "running" } }]);
  await open();
  await watcher.until((state) => state.runs[1]?.status === "completed" && answers(state)[1]?.includes("Late news"));
  await watcher.converged();
  expect(calls(await thread.refresh())[0]?.data?.status).toBe("completed");
});

test("stop takes one child by its run, spares the background, and with tree takes all", async () => {
  const { thread, gate } = connect(server);
  const slow = script(gate().pause);
  const watcher = watch(thread);
  await thread.send(
    script([delegate("lead", slow), delegate("lead", slow), delegate("lead", slow, { runInBackground: true })]),
  );
  await watcher.until((state) => calls(state).filter(({ data }) => data).length === 3);
  const statuses = async () => calls(await thread.refresh()).map(({ data }) => data?.status);

  await thread.stop({ runId: calls(await thread.refresh())[0]?.data?.runId });
  await expect.poll(statuses).toEqual(["cancelled", "running", "running"]);
  await thread.stop();
  await expect.poll(statuses).toEqual(["cancelled", "cancelled", "running"]);
  await thread.stop({ tree: true });
  await expect.poll(statuses).toEqual(["cancelled", "cancelled", "cancelled"]);
  await watcher.converged();
});

test("each call that starts many children lists its own", async () => {
  const { thread } = connect(server);
  const watcher = watch(thread);
  await (await thread.send(script([call("fanOut", { tasks: ["a", "b"] }), call("fanOut", { tasks: ["c"] })]))).wait();
  await watcher.converged();
  const message = (await thread.refresh()).messages[1] ?? expect.fail("No step.");
  const children = message.parts.filter(isToolPart).map((part) => subagentsOf({ message, part }));
  expect(children.map((each) => each.map(({ resultPreview }) => resultPreview))).toEqual([
    ["You said: a", "You said: b"],
    ["You said: c"],
  ]);
});
