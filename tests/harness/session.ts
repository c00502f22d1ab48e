import {
  type AgentContract,
  type ClientOptions,
  createClient,
  createId,
  type ThreadClient,
  type ThreadState,
  textOf,
} from "subthread";
import { droppableSockets } from "subthread/testing";
import { expect, onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import type { App } from "../fixture/app.gen.js";
import { wait } from "./script.js";
import type { Server } from "./server.js";

/** A client in a tenant of its own, unless it is given a token, with a new thread of the agent `support`. */
export function connect(server: Server, options: Partial<ClientOptions<"support">> & { threadId?: string } = {}) {
  const { token = `${createId()}:ada`, threadId } = options;
  const sockets = droppableSockets(WebSocket);
  const client = createClient<App, "support">({
    url: server.url,
    agent: "support",
    WebSocket: sockets.WebSocket,
    ...options,
    token,
  });
  const thread = client.thread(threadId);
  return {
    client,
    thread,
    sockets,
    token,
    /** The same user and thread, through another client. */
    anotherTab: () => connect(server, { token, threadId: thread.threadId }),
    /** A piece of script that pauses the model, and the function that lets it go on. */
    gate() {
      const name = createId();
      return { pause: wait(name), open: () => client.command("openGate", name) };
    },
  };
}

/** Watches a thread until the test ends. */
export function watch<C extends AgentContract>(thread: ThreadClient<C>) {
  const states: ThreadState<C>[] = [];
  onTestFinished(thread.watch((state) => states.push(state)));
  return {
    states,
    /** Waits until the latest state gives something, and returns that. */
    async until<T>(find: (state: ThreadState<C>) => T): Promise<Exclude<NonNullable<T>, false>> {
      let found: T | undefined;
      await expect.poll(() => (found = states.slice(-1).map(find)[0]), { message: `${find}` }).toBeTruthy();
      return found as Exclude<NonNullable<T>, false>;
    },
    /** Waits until the watcher holds exactly what is stored. */
    converged: () => vi.waitFor(async () => expect(states.at(-1)).toEqual(await thread.refresh()), 20_000),
  };
}

/** What the agent has written, a message at a time. */
export function answers<C extends AgentContract>({ messages }: ThreadState<C>): string[] {
  return messages
    .filter(({ role }) => role === "assistant")
    .map(textOf)
    .filter(Boolean);
}
