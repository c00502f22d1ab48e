// Reads messages and their parts. Nothing here does I/O.
import type { AgentContract, SubagentData } from "./contract.js";
import type { Action, ToolPart } from "./state.js";

/** Whether a part is a tool call. */
export function isToolPart<P extends { type: string }>(
  part: P,
): part is Extract<P, { type: `tool-${string}` }> & ToolPart {
  return part.type.startsWith("tool-");
}

/** The name of the tool that a part calls. */
export function toolNameOf(part: { type: `tool-${string}` }): string {
  return part.type.slice("tool-".length);
}

/** Whether an action is one agent's. It types the `toolName` and `input` of one of `childActions`. */
export function isActionOf<C extends AgentContract>(action: Action, agent: C["id"]): action is Action & Action<C> {
  return action.agent === agent;
}

/** All that waits in a thread and below it. */
export function actionsOf<A>(state: { pendingActions: A[]; childActions: A[] }): A[] {
  return [...state.pendingActions, ...state.childActions];
}

/** A message's text, without its reasoning. */
export function textOf(message: { parts: readonly { type: string; text?: string }[] }): string {
  return message.parts.map((part) => (part.type === "text" ? part.text : "")).join("");
}

/** A tool call and the message that holds it. */
export type ToolCall = { message: { children?: SubagentData[] }; part: { toolCallId: string; data?: unknown } };

/** The child of a subagent call: null until the child starts, and for any other tool. */
export function subagentOf({ part }: Pick<ToolCall, "part">): SubagentData | null {
  const data = part.data as SubagentData | null | undefined;
  return data?.toolCallId === part.toolCallId && data.threadId ? data : null;
}

/** Every child of a call, in the order that they started: a workflow's many, or a subagent call's one. */
export function subagentsOf({ message, part }: ToolCall): SubagentData[] {
  const only = subagentOf({ part });
  return only ? [only] : (message.children ?? []).filter((child) => child.toolCallId === part.toolCallId);
}
