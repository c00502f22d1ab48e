import type { AgentContract, AgentId, AppContract, CommandName } from "../contract.js";
import { SubthreadError } from "../errors.js";
import { createId } from "../id.js";
import type { FilePart, ListQuery, Page, ThreadId, ThreadSummary } from "../wire.gen.js";
import { type CommandInput, runCommand } from "./command.js";
import { readFile } from "./files.js";
import { createLink, type Link } from "./link.js";
import { type ConnectionOptions, requireUrl } from "./options.js";
import { createThread, type ThreadClient } from "./thread.js";

/** An agent's threads. */
export type ThreadsClient = {
  /** One page of the visible threads, the latest changed first. */
  list(query?: ListQuery): Promise<Page<ThreadSummary>>;
  /** Calls the listener when this client changes a thread, or sees a watched one start, wait or settle. */
  onChange(listener: () => void): () => void;
};

/** One agent. */
export type AgentClient<C extends AgentContract = AgentContract> = {
  /** The thread with this id, or a new one with a random id. */
  thread(threadId?: ThreadId): ThreadClient<C>;
  readonly threads: ThreadsClient;
  /** Calls one of the agent's commands. */
  command<Name extends CommandName<C>>(
    name: Name,
    ...input: CommandInput<C, Name>
  ): Promise<C["commands"][Name]["output"]>;
};

/** A server's agents. The client itself stands for its default agent. */
export type SubthreadClient<
  App extends AppContract = AppContract,
  Default extends AgentId<App> = AgentId<App>,
> = AgentClient<App["agents"][Default]> & {
  // Not `AgentId<App>`: a compiler error would show that name, where this shows the ids.
  agent<Id extends keyof App["agents"] & string>(id: Id): AgentClient<App["agents"][Id]>;
  /** Reads a file part of any message. Only an image or a PDF keeps its type, so the Blob cannot run as a page. */
  file(part: FilePart): Promise<Blob>;
};

/** How to reach a server, and which agent `client.thread` and `client.threads` mean. */
export type ClientOptions<Default extends string = string> = ConnectionOptions & { agent?: Default };

/** Makes a client. It does no I/O until it is used, and holds a socket only while a thread is watched. */
export function createClient<App extends AppContract = AppContract, Default extends AgentId<App> = AgentId<App>>(
  options: ClientOptions<NoInfer<Default>>,
): SubthreadClient<App, Default> {
  requireUrl(options, "createClient");
  const link = createLink(options);
  const defaultAgent = (): string => {
    if (options.agent) return options.agent;
    throw new SubthreadError("invalid_request", "Name an agent: call client.agent(id), or give createClient an agent.");
  };
  const client: SubthreadClient = {
    ...createAgent(link, defaultAgent),
    agent: (id) => createAgent(link, () => id),
    file: (part) => readFile(link, part),
  };
  return client as unknown as SubthreadClient<App, Default>;
}

function createAgent(link: Link, agent: () => string): AgentClient {
  return {
    thread: (threadId = createId()) => createThread(link, { agent: agent(), threadId: threadId.toWellFormed() }),
    threads: {
      list: async (query) => link.request({ method: "GET", path: ["agents", agent(), "threads"], query }),
      onChange: (listener) => link.threadChanges.add(listener),
    },
    command: async (name, input?: unknown) => runCommand(link, agent(), name, input),
  };
}
