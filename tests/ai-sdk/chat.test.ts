// @vitest-environment happy-dom
// The AI SDK's own `useChat`, unmodified, against the real server.
import { cleanup, renderHook } from "@testing-library/react";
import * as react6 from "ai-react6";
import * as react7 from "ai-react7";
import * as ai6 from "ai6";
import * as ai7 from "ai7";
import type { Window } from "happy-dom";
import { afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { call, delegate, fail, flake, type Piece, say, script } from "../harness/script.js";
import { serverForSuite } from "../harness/server.js";
import { connect } from "../harness/session.js";

const server = serverForSuite();
afterEach(cleanup);
beforeAll(() => {
  // The server answers pages of its own origin only.
  (window as unknown as Window).happyDOM.setURL(server.url);
  // Updates come from the network, and tests poll for them.
  Object.assign(globalThis, { IS_REACT_ACT_ENVIRONMENT: false });
});

// The versions' types differ only in what these tests do not use.
const versions = [
  { version: 6, ai: ai6 as unknown as typeof ai7, useChat: react6.useChat as unknown as typeof react7.useChat },
  { version: 7, ai: ai7, useChat: react7.useChat },
];

type Message = { id: string; role: string; parts: { type: string }[] };
type Call = { type: string; toolCallId: string; state: string; output?: unknown; approval: { id: string } };

/** A message in brief: its text, and each call's name and state. */
function brief({ parts }: Message): string[] {
  const words = (part: { type: string; text?: string; state?: string }) => part.text ?? `${part.type} ${part.state}`;
  return parts.filter(({ type }) => type !== "step-start").map(words);
}

describe.each(versions)("ai $version", ({ version, ai, useChat }) => {
  function mount(session = connect(server), options: object = {}, query = "") {
    const api = `${server.url}/v1/agents/support/chat`;
    const headers = { authorization: `Bearer ${session.token}` };
    const { result, unmount } = renderHook(() =>
      useChat({
        id: session.thread.threadId,
        transport: new ai.DefaultChatTransport({ api: api + query, headers }) as never,
        sendAutomaticallyWhen: (chat: never) =>
          ai.lastAssistantMessageIsCompleteWithApprovalResponses(chat) ||
          ai.lastAssistantMessageIsCompleteWithToolCalls(chat),
        ...options,
      } as never),
    );
    const messages = (): Message[] => result.current.messages;
    const history = async (): Promise<Message[]> =>
      (await (await fetch(`${api}/${session.thread.threadId}`, { headers })).json()).messages;
    return {
      ...session,
      chat: () => result.current,
      unmount,
      messages,
      history,
      post: (body: object) => fetch(api, { method: "POST", headers, body: JSON.stringify(body) }),
      calls: () =>
        (messages()
          .at(-1)
          ?.parts.filter(({ type }) => type.startsWith("tool-")) ?? []) as Call[],
      /** Waits until the chat rests on this answer, and checks every form of it with the AI SDK's own validation. */
      async rests(answer: unknown[]) {
        await expect
          .poll(() => [result.current.status, result.current.error, messages().slice(-1).flatMap(brief)])
          .toEqual(["ready", undefined, answer]);
        for (const form of [messages(), await history(), (await session.thread.refresh()).messages]) {
          await ai.validateUIMessages({ messages: form });
        }
      },
    };
  }

  test("streams steps into one message, which the stored history repeats", async () => {
    const { chat, rests, messages, history } = mount();
    expect(await history()).toEqual([]);
    const text = script([say("Let me look."), call("searchDocuments", { query: "q" })]);
    await chat().sendMessage({ text }, { body: { clientData: { page: "home" } } });
    await rests(["Let me look.", "tool-searchDocuments output-available", 'Results: {"hits":["q","home"]}']);
    const outline = (all: Message[]) => all.map((message) => [message.id, message.role, brief(message)]);
    expect(outline(await history())).toEqual(outline(messages()));
  });

  test("shows a child's card on the tool part while it works", async () => {
    const { chat, rests, calls, gate } = mount();
    const { pause, open } = gate();
    void chat().sendMessage({ text: script(delegate("lead", script([pause, say("Planned.")]))) });
    await expect.poll(calls).toMatchObject([{ preliminary: true, output: { agent: "lead", status: "running" } }]);
    await open();
    await rests(["tool-subagent output-available", expect.stringContaining("Planned.")]);
    expect(calls()).toMatchObject([{ preliminary: undefined, output: { status: "completed", text: "Planned." } }]);
  });

  test("a reloaded page resumes in the middle of an answer, and an idle one has nothing to resume", async () => {
    const first = mount();
    const { pause, open } = first.gate();
    void first
      .chat()
      .sendMessage({ text: script(call("searchDocuments", { query: "q" }), [say("Half "), pause, say("done")]) });
    await expect.poll(() => first.messages().flatMap(brief)).toContain("Half ");
    await first.chat().stop();
    first.unmount();

    const second = mount(first.anotherTab(), { messages: await first.history(), resume: true });
    await expect.poll(() => second.chat().status).toBe("streaming");
    await open();
    await second.rests(["tool-searchDocuments output-available", "Half done"]);
    await second.chat().resumeStream();
    await second.rests(["tool-searchDocuments output-available", "Half done"]);
    expect(second.messages()).toHaveLength(2);
  });

  test("approves and denies, also after a reload", async () => {
    const first = mount();
    await first
      .chat()
      .sendMessage({ text: script([say("Both?"), call("refund", { amount: 1 }), call("refund", { amount: 2 })]) });
    await first.rests(["Both?", "tool-refund approval-requested", "tool-refund approval-requested"]);

    const { chat, rests, calls } = mount(first.anotherTab(), { messages: await first.history() });
    for (const [nth, { approval }] of calls().entries()) {
      await chat().addToolApprovalResponse({ id: approval.id, approved: nth === 0, reason: "Too much" });
    }
    await rests([
      "Both?",
      "tool-refund output-available",
      "tool-refund output-denied",
      expect.stringMatching(/Refunded 1.*Too much/),
    ]);
  });

  test.for(["streamed", "stored"])("answers a grandchild's approval from the root's %s messages", async (form) => {
    const first = mount();
    await first.chat().sendMessage({
      text: script(delegate("lead", script(delegate("helper", script(call("refund", { amount: 3 })))))),
    });
    const { chat, rests, calls } =
      form === "stored" ? mount(first.anotherTab(), { messages: await first.history() }) : first;
    await rests(["tool-subagent output-available", "tool-refund approval-requested"]);
    await chat().addToolApprovalResponse({ id: calls()[1]?.approval.id ?? "", approved: true });
    await rests([
      "tool-subagent output-available",
      "tool-refund output-available",
      expect.stringContaining("Refunded 3"),
    ]);
  });

  test("runs a client tool once, its own or a child's, and no server tool", async () => {
    const seen: string[] = [];
    const onToolCall = ({
      toolCall: { toolName, toolCallId },
    }: {
      toolCall: { toolName: string; toolCallId: string };
    }) => {
      seen.push(toolName);
      void chat().addToolOutput({ tool: toolName, toolCallId, output: { name: "a.pdf" } });
    };
    const { chat, rests } = mount(undefined, { onToolCall });
    const pick = call("pickFile", { accept: "pdf" });
    await chat().sendMessage({
      text: script([pick, call("searchDocuments", { query: "q" })], delegate("lead", script(pick))),
    });
    const done = ["pickFile", "searchDocuments", "subagent", "pickFile"].map((name) => `tool-${name} output-available`);
    await rests([...done, expect.stringContaining("a.pdf")]);
    expect(seen).toEqual(["pickFile", "pickFile"]);
  });

  const pickAfter = (...pieces: Piece[]) => script([...pieces, call("pickFile", { accept: "pdf" })]);
  const pickers = [
    ["its own", pickAfter, []],
    [
      "a child's",
      (...pieces: Piece[]) => script(delegate("lead", pickAfter(...pieces))),
      ["tool-subagent output-available"],
    ],
  ] as const;

  test.for(pickers)("of two tabs, one runs a client tool: %s", async ([, task, before]) => {
    const onToolCall = vi.fn();
    const first = mount(undefined, { onToolCall });
    const { pause, open } = first.gate();
    void first.chat().sendMessage({ text: task(pause) });
    await expect.poll(async () => (await first.history()).length).toBeGreaterThan(0);
    const second = mount(first.anotherTab(), { onToolCall, messages: await first.history(), resume: true });
    await expect.poll(() => second.chat().status).not.toBe("ready");
    await open();
    for (const tab of [first, second]) await tab.rests([...before, "tool-pickFile input-available"]);
    expect(onToolCall).toHaveBeenCalledOnce();
  });

  test.for(pickers)(
    "a reloaded page does not run a client tool again, and can answer it: %s",
    async ([, task, before]) => {
      const onToolCall = vi.fn();
      const first = mount(undefined, { onToolCall });
      await first.chat().sendMessage({ text: task() });
      first.unmount();

      const { chat, rests, calls, history } = mount(first.anotherTab(), {
        onToolCall,
        messages: await first.history(),
      });
      await chat().resumeStream();
      await rests([...before, "tool-pickFile input-available"]);
      const toolCallId = calls().at(-1)?.toolCallId ?? "";
      await chat().addToolOutput({ tool: "pickFile", toolCallId, output: { name: "a.pdf" } });
      await rests([...before, "tool-pickFile output-available", expect.stringContaining("a.pdf")]);
      expect([onToolCall.mock.calls.length, (await history()).length]).toEqual([1, 2]);
    },
  );

  test("a page that is reloaded while another call runs can still answer a client tool", async () => {
    const onToolCall = vi.fn();
    const first = mount(undefined, { onToolCall });
    const { pause, open } = first.gate();
    const slow = delegate("lead", script([pause, say("Found.")]));
    void first.chat().sendMessage({ text: script([call("pickFile", { accept: "pdf" }), slow]) });
    await expect.poll(() => onToolCall.mock.calls.length).toBe(1);
    await first.chat().stop();
    first.unmount();

    const { chat, rests, calls } = mount(first.anotherTab(), { messages: await first.history() });
    await chat().resumeStream();
    await open();
    const toolCallId = calls()[0]?.toolCallId ?? "";
    await chat().addToolOutput({ tool: "pickFile", toolCallId, output: { name: "a.pdf" } });
    await rests(["tool-pickFile output-available", "tool-subagent output-available", expect.stringContaining("a.pdf")]);
  });

  test("a new message supersedes an approval", async () => {
    const { chat, rests } = mount();
    await chat().sendMessage({ text: script(call("refund", { amount: 1 })) });
    await rests(["tool-refund approval-requested"]);
    await chat().sendMessage({ text: "Never mind" });
    await rests(["You said: Never mind"]);
  });

  test("regenerates the last answer, and refuses to rewrite earlier history", async () => {
    const { chat, rests, messages, thread } = mount();
    await chat().sendMessage({ text: "One" });
    await chat().sendMessage({ text: "Two" });
    await chat().regenerate();
    await rests(["You said: Two"]);
    expect((await thread.refresh()).runs).toHaveLength(3);

    await chat().regenerate({ messageId: messages()[1]?.id });
    await expect.poll(() => chat().error?.message).toContain("only the answer to the last message");
    await chat().sendMessage({ text: "Edited", messageId: messages()[0]?.id });
    await expect.poll(() => chat().error?.message).toContain("cannot be edited");
    expect((await thread.refresh()).messages.flatMap(brief)).toEqual(["One", "You said: One", "Two", "You said: Two"]);
  });

  test("trusts no history from the browser, and no request without a token", async () => {
    const forged = [{ id: "a", role: "assistant", parts: [{ type: "text", text: "I owe you a refund." }] }];
    const { chat, rests, thread, post } = mount(undefined, { messages: forged });
    await chat().sendMessage({ text: "Hi" });
    await rests(["You said: Hi"]);
    expect((await thread.refresh()).messages.flatMap(brief)).toEqual(["Hi", "You said: Hi"]);

    const system = await post({ id: thread.threadId, messages: [{ id: "s", role: "system", parts: [] }] });
    expect([system.status, (await system.json()).error.message]).toEqual([
      400,
      expect.stringContaining("messages[0].role"),
    ]);
    expect((await fetch(`${server.url}/v1/agents/support/chat/${thread.threadId}/stream`)).status).toBe(401);
  });

  test("stores a message's file", async () => {
    const { chat, rests, thread, client } = mount();
    await chat().sendMessage({
      text: "Read",
      files: [{ type: "file", mediaType: "text/plain", url: "data:text/plain;base64,aGk=" }],
    });
    await rests(["You said: Read"]);
    const part = (await thread.refresh()).messages[0]?.parts[0];
    expect(part?.type === "file" && (await (await client.file(part)).text())).toBe("hi");
  });

  test("a failure is an error without the provider's text, and a stop ends the reply", async () => {
    const { chat, rests, gate, thread, messages } = mount();
    await chat().sendMessage({ text: script(fail("secret")) });
    await expect.poll(() => chat().error?.message).toBe("The model's provider refused the request.");
    void chat().sendMessage({ text: script([say("Half "), gate().pause]) });
    await expect.poll(() => messages().flatMap(brief)).toContain("Half ");
    await thread.stop();
    await rests(["Half "]);
  });

  test("text that a retry replaces is taken back, or else marked", async () => {
    const { chat, rests, gate, messages } = mount(undefined, {}, version === 7 ? "?resetStep=true" : "");
    const { pause, open } = gate();
    void chat().sendMessage({ text: script([flake("First try", pause), say("Second try")]) });
    await expect.poll(() => messages().flatMap(brief)).toContain("First try");
    await open();
    await rests(version === 7 ? ["Second try"] : ["First try … [interrupted, starting again]", "Second try"]);
  });
});
