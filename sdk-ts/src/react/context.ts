"use client";

import { type ComponentType, createContext, useContext } from "react";
import type { SubthreadClient } from "../client/client.js";
import type { ClientToolMap } from "../client/tools.js";
import type { AgentContract, ToolName } from "../contract.js";
import type { Action, SubthreadMessage, ToolPart } from "../state.js";
import type { ChatState, ChatStore } from "../store/chat.js";

/** What a tool's renderer is given. */
export type ToolRenderProps<C extends AgentContract = AgentContract, Name extends ToolName<C> = ToolName<C>> = {
  message: SubthreadMessage<C>;
  part: ToolPart<C, Name>;
  /** Present while the call waits for an approval or a browser. The functions below answer it. */
  action?: Action<C, Name>;
  approve(options?: { input?: C["tools"][Name]["input"] }): Promise<void>;
  deny(options?: { reason?: string }): Promise<void>;
  respond(answer: { output: C["tools"][Name]["output"] } | { error: string }): Promise<void>;
};

/** The components that draw an agent's tool calls, by the tool's name. */
export type ToolRendererMap<C extends AgentContract = AgentContract> = {
  [Name in ToolName<C>]?: ComponentType<ToolRenderProps<C, Name>>;
};

/** What an app declares for one agent. */
export type AgentOptions<C extends AgentContract = AgentContract> = {
  toolRenderers?: ToolRendererMap<C>;
  /** Run when the agent calls them in a mounted thread or in any of its descendants. */
  clientTools?: ClientToolMap<C>;
};

type App = { client: SubthreadClient; agents?: ReadonlyMap<string, AgentOptions> };

/** A mounted thread. It holds no state, so that a delta renders only the components that select what changed. */
export type MountedThread = {
  store: ChatStore;
  /** What a server renders, and so what hydration must start from. */
  firstState: ChatState;
  toolRenderers?: ToolRendererMap;
  outer?: MountedThread;
};

export const AppContext = createContext<App | undefined>(undefined);
export const ThreadContext = createContext<MountedThread | undefined>(undefined);

export function useApp(): App {
  const app = useContext(AppContext);
  if (!app) throw new Error("Subthread's hooks and components need a <Provider client={...}> above them.");
  return app;
}

/** The nearest mounted thread, or the nearest of one agent. */
export function useMountedThread(agent?: string): MountedThread {
  let thread = useContext(ThreadContext);
  while (thread && agent !== undefined && thread.store.actions.agent !== agent) thread = thread.outer;
  if (!thread) throw new Error(`This needs a <ThreadProvider> ${agent ? `of the agent "${agent}" ` : ""}above it.`);
  return thread;
}
