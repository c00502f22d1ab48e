"use client";

import { type ComponentType, memo, type ReactNode, useSyncExternalStore } from "react";
import { lookUp } from "../look-up.js";
import { toolNameOf } from "../parts.js";
import type { SubthreadMessage, ToolPart } from "../state.js";
import type { ChatActions, ChatState } from "../store/chat.js";
import { type ToolRenderProps, useMountedThread } from "./context.js";

/** The props of `Tool`. */
export type ToolProps = {
  /** The message that holds the part. */
  message: Omit<SubthreadMessage, "parts">;
  part: { type: `tool-${string}`; toolCallId: string };
  /** Draws a call that has no renderer. Without it, such a call shows nothing. */
  fallback?: ComponentType<ToolRenderProps>;
  /** Answers the call in its thread's place: an ancestor's actions, for a child that is mounted read-only. */
  answerWith?: Pick<ChatActions, "approve" | "deny" | "respond">;
};

const subscribeToNothing = () => (): void => {};

/** Draws a tool call with the renderer that the nearest thread's agent has for it. */
export const Tool: (props: ToolProps) => ReactNode = memo(function Tool(props: ToolProps): ReactNode {
  const part = props.part as ToolPart;
  const { store, firstState, toolRenderers } = useMountedThread();
  const actionIn = (state: ChatState) => state.pendingActions.find((each) => each.toolCallId === part.toolCallId);
  const action = useSyncExternalStore(
    // A call that has ended never waits again, so a delta costs the old calls of a long transcript nothing.
    part.state.startsWith("output-") ? subscribeToNothing : store.subscribe,
    () => actionIn(store.getState()),
    () => actionIn(firstState),
  );
  // The input of such a call is whatever the model wrote, so it is not what a typed renderer expects.
  const malformed = part.state === "output-error" && part.errorCode === "invalid_tool_call";
  const Renderer = (malformed ? undefined : lookUp(toolRenderers, toolNameOf(part))) ?? props.fallback;
  if (!Renderer) return null;

  const { approve, deny, respond } = props.answerWith ?? store.actions;
  // With no action waiting, the server is still asked, so that the refusal is the usual coded one.
  const actionId = action?.actionId ?? ("approval" in part ? part.approval.id : part.toolCallId);
  return (
    <Renderer
      message={props.message as SubthreadMessage}
      part={part}
      action={action}
      approve={(options) => approve(actionId, options)}
      deny={(options) => deny(actionId, options)}
      respond={(answer) => respond(actionId, answer)}
    />
  );
});
