"use client";

import { type ReactNode, type RefObject, useEffect, useRef, useState } from "react";
import { type ToolPart, useChatActions, useChatSelector } from "../react/index.js";
import { ApprovalPrompt } from "./approval.js";

const CONTROL = "button, input, select, textarea, [role=button]";

/** Asks for a call's approval if its renderer draws nothing to answer with. The thread would otherwise wait for ever. */
export function SureToAsk({ part, children }: { part: ToolPart; children: ReactNode }): ReactNode {
  const first = useRef<HTMLTemplateElement>(null);
  const asks = part.state === "approval-requested";
  // Marks on both sides, since a wrapper that came and went would reset the renderer's state.
  return (
    <>
      {asks && <template ref={first} />}
      {children}
      {asks && <LastResort toolCallId={part.toolCallId} first={first} />}
    </>
  );
}

function LastResort({ toolCallId, first }: { toolCallId: string; first: RefObject<Element | null> }): ReactNode {
  const { readOnly } = useChatActions();
  const action = useChatSelector(({ pendingActions }) =>
    readOnly ? undefined : pendingActions.find((it) => it.toolCallId === toolCallId && it.kind === "approval"),
  );
  const last = useRef<HTMLTemplateElement>(null);
  const [hasControl, setHasControl] = useState(true);
  useEffect(() => {
    const message = first.current?.parentNode;
    if (!action || !message) return;
    const look = (): void => setHasControl(hasControlBetween(first.current, last.current));
    const observer = new MutationObserver(look);
    observer.observe(message, { childList: true, subtree: true });
    look();
    return () => observer.disconnect();
  }, [action, first]);
  return (
    <>
      <template ref={last} />
      {action && !hasControl && <ApprovalPrompt action={action} />}
    </>
  );
}

function hasControlBetween(first: Element | null, last: Element | null): boolean {
  for (let each = first; each && each !== last; each = each.nextElementSibling) {
    if (each.matches(CONTROL) || each.querySelector(CONTROL)) return true;
  }
  return false;
}
