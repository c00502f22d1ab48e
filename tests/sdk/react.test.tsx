// @vitest-environment happy-dom
import { act, cleanup, configure, fireEvent, render, screen, waitFor } from "@testing-library/react";
import type { Window } from "happy-dom";
import { Profiler, type ReactNode, StrictMode, useState } from "react";
import { renderToString } from "react-dom/server";
import { type SubagentData, ThreadAgentMismatchError, ThreadBusyError, textOf } from "subthread";
import {
  createSubthreadReact,
  isToolPart,
  ThreadProvider,
  type ThreadProviderProps,
  Tool,
  type ToolRenderProps,
  type UseChatResult,
  useMessage,
  useMessageIds,
  useSubagents,
} from "subthread/react";
import { afterEach, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { WebSocket } from "ws";
import type { App } from "../fixture/app.gen.js";
import { call, delegate, say, script } from "../harness/script.js";
import { serverForSuite } from "../harness/server.js";
import { connect } from "../harness/session.js";

type Contract = App["agents"]["support"];
type Session = ReturnType<typeof connect>;

const server = serverForSuite();
configure({ asyncUtilTimeout: 20_000 });
afterEach(cleanup);
// The server answers pages of its own origin only.
beforeAll(() => (window as unknown as Window).happyDOM.setURL(server.url));

const Subthread = createSubthreadReact<App>();
const Support = Subthread.agent("support", {
  toolRenderers: {
    searchDocuments: ({ part }) => part.state === "output-available" && <p>Hits: {part.output.hits.join()}</p>,
    fanOut: (tool): ReactNode =>
      Support.useSubagents(tool).map((child) => <p key={child.runId}>{child.resultPreview}</p>),
    refund: ({ part, action, approve }) =>
      action && (
        <button type="button" onClick={() => approve({ input: { amount: part.input.amount / 2 } })}>
          Refund half
        </button>
      ),
  },
});

// These three know no agent, and draw cards at any depth.
function Transcript() {
  return useMessageIds().map((id) => <Row key={id} id={id} />);
}

function Row({ id }: { id: string }) {
  const message = useMessage(id);
  return message?.parts.map((part) => {
    if (isToolPart(part)) return <Tool key={part.toolCallId} message={message} part={part} fallback={Cards} />;
    return part.type === "text" && <p key="text">{part.text}</p>;
  });
}

function Cards(tool: ToolRenderProps) {
  return useSubagents(tool).map((child) => <Card key={child.runId} child={child} />);
}

function Card({ child: { agent, agentId, threadId, status } }: { child: SubagentData }) {
  const [open, setOpen] = useState(false);
  return (
    <section>
      <button type="button" onClick={() => setOpen(!open)}>{`${agent}: ${status}`}</button>
      {open && agentId && (
        <ThreadProvider agent={agentId} threadId={threadId} readOnly>
          <Transcript />
        </ThreadProvider>
      )}
    </section>
  );
}

let chat: UseChatResult<Contract>;

function Conversation() {
  chat = Support.useChat();
  const { threads } = Support.useThreads();
  return (
    <>
      <nav>{threads.map(({ title, status }) => `${title} (${status})`).join()}</nav>
      <Transcript />
    </>
  );
}

const page = ({ client, thread }: Session, props?: Partial<ThreadProviderProps<Contract>>) => (
  <StrictMode>
    <Subthread.Provider client={client}>
      <Support.ThreadProvider threadId={thread.threadId} {...props}>
        <Conversation />
      </Support.ThreadProvider>
    </Subthread.Provider>
  </StrictMode>
);

test("a send is answered and listed, on one socket that closes with the page", async () => {
  const session = connect(server);
  const view = render(page(session));
  void chat.send("Hello");
  await screen.findByText("You said: Hello");
  await screen.findByText("Hello (idle)");
  expect(screen.getAllByText("Hello")).toHaveLength(1);
  expect(session.sockets.open).toBe(1);
  view.unmount();
  await waitFor(() => expect(session.sockets.open).toBe(0));
});

test("StrictMode mounts twice, and the server is asked for one watch", async () => {
  const sent = vi.spyOn(WebSocket.prototype, "send");
  onTestFinished(() => sent.mockRestore());
  render(page(connect(server)));
  await chat.send("Hello");
  await screen.findByText("You said: Hello");
  expect(sent.mock.calls.map(([frame]) => JSON.parse(`${frame}`).type)).toEqual(["hello", "watch"]);
});

test("2,000 deltas at once take few renders", async () => {
  const rendered = vi.fn();
  render(
    <Profiler id="page" onRender={rendered}>
      {page(connect(server))}
    </Profiler>,
  );
  const long = "word ".repeat(2000).trim();
  await chat.send(script(say(long)));
  await screen.findByText(long);
  expect(rendered.mock.calls.length).toBeLessThan(200);
});

test("renderers draw typed results, the provider's clientData and a call's many children", async () => {
  render(page(connect(server), { clientData: { page: "/orders" } }));
  await chat.send(script([call("searchDocuments", { query: "tax" }), call("fanOut", { tasks: ["a", "b"] })]));
  for (const text of ["Hits: tax,/orders", "You said: a", "You said: b"]) await screen.findByText(text);
});

test("cards open mid-stream at any depth, survive a reload, and stop from the root", async () => {
  const session = connect(server);
  const task = script(delegate("researcher", script([say("Half way "), session.gate().pause])));
  await session.thread.send(script(delegate("lead", task)));
  for (const tab of [session, session.anotherTab()]) {
    cleanup();
    render(page(tab));
    fireEvent.click(await screen.findByText("lead: running"));
    fireEvent.click(await screen.findByText("researcher: running"));
    await screen.findByText("Half way");
  }
  await chat.stop();
  for (const text of ["lead: cancelled", "researcher: cancelled", "Half way"]) await screen.findByText(text);
  await waitFor(() => expect(chat).toMatchObject({ status: "idle", error: undefined }));
});

test("a renderer answers its approval, and the root answers a child's", async () => {
  render(page(connect(server)));
  const refund = script(call("refund", { amount: 80 }));
  await chat.send(refund);
  fireEvent.click(await screen.findByText("Refund half"));
  await screen.findByText("Results: Refunded 40");

  const run = await chat.send(script(delegate("helper", refund)));
  await chat.deny(await waitFor(() => chat.childActions[0] ?? expect.fail("None waits.")), { reason: "Not today" });
  expect((await run.wait()).text).toContain("Not today");
});

test("a slow client tool starts in one thread; the user opens another; its result goes to the first", async () => {
  const session = connect(server);
  let finish = (_: { name: string }) => {};
  const clientTools = { pickFile: vi.fn(() => new Promise<{ name: string }>((resolve) => (finish = resolve))) };
  const view = render(page(session, { clientTools }));
  const run = await chat.send(script(call("pickFile", { accept: "pdf" })));
  await waitFor(() => expect(clientTools.pickFile).toHaveBeenCalled());
  view.rerender(page(session, { clientTools, threadId: "other" }));
  await waitFor(() => expect(chat.connection).toBe("live"));

  finish({ name: "late.pdf" });
  expect((await run.wait()).text).toContain("late.pdf");
  expect([chat.messages, clientTools.pickFile.mock.calls.length]).toEqual([[], 1]);
});

test("a send shows at once, queues behind a busy run, and leaves if it is refused", async () => {
  const session = connect(server);
  const { pause, open } = session.gate();
  render(page(session));
  await chat.send(script([pause, say("Done")]));
  act(() => void chat.send("Next"));
  expect(chat.messages.at(-1)).toMatchObject({ optimistic: true, parts: [{ text: "Next" }] });
  await waitFor(() => expect(chat.messages.at(-1)?.queued).toBe(true));

  await expect(chat.send({ text: "Refused", whenBusy: "reject" })).rejects.toBeInstanceOf(ThreadBusyError);
  await waitFor(() => expect(chat.error).toBeInstanceOf(ThreadBusyError));
  await open();
  await screen.findByText("You said: Next");
  expect(chat.messages.map(textOf).slice(1)).toEqual(["Done", "Next", "You said: Next"]);
});

test("the list takes up another tab's thread on focus, and a rename and a delete at once", async () => {
  const session = connect(server);
  render(page(session));
  await chat.send("Mine");
  await screen.findByText("Mine (idle)");
  await (await session.anotherTab().client.thread().send("Theirs")).wait();
  fireEvent.focus(window);
  await screen.findByText("Theirs (idle),Mine (idle)");
  await chat.rename("Renamed");
  await screen.findByText(/Renamed \(idle\)/);
  await chat.delete();
  await screen.findByText("Theirs (idle)");
});

test("regenerate, a trigger and a command go through the hook, and a read-only provider refuses them", async () => {
  const session = connect(server);
  const view = render(page(session));
  await (await chat.send("Hello")).wait();
  const { runId } = await chat.regenerate();
  await waitFor(() => expect(chat.messages).toMatchObject([{ role: "user" }, { role: "assistant", runId }]));
  await chat.trigger({ notification: "Shipped", hidden: false });
  await screen.findByText("Shipped");
  expect((await chat.command("escalate", { reason: "Late" })).threadId).toBe(session.thread.threadId);

  view.rerender(page(session, { readOnly: true }));
  await expect(chat.send("No")).rejects.toThrow(/read.?only/i);
  expect((await session.thread.refresh()).runs).toHaveLength(3);
});

test("loadOlder draws the page before", async () => {
  const session = connect(server);
  await session.thread.send("Oldest");
  const runs = await Promise.all(Array.from({ length: 50 }, () => session.thread.send("Later")));
  await Promise.all(runs.map((run) => run.wait()));
  render(page(session));
  await waitFor(() => expect(chat.hasOlder).toBe(true));
  await chat.loadOlder();
  await waitFor(() => expect([chat.hasOlder, chat.messages.length]).toEqual([false, 102]));
  screen.getByText("Oldest");
});

test("a refused token and another agent's thread are shown as the error", async () => {
  render(page(connect(server, { token: "wrong" })));
  await waitFor(() => expect(chat).toMatchObject({ isLoading: false, error: { code: "unauthorized" } }));
  cleanup();

  const session = connect(server);
  await (await session.thread.send(script(delegate("lead", "Hi")))).wait();
  const { items } = await session.client.agent("lead").threads.list({ parentThreadId: session.thread.threadId });
  render(page(session, { threadId: items[0]?.threadId }));
  await waitFor(() => expect(chat.error).toBeInstanceOf(ThreadAgentMismatchError));
});

test("a server renders the stored transcript", async () => {
  const session = connect(server);
  await (await session.thread.send("Hello")).wait();
  expect(renderToString(page(session, { initialState: await session.thread.refresh() }))).toContain("You said: Hello");
  expect(session.sockets.open).toBe(0);
});
