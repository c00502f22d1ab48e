// What the fake server answers on a thread's routes.
import { isSettled } from "../client/run.js";
import { SubthreadError } from "../errors.js";
import { textOf } from "../parts.js";
import type * as wire from "../wire.gen.js";
import type { FakeThread } from "./fake-thread.js";

const PAGE_SIZE = 100;

/** The thread with one page of its messages, as a server gives it. */
export function pageOf({ state }: FakeThread, before = Number.POSITIVE_INFINITY): wire.ThreadState {
  const older = state.messages.filter(({ position }) => position < before);
  const messages = older.slice(-PAGE_SIZE);
  return { ...state, messages, before: older.length > PAGE_SIZE ? messages[0]?.position : undefined };
}

/** Every body that a thread's routes take. */
type Body = wire.SendInput & wire.TriggerInput & wire.Rename & wire.Answer;

/** Answers one request to a thread. `route` is what follows the thread's id in the path. */
export async function answer(
  thread: FakeThread,
  method: string,
  [route = method, id = "", claim]: string[],
  query: URLSearchParams,
  body: Body,
): Promise<unknown> {
  if (route === "messages" || route === "trigger") return { runId: accept(thread, body) };
  if (!thread.state.thread) throw new SubthreadError("thread_not_found", "There is no such thread.");
  switch (route) {
    case "GET":
      return pageOf(thread, Number(query.get("before") ?? Number.POSITIVE_INFINITY));
    case "PATCH":
      return thread.describe({ title: body.title }).state.thread;
    case "DELETE":
      return thread.clear();
    case "stop": {
      const cancelled = thread.state.runs.filter((run) => !isSettled(run)).map((run) => run.runId);
      if (cancelled.length > 0) thread.settle("cancelled");
      return { cancelled };
    }
    case "regenerate": {
      const { messages } = thread.state;
      const replaced = messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);
      return {
        runId: thread.apply(...replaced.map(({ id }): wire.Op => ({ op: "remove", messageId: id }))).run().runId,
      };
    }
    case "actions":
      if (thread.takeAction(id, claim ? "claim" : body)) return {};
      throw new SubthreadError("action_closed", "The action is no longer open.");
    case "runs":
      return runState(thread, id, query.has("wait"));
    default:
      throw new SubthreadError("not_found", `The fake server has no route ${route}.`);
  }
}

function accept(
  thread: FakeThread,
  { messageId: id, text, files = [], metadata, notification, hidden, data }: Body,
): string {
  const known = thread.state.messages.find((message) => message.id === id);
  if (known) return known.runId;
  if (notification === undefined) {
    if (!thread.state.thread) thread.describe({ title: text });
    const parts = files.map((file): wire.Part => ({ ...file, type: "file" }));
    return thread.user(text, { id, metadata, parts: text ? [...parts, { type: "text", text }] : parts }).runId;
  }
  return hidden === false ? thread.user(notification, { id, trigger: { data } }).runId : thread.run().runId;
}

async function runState(thread: FakeThread, runId: string, wait: boolean): Promise<wire.RunState> {
  for (;;) {
    const run = thread.state.runs.find((each) => each.runId === runId);
    if (!run) throw new SubthreadError("run_not_found", "There is no such run.");
    const answers = thread.state.messages.filter((message) => message.runId === runId && message.role === "assistant");
    if (!wait || isSettled(run)) return { ...run, text: answers.map(textOf).findLast(Boolean) ?? "" };
    await new Promise<void>((resolve) => {
      const remove = thread.changes.add(() => resolve(remove()));
    });
  }
}
