"use client";

// Hooks for any agent. Each reads the nearest ThreadProvider, or the nearest of the `agent` that it is given.
import { useCallback, useMemo, useRef, useSyncExternalStore } from "react";
import type { SubthreadClient } from "../client/client.js";
import type { AgentContract, SubagentData } from "../contract.js";
import { subagentOf, subagentsOf, type ToolCall } from "../parts.js";
import type { SubthreadMessage } from "../state.js";
import type { ChatActions, ChatState } from "../store/chat.js";
import { shallowEqual } from "../store/store.js";
import {
  createThreadListStore,
  type ThreadListActions,
  type ThreadListQuery,
  type ThreadListState,
} from "../store/threads.js";
import { useApp, useMountedThread } from "./context.js";

/** A thread's state and what can be done to it. */
export type UseChatResult<C extends AgentContract = AgentContract> = ChatState<C> & ChatActions<C>;

/** A list of threads and what can be done to it. */
export type UseThreadsResult = ThreadListState & ThreadListActions;

/** The Provider's client. */
export function useClient(): SubthreadClient {
  return useApp().client;
}

/** The whole thread. It renders again on any change, at most once a frame. */
export function useChat(agent?: string): UseChatResult {
  const { store, firstState } = useMountedThread(agent);
  const state = useSyncExternalStore(store.subscribe, store.getState, () => firstState);
  return useMemo(() => ({ ...state, ...store.actions }), [state, store]);
}

/** What can be done to the thread. No change to the thread renders it again. */
export function useChatActions(agent?: string): ChatActions {
  return useMountedThread(agent).store.actions;
}

/** A piece of the thread. It renders again only when that changes; arrays and objects are compared by their members. */
export function useChatSelector<T>(select: (state: ChatState) => T, agent?: string): T {
  const { store, firstState } = useMountedThread(agent);
  const last = useRef<{ state: ChatState; select: typeof select; value: T }>(undefined);
  const read = (state: ChatState): T => {
    const held = last.current;
    if (held?.state === state && held.select === select) return held.value;
    const fresh = select(state);
    const value = held && shallowEqual(held.value, fresh) ? held.value : fresh;
    last.current = { state, select, value };
    return value;
  };
  return useSyncExternalStore(
    store.subscribe,
    () => read(store.getState()),
    () => read(firstState),
  );
}

const selectIds = (state: ChatState): string[] => state.messages.map((message) => message.id);

/** The ids of the messages, oldest first. With `useMessage` in each row, a delta renders that row alone. */
export function useMessageIds(agent?: string): string[] {
  return useChatSelector(selectIds, agent);
}

/** One message. It renders again only when that message changes. */
export function useMessage(id: string, agent?: string): SubthreadMessage | undefined {
  const { store, firstState } = useMountedThread(agent);
  return useSyncExternalStore(
    useCallback((listener) => store.subscribeToMessage(id, listener), [store, id]),
    () => store.getMessage(id),
    () => firstState.messages.find((message) => message.id === id),
  );
}

/** The child of a subagent call, or null until it starts. It does no I/O: mount a ThreadProvider to watch the child. */
export function useSubagent(tool: Pick<ToolCall, "part">): SubagentData | null {
  return subagentOf(tool);
}

/** Every child of a call, such as a workflow's, in the order that they started. It does no I/O. */
export function useSubagents({ message: { children }, part }: ToolCall): SubagentData[] {
  return useMemo(() => subagentsOf({ message: { children }, part }), [children, part]);
}

/** An agent's threads, read again after a write, when a run settles, and when the window gains focus. */
export function useThreads(agent: string, query?: ThreadListQuery): UseThreadsResult {
  const client = useClient();
  const key = JSON.stringify(query ?? {});
  const { store, firstState } = useMemo(() => {
    const store = createThreadListStore(client.agent(agent).threads, JSON.parse(key));
    return { store, firstState: store.getState() };
  }, [client, agent, key]);
  const state = useSyncExternalStore(store.subscribe, store.getState, () => firstState);
  return useMemo(() => ({ ...state, ...store.actions }), [state, store]);
}
