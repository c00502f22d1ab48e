import type { AgentContract, CommandName } from "../contract.js";
import type { SubthreadError } from "../errors.js";
import { createId } from "../id.js";
import { lookUp } from "../look-up.js";
import type { Regenerate, SendInput, ThreadState, TriggerInput } from "../state.js";
import type * as wire from "../wire.gen.js";
import { type CommandInput, runCommand } from "./command.js";
import type { Observed } from "./feed.js";
import { encodeFile } from "./files.js";
import type { Link } from "./link.js";
import { emptyState } from "./patch.js";
import { createRun, type RunClient } from "./run.js";
import { type ClientToolMap, type FindClientTool, serveTools } from "./tools.js";
import { type Address, threadPath } from "./watches.js";

/** An action of the thread or of a descendant, or its id. */
export type ActionRef = wire.ActionId | { actionId: wire.ActionId };

type InputFor<A> = A extends { input: infer Input } ? Input : unknown;

type OutputFor<C extends AgentContract, A> = A extends { toolName: infer Name extends keyof C["tools"] }
  ? C["tools"][Name]["output"]
  : unknown;

/** What changes a thread. Each resolves once the change is stored. */
export type ThreadActions<C extends AgentContract = AgentContract> = {
  /** Sends a user's message. The first makes the thread. It is repeated through an outage, and never stored twice. */
  send(input: string | SendInput<C>): Promise<RunClient<C>>;
  /** Wakes the thread without a user's message. */
  trigger(input: string | TriggerInput<C>): Promise<RunClient<C>>;
  /** Replaces the answer to the last user message. */
  regenerate(options?: Regenerate<C>): Promise<RunClient<C>>;
  /** Cancels the thread's runs; with `tree`, its background descendants too; with `runId`, that run alone. */
  stop(options?: wire.Stop): Promise<wire.Stopped>;
  /** Lets a call run, with the model's input or an edited one. */
  approve<A extends ActionRef>(action: A, options?: { input?: InputFor<A> }): Promise<void>;
  /** Refuses a call. The model is told the reason. */
  deny(action: ActionRef, options?: { reason?: string }): Promise<void>;
  /** Answers a client tool that a person completes, such as a form. */
  respond<A extends ActionRef>(action: A, answer: { output: OutputFor<C, A> } | { error: string }): Promise<void>;
  /** Calls one of the agent's commands for this thread. */
  command<Name extends CommandName<C>>(
    name: Name,
    ...input: CommandInput<C, Name>
  ): Promise<C["commands"][Name]["output"]>;
  rename(title: string): Promise<wire.ThreadSummary>;
  /** Stops and deletes the thread and its descendants. */
  delete(): Promise<void>;
};

/** One thread. Making it does no I/O, and the thread need not exist yet. */
export type ThreadClient<C extends AgentContract = AgentContract> = ThreadActions<C> & {
  readonly agent: C["id"];
  readonly threadId: wire.ThreadId;
  /** Reads the stored state, with the latest page of messages or the one `before` a position. */
  refresh(query?: wire.StateQuery): Promise<ThreadState<C>>;
  /** What a server renders first: `refresh`, except that a thread which has had no send is empty. */
  initialState(): Promise<ThreadState<C>>;
  /**
   * Calls the listener with the whole state, at first and after each change. Returns the function that ends the watch.
   * `onError` hears of refusals and lasting outages; by default they are logged.
   */
  watch(listener: (state: ThreadState<C>) => void, options?: { onError?(error: SubthreadError): void }): () => void;
  /** Like `watch`, but the listener also hears how the connection stands. */
  observe(listener: (observed: Observed<ThreadState<C>>) => void): () => void;
  /** Adds the previous page of messages to the state that watchers see. */
  loadOlder(): Promise<void>;
  /** Tries a broken watch again now. */
  reconnect(): void;
  /**
   * Runs the thread's client tools as they are called, and those of its descendants by their agent's id. Returns the
   * function that stops taking calls. A call that has begun is still answered.
   */
  serveTools(tools: ClientToolMap<C> | FindClientTool, childTools?: Record<string, ClientToolMap>): () => void;
  run(runId: wire.RunId): RunClient<C>;
};

export function createThread(link: Link, address: Address): ThreadClient {
  const path = threadPath(address);
  const run = (runId: wire.RunId): RunClient => createRun(link, address, runId);
  const observe: ThreadClient["observe"] = (listener) => link.watches.observe(address, listener);
  const post = <T>(route: string[], body: unknown, idempotent?: boolean): Promise<T> =>
    link.request({ method: "POST", path: [...path, ...route], body, idempotent });
  const submit = async (route: string, body: { messageId?: string }): Promise<RunClient> => {
    const { runId } = await post<wire.Accepted>([route], { ...body, messageId: body.messageId ?? createId() }, true);
    return run(runId);
  };
  const answer = async (action: ActionRef, body: Partial<Record<keyof wire.Answer, unknown>>): Promise<void> => {
    await post(["actions", typeof action === "string" ? action : action.actionId], body);
  };

  return {
    ...address,
    run,
    observe,
    async send(input) {
      const { files, text = "", ...rest } = toSendInput(input);
      const body = { ...rest, text, files: files && (await Promise.all(Array.from(files, encodeFile))) };
      return submit("messages", body);
    },
    trigger: (input) => submit("trigger", toTriggerInput(input)),
    // These name their fields, so that they can be event handlers as they stand.
    regenerate: async ({ clientData } = {}) => run((await post<wire.Accepted>(["regenerate"], { clientData })).runId),
    stop: ({ tree, runId } = {}) => post(["stop"], { tree, runId }, runId !== undefined),
    approve: (action, { input } = {}) => answer(action, { decision: "approve", input }),
    deny: (action, { reason } = {}) => answer(action, { decision: "deny", reason }),
    respond: (action, body) => answer(action, "error" in body ? body : { output: body.output ?? null }),
    command: (name, input?: unknown) => runCommand(link, address.agent, name, input, address.threadId),
    rename: (title) => link.request({ method: "PATCH", path, body: { title }, idempotent: true }),
    delete: () => link.request({ method: "DELETE", path }),
    refresh: ({ before } = {}) => link.request({ method: "GET", path, query: { before } }),
    initialState: () =>
      link.request<ThreadState>({ method: "GET", path }).catch((error: SubthreadError) => {
        if (error.code !== "thread_not_found") throw error;
        return emptyState;
      }),
    loadOlder: async () => link.watches.feed(address)?.loadOlder(),
    reconnect: () => link.watches.revive(address),
    watch(listener, { onError = console.error } = {}) {
      let last: Partial<Observed<ThreadState>> = {};
      return observe(({ state, error }) => {
        const previous = last;
        last = { state, error };
        if (state && state !== previous.state) listener(state);
        if (error && error.code !== previous.error?.code) onError(error);
      });
    },
    serveTools(tools, childTools) {
      const byName: FindClientTool = ({ threadId, agent, toolName }) =>
        lookUp(threadId === address.threadId ? (tools as ClientToolMap) : lookUp(childTools, agent), toolName);
      return serveTools(link, address, typeof tools === "function" ? tools : byName);
    },
  };
}

/** A send in its long form. */
export function toSendInput(input: string | SendInput): SendInput {
  return typeof input === "string" ? { text: input } : input;
}

/** A trigger in its long form. */
export function toTriggerInput(input: string | TriggerInput): TriggerInput {
  return typeof input === "string" ? { notification: input } : input;
}
