import type { Connection, Observed } from "../client/feed.js";
import { emptyState } from "../client/patch.js";
import { type ThreadActions, type ThreadClient, toSendInput, toTriggerInput } from "../client/thread.js";
import type { AgentContract } from "../contract.js";
import { createError, SubthreadError, toError } from "../errors.js";
import type { Run, ThreadState } from "../state.js";
import type { ThreadStatus } from "../wire.gen.js";
import { oncePerFrame } from "./frame.js";
import { indexMessages, type MessageIndex } from "./messages.js";
import { Outbox } from "./outbox.js";
import { createStore, type Store } from "./store.js";

/** All that a view of a thread shows. */
export type ChatState<C extends AgentContract = AgentContract> = Omit<ThreadState<C>, "before"> & {
  /** The thread's status. It is `running` from the moment of a send. */
  status: ThreadStatus;
  /** Why the last action failed, or else the watch, or else the last run. */
  error?: SubthreadError;
  connection: Connection;
  /** The first state has yet to come. */
  isLoading: boolean;
  hasOlder: boolean;
  isLoadingOlder: boolean;
};

/** What a view does to a thread. A failure shows as `error`, and rejects only for a caller who awaits it. */
export type ChatActions<C extends AgentContract = AgentContract> = ThreadActions<C> &
  Pick<ThreadClient<C>, "agent" | "threadId" | "loadOlder" | "reconnect"> & {
    readonly readOnly: boolean;
    /** Dismisses the failure of an action or of a run. */
    clearError(): void;
  };

/** A thread for a view: its state changes at most once a frame, and shows a send before the server has it. */
export type ChatStore<C extends AgentContract = AgentContract> = Store<ChatState<C>> &
  MessageIndex<C> & { readonly actions: ChatActions<C> };

/** How a store starts, and what it may do. */
export type ChatOptions<C extends AgentContract = AgentContract> = {
  /** Shown until the first snapshot, such as what a server rendered. */
  initialState?: ThreadState<C>;
  /** Refuses every action that would change the thread. */
  readOnly?: boolean;
  /** Gives the `clientData` of each send, trigger and regeneration that names none. */
  clientData?(): C["clientData"] | undefined;
};

/** Makes a store. It watches the thread while it has a subscriber. */
export function createChatStore<C extends AgentContract>(
  thread: ThreadClient<C>,
  options?: ChatOptions<C>,
): ChatStore<C>;
export function createChatStore(thread: ThreadClient, options: ChatOptions = {}): ChatStore {
  const { initialState, readOnly = false, clientData } = options;
  const outbox = new Outbox();
  let observed: Observed<ThreadState> = { state: initialState, connection: "connecting" };
  let actionError: SubthreadError | undefined;
  let lastRun: { run?: Run; error?: SubthreadError } = {};
  let isLoadingOlder = false;
  let turn: Promise<unknown> = Promise.resolve();

  const compute = (): ChatState => {
    const { before, ...state }: ThreadState = observed.state ?? emptyState;
    const run = state.runs.at(-1);
    if (run?.runId !== lastRun.run?.runId || run?.status !== lastRun.run?.status) {
      lastRun = { run, error: run?.status === "failed" && run.error ? createError(run.error) : undefined };
    }
    return {
      ...state,
      messages: outbox.after(state.messages),
      status: outbox.isEmpty ? (state.thread?.status ?? "idle") : "running",
      error: actionError ?? observed.error ?? (outbox.isEmpty ? lastRun.error : undefined),
      connection: observed.connection,
      isLoading: !observed.state && !observed.error,
      hasOlder: before !== undefined,
      isLoadingOlder,
    };
  };
  const publish = (): void => setState(compute());
  const publishSoon = oncePerFrame(publish);
  const [store, setState] = createStore(compute(), () =>
    thread.observe((next) => {
      if (next.connection === "live") outbox.reconcile(next.state?.messages ?? [], observed.connection !== "live");
      observed = { ...next, state: next.state ?? observed.state };
      publishSoon();
    }),
  );

  /** Shows the failure of some work as `error`, which also keeps it from being an unhandled rejection. */
  const report = <T>(work: () => Promise<T>): Promise<T> => {
    actionError = undefined;
    const result = work();
    publish();
    result.catch((thrown) => {
      actionError = toError(thrown, "invalid_request", "The action failed");
      publish();
    });
    return result;
  };
  const write =
    <Args extends unknown[], T>(act: (...args: Args) => Promise<T>) =>
    (...args: Args): Promise<T> =>
      report(async () => {
        if (readOnly) throw new SubthreadError("forbidden", "This view of the thread is read-only.");
        return act(...args);
      });
  /** Requests can overtake each other. These must not: two sends would swap, and a stop would miss its send. */
  const inTurn = <T>(work: () => Promise<T>): Promise<T> => {
    const result = turn.then(work);
    turn = result.catch(() => {});
    return result;
  };

  const actions: ChatActions = {
    agent: thread.agent,
    threadId: thread.threadId,
    readOnly,
    send: write((input) => {
      const message = { clientData: clientData?.(), ...toSendInput(input) };
      const sent = outbox.add(message, (identified) => inTurn(() => thread.send(identified)));
      outbox.reconcile(observed.state?.messages ?? [], false);
      return sent;
    }),
    trigger: write((input) => inTurn(() => thread.trigger({ clientData: clientData?.(), ...toTriggerInput(input) }))),
    regenerate: write((input) => inTurn(() => thread.regenerate({ clientData: input?.clientData ?? clientData?.() }))),
    stop: write((stop) => inTurn(() => thread.stop(stop))),
    delete: write(() => inTurn(thread.delete)),
    rename: write((title) => inTurn(() => thread.rename(title))),
    approve: write(thread.approve),
    deny: write(thread.deny),
    respond: write(thread.respond),
    command: write(thread.command),
    reconnect: thread.reconnect,
    loadOlder: () =>
      report(() => {
        isLoadingOlder = true;
        return thread.loadOlder().finally(() => {
          isLoadingOlder = false;
          publish();
        });
      }),
    clearError() {
      actionError = undefined;
      lastRun.error = undefined;
      publish();
    },
  };

  return { ...store, ...indexMessages(store), actions };
}
