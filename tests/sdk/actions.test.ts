import { ActionClosedError } from "subthread";
import { expect, onTestFinished, test, vi } from "vitest";
import { call, delegate, script } from "../harness/script.js";
import { serverForSuite } from "../harness/server.js";
import { connect, watch } from "../harness/session.js";

const server = serverForSuite();
const refund = script(call("refund", { amount: 80 }));
const pickFile = script(call("pickFile", { accept: "pdf" }));

async function waitingOn(text: string) {
  const session = connect(server);
  const watcher = watch(session.thread);
  const run = await session.thread.send(text);
  await watcher.until((state) => state.thread?.status === "waiting");
  return { ...session, watcher, run, state: await session.thread.refresh() };
}

test("an approval runs the call, and a second answer is refused", async () => {
  const { thread, run, state, watcher } = await waitingOn(refund);
  const action = await watcher.until(({ pendingActions }) => pendingActions[0]);
  expect(state.messages[1]?.parts).toMatchObject([{ state: "approval-requested", approval: { id: action.actionId } }]);
  await thread.approve(action);
  await expect(thread.deny(action)).rejects.toBeInstanceOf(ActionClosedError);
  expect((await run.wait()).text).toBe("Results: Refunded 80");
  await watcher.converged();
});

test("an edited input is checked again, and is what runs", async () => {
  const { thread, run, state } = await waitingOn(refund);
  const [action] = state.pendingActions;
  if (action?.toolName !== "refund") expect.fail("No approval waits.");
  // @ts-expect-error the contract refuses it too
  await expect(thread.approve(action, { input: { amount: "all" } })).rejects.toMatchObject({ code: "invalid_request" });
  await thread.approve(action, { input: { amount: action.input.amount / 2 } });
  expect((await run.wait()).text).toBe("Results: Refunded 40");
});

test("a denial tells the model its reason", async () => {
  const { thread, run, watcher } = await waitingOn(refund);
  await thread.deny(await watcher.until((state) => state.pendingActions[0]), { reason: "Out of warranty" });
  expect((await run.wait()).text).toContain("Out of warranty");
  await watcher.until((state) => state.messages[1]?.parts.some((it) => "state" in it && it.state === "output-denied"));
});

test("the root answers a grandchild's approval", async () => {
  const { thread, run, state, watcher } = await waitingOn(script(delegate("lead", script(delegate("helper", refund)))));
  expect(state).toMatchObject({ pendingActions: [], childActions: [{ agent: "helper", input: { amount: 80 } }] });
  await thread.approve(await watcher.until(({ childActions }) => childActions[0]), { input: { amount: 5 } });
  expect((await run.wait()).text).toContain("Refunded 5");
  await watcher.converged();
});

test("of two tabs that serve a client tool, one runs it", async () => {
  const { thread, anotherTab } = connect(server);
  const tool = vi.fn(({ accept }: { accept: string }) => ({ name: `a.${accept}` }));
  for (const tab of [thread, anotherTab().thread]) {
    onTestFinished(tab.serveTools({ pickFile: tool }));
    await watch(tab).until((state) => state);
  }
  expect((await (await thread.send(pickFile)).wait()).text).toBe('Results: {"name":"a.pdf"}');
  expect(tool).toHaveBeenCalledTimes(1);
});

test("the model hears of a client tool that throws, or whose output does not fit", async () => {
  const { thread } = connect(server);
  const tool = vi.fn().mockRejectedValueOnce(new Error("Nothing was chosen")).mockResolvedValue({ size: 1 });
  onTestFinished(thread.serveTools({ pickFile: tool }));
  expect((await (await thread.send(pickFile)).wait()).text).toContain("Nothing was chosen");
  expect((await (await thread.send(pickFile)).wait()).text).toContain("missing field `name`");
});

test("a child's client tool is served from the root", async () => {
  const { thread } = connect(server);
  onTestFinished(thread.serveTools({}, { lead: { pickFile: () => ({ name: "child.pdf" }) } }));
  expect((await (await thread.send(script(delegate("lead", pickFile)))).wait()).text).toContain("child.pdf");
});

test("a person answers a client tool", async () => {
  const { thread, run, watcher } = await waitingOn(pickFile);
  await thread.respond(await watcher.until((state) => state.pendingActions[0]), { output: { name: "by hand" } });
  expect((await run.wait()).text).toContain("by hand");
});

test("a stop aborts a running client tool", async () => {
  const { thread } = await waitingOn(pickFile);
  const signal = await new Promise<AbortSignal>((started) => {
    onTestFinished(thread.serveTools({ pickFile: (_, context) => new Promise(() => started(context.signal)) }));
  });
  await thread.stop();
  await expect.poll(() => signal.aborted).toBe(true);
});
