"use client";

import {
  type FormEvent,
  type KeyboardEvent,
  type MouseEvent,
  type ReactNode,
  useEffect,
  useId,
  useRef,
  useState,
} from "react";
import type { Action, ChatActions } from "../react/index.js";
import { delegationOf, meansOf } from "./calls.js";
import { humanize, revealControls } from "./format.js";
import { useRootActions } from "./root.js";
import { Alert, Button } from "./views/controls.js";
import { Icon } from "./views/icon.js";
import { JsonView } from "./views/json.js";

/** The props of `ApprovalPrompt`. */
export type ApprovalPromptProps = {
  /** One of the thread's `pendingActions` or `childActions`. */
  action: Pick<Action, "actionId" | "agent" | "threadId" | "toolName" | "input">;
};

/** Asks whether a call may run: approve it, approve it with other input, or deny it with a reason. */
export function ApprovalPrompt({ action }: ApprovalPromptProps): ReactNode {
  // A half-written answer must never pass to another action.
  return <ApprovalForm key={action.actionId} action={action} thread={useRootActions()} />;
}

type Mode = "ask" | "edit" | "deny";

/** What a prompt sends its answer through. */
export type Answerer = Pick<ChatActions, "threadId" | "readOnly" | "approve" | "deny" | "clearError">;

export function ApprovalForm({ action, thread }: ApprovalPromptProps & { thread: Answerer }): ReactNode {
  const titleId = useId();
  const form = useRef<HTMLFormElement>(null);
  const [mode, setMode] = useState<Mode>();
  const [draft, setDraft] = useState("");
  const [busy, setBusy] = useState(false);
  const [problem, setProblem] = useState<string>();
  const asking = mode === undefined || mode === "ask";
  // A prompt never takes the focus by appearing, since a key meant for something else could answer it.
  useEffect(() => {
    if (mode) form.current?.querySelector<HTMLElement>(mode === "ask" ? "[name=deny]" : "textarea, input")?.focus();
  }, [mode]);

  const enter = (next: Mode): void => {
    setMode(next);
    setProblem(undefined);
    setDraft(next === "edit" ? revealControls(JSON.stringify(action.input, null, 2)) : "");
  };
  const answer = (): Promise<void> => {
    if (mode === "deny") return thread.deny(action, { reason: draft.trim() || undefined });
    return thread.approve(action, mode === "edit" ? { input: JSON.parse(draft) } : undefined);
  };
  const submit = async (event: FormEvent): Promise<void> => {
    event.preventDefault();
    if (busy) return;
    try {
      const answered = answer();
      setBusy(true);
      setProblem(undefined);
      // The prompt is about to go, and the focus must not go with it.
      form.current?.closest<HTMLElement>(".st-scroller")?.focus({ preventScroll: true });
      await answered;
    } catch (error) {
      const { message } = error as Error;
      setProblem(error instanceof SyntaxError ? `This is not valid JSON: ${message}` : message);
      setBusy(false);
      thread.clearError();
    }
  };
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    if (key === "Escape" && !asking) enter("ask");
  };
  const field = { value: draft, onChange: (event: { target: { value: string } }) => setDraft(event.target.value) };

  return (
    // biome-ignore lint/a11y/useSemanticElements: as a named form, each prompt would be a landmark of the page
    <div className="st st-approval" role="group" aria-labelledby={titleId}>
      <form ref={form} onSubmit={submit} onKeyDown={onKeyDown}>
        <p className="st-approval-title" id={titleId}>
          <Icon name="shield" />
          <Question action={action} isOwn={action.threadId === thread.threadId} />
        </p>
        {mode === "edit" ? (
          <textarea
            aria-label="Input, as JSON"
            rows={Math.min(12, draft.split("\n").length)}
            spellCheck={false}
            {...field}
          />
        ) : (
          <Input value={action.input} />
        )}
        {mode === "deny" && <input aria-label="Reason" placeholder="Tell the agent why (optional)" {...field} />}
        {problem && <Alert message={problem} />}
        {!thread.readOnly && (
          <div className="st-buttons">
            <Button type="submit" variant="primary" disabled={busy} onClick={ignoreSecondClick}>
              {{ ask: "Approve", edit: "Approve with changes", deny: "Deny" }[mode ?? "ask"]}
            </Button>
            <Button name="deny" disabled={busy} onClick={() => enter(asking ? "deny" : "ask")}>
              {asking ? "Deny…" : "Back"}
            </Button>
            {asking && action.input !== null && (
              <Button variant="quiet" disabled={busy} onClick={() => enter("edit")}>
                Edit input
              </Button>
            )}
          </div>
        )}
      </form>
    </div>
  );
}

function Question({ action, isOwn }: ApprovalPromptProps & { isOwn: boolean }): ReactNode {
  const child = delegationOf(action.input)?.agent;
  const [own, other] = child ? ["Delegate to", "delegate to"] : ["Allow", "run"];
  return (
    <span>
      {isOwn ? own : `Allow ${humanize(action.agent)} to ${other}`}{" "}
      <strong>{humanize(child ?? action.toolName)}</strong>
      {child && meansOf(action.toolName)}?
    </span>
  );
}

function Input({ value }: { value: unknown }): ReactNode {
  const delegation = delegationOf(value);
  if (!delegation) return value !== null && <JsonView value={value} />;
  return (
    <>
      <JsonView value={delegation.task} />
      {delegation.rest && <JsonView value={delegation.rest} />}
    </>
  );
}

/** When a prompt goes, the next one moves under the pointer. A double click must not answer both. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail > 1) event.preventDefault();
}
