"use client";

import { type ComponentType, memo, type ReactNode } from "react";
import { lookUp } from "../client/tools.js";
import { toolNameOf } from "../parts.js";
import type { SubthreadMessage, ToolPart } from "../state.js";
import type { ChatActions } from "../store/chat.js";
import { type ToolRenderProps, useMountedThread } from "./context.js";
import { useChatSelector } from "./hooks.js";

export type ToolProps = {
  /** The message that holds the part. */
  message: Omit<SubthreadMessage, "parts">;
  part: { type: `tool-${string}`; toolCallId: string };
  /** Draws a call that has no renderer. Without it, such a call shows nothing. */
  fallback?: ComponentType<ToolRenderProps>;
  /** Answers the call in its thread's place: an ancestor's actions, for a child that is mounted read-only. */
  answerWith?: Pick<ChatActions, "approve" | "deny" | "respond">;
};

/** Draws a tool call with the renderer that the nearest thread's agent has for it. */
export const Tool: (props: ToolProps) => ReactNode = memo(function Tool(props: ToolProps): ReactNode {
  const part = props.part as ToolPart;
  const { store, toolRenderers } = useMountedThread();
  const action = useChatSelector((state) => state.pendingActions.find((each) => each.toolCallId === part.toolCallId));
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
