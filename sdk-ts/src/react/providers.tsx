"use client";

import { type ReactNode, useContext, useEffect, useInsertionEffect, useMemo, useRef } from "react";
import type { SubthreadClient } from "../client/client.js";
import type { FindClientTool } from "../client/tools.js";
import type { AgentContract } from "../contract.js";
import { lookUp } from "../look-up.js";
import type { ThreadState } from "../state.js";
import { createChatStore } from "../store/chat.js";
import { type AgentOptions, AppContext, ThreadContext, useApp } from "./context.js";

/** The props of `Provider`. */
export type ProviderProps<Client = { agent(id: never): unknown }> = { client: Client; children?: ReactNode };

/** Gives the hooks below it a client. `agents` holds each agent's renderers and client tools, by its id. */
export function Provider(props: ProviderProps & { agents?: ReadonlyMap<string, AgentOptions> }): ReactNode {
  const { client, agents, children } = props;
  const app = useMemo(() => ({ client: client as SubthreadClient, agents }), [client, agents]);
  return <AppContext.Provider value={app}>{children}</AppContext.Provider>;
}

/** `toolRenderers` and `clientTools` take the place of those declared for the agent. */
export type ThreadProviderProps<C extends AgentContract = AgentContract> = AgentOptions<C> & {
  /** The thread, which need not exist yet. */
  threadId: string;
  /** Only shows the thread: actions are refused, and no client tool runs. */
  readOnly?: boolean;
  /** Goes with each send, trigger and regeneration. */
  clientData?: C["clientData"];
  /** What `thread.initialState()` gave, to render on a server and until the first snapshot comes. */
  initialState?: ThreadState<C>;
  children?: ReactNode;
};

/** Watches a thread of any agent for as long as it is mounted. */
export function ThreadProvider(props: ThreadProviderProps & { agent: string }): ReactNode {
  const { agent, threadId, readOnly, initialState } = props;
  const { client, agents } = useApp();
  const outer = useContext(ThreadContext);
  const thread = useMemo(() => client.agent(agent).thread(threadId), [client, agent, threadId]);
  const latest = useRef(props);
  // Ahead of every other effect, since a child's may send.
  useInsertionEffect(() => {
    latest.current = props;
  });

  // biome-ignore lint/correctness/useExhaustiveDependencies: only a thread's first `initialState` counts
  const chat = useMemo(() => {
    const store = createChatStore(thread, { initialState, readOnly, clientData: () => latest.current.clientData });
    return { store, firstState: store.getState() };
  }, [thread, readOnly]);
  useEffect(() => chat.store.subscribe(() => {}), [chat]);

  // Serving starts again when the names change, to take up a call that already waits for a new one.
  const toolNames = Object.keys(props.clientTools ?? {}).join();
  // biome-ignore lint/correctness/useExhaustiveDependencies: as above
  useEffect(() => {
    if (readOnly) return;
    const find: FindClientTool = (action) =>
      lookUp(action.agent === thread.agent ? latest.current.clientTools : undefined, action.toolName) ??
      lookUp(agents?.get(action.agent)?.clientTools, action.toolName);
    return thread.serveTools(find);
  }, [thread, readOnly, agents, toolNames]);

  const toolRenderers = props.toolRenderers ?? agents?.get(agent)?.toolRenderers;
  const mounted = useMemo(() => ({ ...chat, toolRenderers, outer }), [chat, toolRenderers, outer]);
  return <ThreadContext.Provider value={mounted}>{props.children}</ThreadContext.Provider>;
}
