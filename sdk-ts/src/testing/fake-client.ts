import { createClient, type SubthreadClient } from "../client/client.js";
import type { SocketClass } from "../client/options.js";
import type { Address } from "../client/watches.js";
import type { AgentId, AppContract, CommandName } from "../contract.js";
import type { ErrorInfo } from "../wire.gen.js";
import { type FakeRequest, FakeServer } from "./fake-server.js";
import type { FakeThread } from "./fake-thread.js";

type Handler<Command extends { input: unknown; output: unknown }> = (
  input: Command["input"],
) => Command["output"] | Promise<Command["output"]>;

/** The real client, joined to a server in memory whose agents a test plays. */
export type FakeClient<App extends AppContract = AppContract> = {
  /** Give it to the Provider. */
  client: SubthreadClient<App>;
  /** The server's side of a thread. */
  thread<Id extends AgentId<App>>(agent: Id, threadId: string): FakeThread<App["agents"][Id]>;
  /** Says what a command does. */
  onCommand<Id extends AgentId<App>, Name extends CommandName<App["agents"][Id]>>(
    agent: Id,
    name: Name,
    handler: Handler<App["agents"][Id]["commands"][Name]>,
  ): void;
  /** Refuses the next request. */
  failNext(error: ErrorInfo): void;
  /** Cuts the socket. The client reconnects by itself. */
  dropSocket(): void;
  /** Every request so far, oldest first. */
  readonly requests: readonly FakeRequest[];
  /** The threads that are being watched. */
  readonly watched: readonly Address[];
};

/** Makes a client for component tests. It needs no server and no network. */
export function createFakeClient<App extends AppContract = AppContract>(
  options: { agent?: AgentId<App> } = {},
): FakeClient<App> {
  const server = new FakeServer();
  // Called with `new`, which an arrow function refuses.
  function connect(): unknown {
    return server.connect();
  }
  return {
    client: createClient<App>({
      ...options,
      url: "http://subthread.invalid",
      retries: 0,
      fetch: (url, init) => server.fetch(url, init),
      WebSocket: connect as unknown as SocketClass,
    }),
    thread: (agent, threadId) => server.thread({ agent, threadId }) as never,
    onCommand: (agent, name, handler) => void server.commands.set(`${agent}/${name}`, handler),
    failNext: (error) => void server.failures.push(error),
    dropSocket: () => server.dropSockets(),
    requests: server.requests,
    get watched() {
      return server.watched;
    },
  };
}
