// @vitest-environment happy-dom
import { cleanup, fireEvent, render, screen, waitFor } from "@testing-library/react";
import { memo, type ReactNode, StrictMode } from "react";
import { hydrateRoot } from "react-dom/client";
import { renderToString } from "react-dom/server";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { ThreadBusyError, textOf } from "../src/index.js";
import * as untyped from "../src/react/index.js";
import { createFakeClient, type FakeClient } from "../src/testing/index.js";
import type { App } from "./app.js";
import { Desk, Researcher, Subthread, Support, SupportTranscript } from "./desk.js";

type Contract = App["agents"]["support"];
let fake: FakeClient<App>;
let chat: untyped.UseChatResult<Contract>;

beforeEach(() => {
  fake = createFakeClient<App>();
});
afterEach(cleanup);

function Probe() {
  chat = Support.useChat();
  return <SupportTranscript />;
}

const page = (props: Partial<untyped.ThreadProviderProps<Contract>> = {}, children: ReactNode = <Probe />) => (
  <StrictMode>
    <Subthread.Provider client={fake.client}>
      <Support.ThreadProvider threadId="t" {...props}>
        {children}
      </Support.ThreadProvider>
    </Subthread.Provider>
  </StrictMode>
);
const live = () => waitFor(() => expect(chat.connection).toBe("live"));
const watchedIds = () => fake.watched.map(({ threadId }) => threadId);

test("StrictMode leaves one live subscription, and none after unmounting", async () => {
  const view = render(page());
  expect(chat.isLoading).toBe(true);
  await live();
  expect(watchedIds()).toEqual(["t"]);
  fake.thread("support", "t").stream("Hel").stream("lo");
  await screen.findByText("Hello");
  view.unmount();
  await waitFor(() => expect(watchedIds()).toEqual([]));
});

test("a send shows at once, carries the latest clientData, and is replaced by the stored message", async () => {
  const view = render(page({ clientData: { page: "/old" } }));
  await live();
  view.rerender(page({ clientData: { page: "/new" } }));
  render(
    <button type="button" onClick={() => chat.send("Hi")}>
      Send
    </button>,
  );
  fireEvent.click(screen.getByText("Send"));
  expect(chat).toMatchObject({ status: "running", messages: [{ optimistic: true }] });
  const row = screen.getByText("Hi");

  await waitFor(() => expect(chat.messages).toMatchObject([{ position: 1 }]));
  expect(screen.getByText("Hi")).toBe(row);
  expect(fake.requests[0]?.body).toEqual({ text: "Hi", messageId: chat.messages[0]?.id, clientData: { page: "/new" } });
});

test("a refused send is taken back and shown as the error", async () => {
  render(page());
  fake.failNext({ code: "thread_busy", message: "Busy." });
  void chat.send("Hi");
  await waitFor(() => expect(chat.error).toBeInstanceOf(ThreadBusyError));
  expect(chat).toMatchObject({ status: "idle", messages: [] });
  chat.clearError();
  await waitFor(() => expect(chat.error).toBeUndefined());
});

test("a failed run is the error until another run starts", async () => {
  const thread = fake.thread("support", "t");
  thread.user("Hi");
  thread.settle("failed", { code: "model_error", message: "The model failed." });
  render(page());
  await waitFor(() => expect(chat.error).toMatchObject({ code: "model_error", message: "The model failed." }));
  await chat.regenerate();
  await waitFor(() => expect(chat).toMatchObject({ status: "running", error: undefined }));
});

test("a stop straight after two sends reaches the server after both", async () => {
  render(page());
  void chat.send("One");
  void chat.send("Two");
  expect((await chat.stop()).cancelled).toHaveLength(1);
  expect(fake.requests.map(({ body }) => body)).toMatchObject([{ text: "One" }, { text: "Two" }, {}]);
});

test("a read-only thread refuses actions and runs no client tool", async () => {
  const pickFile = vi.fn();
  void fake.thread("support", "t").call("pickFile", { accept: "pdf" }).askClient();
  render(page({ readOnly: true, clientTools: { pickFile } }));
  await live();
  await expect(chat.send("Hi")).rejects.toMatchObject({ code: "forbidden" });
  expect(pickFile).not.toHaveBeenCalled();
  expect(fake.requests).toEqual([]);
});

test("2,000 deltas at once render only their own message, a few times", async () => {
  const thread = fake.thread("support", "t");
  const question = thread.user("Question");
  thread.stream(">");
  const rendered: string[] = [];
  const Row = memo(({ id }: { id: string }) => {
    rendered.push(id === question.id ? "question" : "answer");
    const message = Support.useMessage(id);
    return <p>{message && textOf(message)}</p>;
  });
  const List = () => {
    rendered.push("list");
    return Support.useMessageIds().map((id) => <Row key={id} id={id} />);
  };
  const Composer = () => {
    rendered.push("composer");
    Support.useChatActions();
    return Support.useChatSelector(({ status, error }) => ({ status, error })).status;
  };
  render(
    <Subthread.Provider client={fake.client}>
      <Support.ThreadProvider threadId="t">
        <List />
        <Composer />
      </Support.ThreadProvider>
    </Subthread.Provider>,
  );
  await screen.findByText(">");

  rendered.length = 0;
  for (let delta = 0; delta < 2000; delta++) thread.stream("x");
  await screen.findByText(`>${"x".repeat(2000)}`);
  expect(rendered).toEqual(["answer"]);
});

test("a closed card costs no subscription, and an open one shows the child with its own renderers", async () => {
  const call = fake.thread("support", "t").call("subagent", { agent: "researcher", task: "Look" });
  call.subagent({ agent: "researcher", agentId: "researcher", threadId: "child" });
  const child = fake.thread("researcher", "child");
  child.call("searchDocuments", { query: "refunds" }).finish({ hits: ["policy.md"] });
  render(<Desk client={fake.client} threadId="t" />);
  const card = await screen.findByText("researcher: running");
  expect(watchedIds()).toEqual(["t"]);

  fireEvent.click(card);
  await screen.findByText("Hits: policy.md");
  child.reply("Thirty days.");
  call.subagent({ agent: "researcher", threadId: "child", status: "completed" });
  await screen.findByText("Thirty days.");
  fireEvent.click(await screen.findByText("researcher: completed"));
  await waitFor(() => expect(watchedIds()).toEqual(["t"]));
});

test("a workflow's card lists its own children", async () => {
  const thread = fake.thread("support", "t");
  const call = thread.call("run_workflow", { code: "" });
  call.child({ agent: "digger", threadId: "a" }).child({ agent: "digger", threadId: "b" });
  call.child({ agent: "digger", threadId: "other", toolCallId: "another call" });
  call.child({ agent: "digger", threadId: "a", status: "completed", output: { claims: ["Found"] } });
  render(page());
  const items = await screen.findAllByRole("listitem");
  expect(items.map((item) => item.textContent)).toEqual(["digger: Found", "digger: running"]);
});

test("a renderer approves with edited input, and denies with a reason", async () => {
  const thread = fake.thread("support", "t");
  render(page());
  const first = thread.call("refund", { amount: 80 }).askApproval();
  fireEvent.click(await screen.findByText("Refund half"));
  expect(await first).toEqual({ decision: "approve", input: { amount: 40 } });
  await screen.findByText("Refund: input-available");

  const second = thread.call("refund", { amount: 900 }).askApproval();
  fireEvent.click(await screen.findByText("Refuse"));
  expect(await second).toEqual({ decision: "deny", reason: "Too much" });
  await screen.findByText("Refund: output-denied");
});

test("a slow client tool answers the thread that asked, after the user has opened another", async () => {
  let finish = (_: { name: string }) => {};
  const pickFile = vi.fn(() => new Promise<{ name: string }>((resolve) => (finish = resolve)));
  const answer = fake.thread("support", "a").call("pickFile", { accept: "pdf" }).askClient();
  const view = render(page({ threadId: "a", clientTools: { pickFile } }));
  await waitFor(() => expect(pickFile).toHaveBeenCalled());
  view.rerender(page({ threadId: "b", clientTools: { pickFile } }));
  expect(chat.messages).toEqual([]);
  await live();

  finish({ name: "a.pdf" });
  expect(await answer).toEqual({ output: { name: "a.pdf" } });
  expect(pickFile).toHaveBeenCalledTimes(1);
  await waitFor(() => expect(watchedIds()).toEqual(["b"]));
});

test("a child's client tool runs from the root while its card is closed", async () => {
  render(page());
  const ids = { actionId: "a", threadId: "child", runId: "r", toolCallId: "c", createdAt: 0 };
  const action = { ...ids, kind: "client", agent: "researcher", toolName: "locate", input: null } as const;
  expect(await fake.thread("support", "t").ask(action)).toEqual({ output: "Oslo" });
});

test("untyped parts draw any agent: declared renderers first, then the fallback", async () => {
  const child = fake.thread("researcher", "child");
  child.call("searchDocuments", { query: "" }).finish({ hits: ["a.md"] });
  child.call("locate", null);
  child.call("searchDocuments", null as never).fail("Bad input.", "invalid_tool_call");
  const Fallback = ({ part }: untyped.ToolRenderProps) => <p>{`${untyped.toolNameOf(part)} ${part.state}`}</p>;
  const Any = () => {
    expect([Support.useChatActions().threadId, Researcher.useChatActions().threadId]).toEqual(["t", "child"]);
    return untyped
      .useChat()
      .messages.flatMap((message) =>
        message.parts
          .filter(untyped.isToolPart)
          .map((part) => <untyped.Tool key={part.toolCallId} message={message} part={part} fallback={Fallback} />),
      );
  };
  const nested = (
    <untyped.ThreadProvider agent="researcher" threadId="child" readOnly>
      <Any />
    </untyped.ThreadProvider>
  );
  const { container } = render(page({}, nested));
  await waitFor(() =>
    expect(container.textContent).toBe("Hits: a.mdlocate input-availablesearchDocuments output-error"),
  );
});

test("a hook outside its agent's provider says which is missing", () => {
  const Lost = () => Researcher.useChat().status;
  expect(() => renderToString(page({}, <Lost />))).toThrow('<ThreadProvider> of the agent "researcher"');
});

test("a server renders the initial state with no I/O, and hydration goes live from it", async () => {
  const thread = fake.thread("support", "t").stream("Rendered");
  const initialState = await fake.client.agent("support").thread("t").refresh();
  const container = document.body.appendChild(document.createElement("div"));
  container.innerHTML = renderToString(page({ initialState }));
  expect(container.textContent).toBe("Rendered");
  expect([fake.requests.length, fake.watched.length]).toEqual([1, 0]);

  const onRecoverableError = vi.fn();
  const root = hydrateRoot(container, page({ initialState }), { onRecoverableError });
  onTestFinished(() => root.unmount());
  thread.stream(" and live");
  await screen.findByText("Rendered and live");
  expect(onRecoverableError).not.toHaveBeenCalled();
});

test("loadOlder adds a page", async () => {
  for (let n = 0; n < 130; n++) fake.thread("support", "t").user(`Message ${n}`);
  render(page());
  await live();
  expect([chat.messages.length, chat.hasOlder]).toEqual([100, true]);
  await chat.loadOlder();
  await screen.findByText("Message 0");
  expect([chat.messages.length, chat.hasOlder, chat.isLoadingOlder]).toEqual([130, false, false]);
});

test("the thread list is fresh after a send, a settled run and window focus, and pages", async () => {
  let list: untyped.UseThreadsResult;
  const Sidebar = () => {
    list = Support.useThreads({ limit: 1 });
    return <Probe />;
  };
  const shows = (...rows: string[]) =>
    waitFor(() => expect(list.threads.map(({ title, status }) => `${title} ${status}`)).toEqual(rows));
  render(page({}, <Sidebar />));
  await waitFor(() => expect(list.isLoading).toBe(false));
  expect(fake.requests).toHaveLength(1);

  await chat.send("First");
  await shows("First running");
  fake.thread("support", "t").reply("Done");
  await shows("First idle");
  fake.thread("support", "elsewhere").describe({ title: "Second" });
  window.dispatchEvent(new Event("focus"));
  await shows("Second idle");
  await waitFor(() => list.loadMore());
  await shows("Second idle", "First idle");
  await waitFor(() => expect(list.hasMore).toBe(false));
});
