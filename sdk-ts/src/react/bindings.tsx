// biome-ignore-all lint/correctness/noComponentHookFactories: bindings are made once, at a module's top level
"use client";

import type { ReactNode } from "react";
import type { SubthreadClient } from "../client/client.js";
import type { AgentContract, AppContract, RosterOf, SubagentData, ToolName } from "../contract.js";
import type { ToolCall } from "../parts.js";
import type { SubthreadMessage } from "../state.js";
import type { ChatActions, ChatState } from "../store/chat.js";
import type { ThreadListQuery } from "../store/threads.js";
import type { AgentOptions } from "./context.js";
import {
  type UseChatResult,
  type UseThreadsResult,
  useChat,
  useChatActions,
  useChatSelector,
  useClient,
  useMessage,
  useMessageIds,
  useSubagent,
  useSubagents,
  useThreads,
} from "./hooks.js";
import { Provider, type ProviderProps, ThreadProvider, type ThreadProviderProps } from "./providers.js";

/** The names of an agent's subagent tools. */
type SubagentToolName<C extends AgentContract> = {
  [Name in ToolName<C>]: "subagent" extends C["tools"][Name]["kind"] ? Name : never;
}[ToolName<C>];

type CallOf<Name extends string> = ToolCall & { part: { type: `tool-${Name}` } };

type ChildOf<C extends AgentContract, Name extends ToolName<C>> = Name extends unknown
  ? SubagentData<RosterOf<C, Name>>
  : never;

/** One agent's provider and hooks, typed by its contract. The hooks read the nearest ThreadProvider of this agent. */
export type AgentBinding<C extends AgentContract = AgentContract> = {
  readonly id: C["id"];
  /** Watches one of the agent's threads for as long as it is mounted. */
  ThreadProvider(props: ThreadProviderProps<C>): ReactNode;
  /** The whole thread. It renders again on any change, at most once a frame. */
  useChat(): UseChatResult<C>;
  /** What can be done to the thread. No change to the thread renders it again. */
  useChatActions(): ChatActions<C>;
  /** A piece of the thread. It renders again only when that changes. */
  useChatSelector<T>(select: (state: ChatState<C>) => T): T;
  /** The ids of the messages, oldest first. */
  useMessageIds(): string[];
  /** One message. It renders again only when that message changes. */
  useMessage(id: string): SubthreadMessage<C> | undefined;
  /** The child of a subagent call, or null until it starts. It does no I/O. */
  useSubagent<Name extends SubagentToolName<C>>(tool: CallOf<Name>): ChildOf<C, Name> | null;
  /** Every child of a call, such as a workflow's, in the order that they started. It does no I/O. */
  useSubagents<Name extends ToolName<C>>(tool: CallOf<Name>): ChildOf<C, Name>[];
  /** The agent's threads, kept fresh. */
  useThreads(query?: ThreadListQuery): UseThreadsResult;
};

/** An app's React bindings. */
export type SubthreadReact<App extends AppContract = AppContract> = {
  Provider(props: ProviderProps<Pick<SubthreadClient<App>, "agent">>): ReactNode;
  useClient(): SubthreadClient<App>;
  /** Binds an agent. Call it at a module's top level. Its options also serve the untyped ThreadProvider. */
  agent<Id extends keyof App["agents"] & string>(
    id: Id,
    options?: AgentOptions<App["agents"][Id]>,
  ): AgentBinding<App["agents"][Id]>;
};

/** Makes React bindings that are typed by an app's generated contract. */
export function createSubthreadReact<App extends AppContract = AppContract>(): SubthreadReact<App> {
  const agents = new Map<string, AgentOptions>();
  const bindings: SubthreadReact = {
    Provider: (props) => <Provider {...props} agents={agents} />,
    useClient,
    agent(id, options) {
      agents.set(id, { ...agents.get(id), ...options });
      return bind(id, options);
    },
  };
  return bindings as unknown as SubthreadReact<App>;
}

function bind(id: string, options?: AgentOptions): AgentBinding {
  return {
    id,
    ThreadProvider: (props) => <ThreadProvider {...options} {...props} agent={id} />,
    useChat: () => useChat(id),
    useChatActions: () => useChatActions(id),
    useChatSelector: (select) => useChatSelector(select, id),
    useMessageIds: () => useMessageIds(id),
    useMessage: (messageId) => useMessage(messageId, id),
    useSubagent: useSubagent as AgentBinding["useSubagent"],
    useSubagents: useSubagents as AgentBinding["useSubagents"],
    useThreads: (query) => useThreads(id, query),
  };
}
