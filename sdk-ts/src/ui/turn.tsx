"use client";

// How the latest turn stands, for the eye and for a screen reader.
import { type ReactNode, useState } from "react";
import { actionsOf } from "../parts.js";
import { type ChatState, isToolPart, textOf, useChatActions, useChatSelector } from "../react/index.js";
import { nameOfCall } from "./calls.js";
import { withoutMarkup } from "./format.js";
import { CopyButton, IconButton } from "./views/controls.js";
import { UsageView } from "./views/usage.js";

/** Under the transcript: a sign of life while nothing else moves, then what can be done with the answer. */
export function TurnFooter(): ReactNode {
  const { regenerate, readOnly } = useChatActions();
  const { quiet, run, answer, canRegenerate } = useChatSelector((state) => {
    const run = state.status === "idle" && state.messages.length > 0 ? state.runs.at(-1) : undefined;
    return {
      quiet: isQuiet(state),
      run,
      answer: run && answerOf(state),
      canRegenerate: run && (state.hasOlder || state.messages.some(({ role, trigger }) => role === "user" && !trigger)),
    };
  });
  if (quiet) return <div className="st-turn st-pulse">Working…</div>;
  if (!run) return <div className="st-turn" />;
  return (
    <div className="st-turn">
      {answer && <CopyButton text={answer} label="Copy answer" />}
      {canRegenerate && !readOnly && <IconButton icon="retry" label="Regenerate" onClick={() => regenerate()} />}
      {run.status === "cancelled" && <span>Stopped</span>}
      {run.status === "failed" && <span>Failed</span>}
      <UsageView usage={run.totalUsage} />
    </div>
  );
}

/** Speaks when a turn starts, needs an approval or ends. A live transcript would be read out a token at a time. */
export function Announcer(): ReactNode {
  const { status, news } = useChatSelector((state) => ({ status: state.status, news: newsOf(state) }));
  // An answer that was there when the thread opened is no news.
  const [hasWorked, setHasWorked] = useState(false);
  if (status !== "idle" && !hasWorked) setHasWorked(true);
  return (
    <div className="st-unseen" role="status">
      {news ?? (hasWorked && <Outcome />)}
    </div>
  );
}

function Outcome(): ReactNode {
  return useChatSelector((state) => {
    const status = state.runs.at(-1)?.status;
    if (status === "completed") return `Answer: ${withoutMarkup(answerOf(state))}`;
    return status === "cancelled" ? "Stopped." : "";
  });
}

function newsOf(state: ChatState): string | undefined {
  const approvals = actionsOf(state).filter(({ kind }) => kind === "approval");
  if (approvals.length > 0)
    return `Approval needed: ${approvals.map((it) => nameOfCall(it.toolName, it.input)).join(", ")}.`;
  return state.status === "idle" ? undefined : "Working.";
}

function answerOf({ messages, runs }: ChatState): string {
  const runId = runs.at(-1)?.runId;
  const answer = messages.findLast((it) => it.runId === runId && it.role === "assistant" && textOf(it) !== "");
  return answer ? textOf(answer) : "";
}

function isQuiet({ status, messages }: ChatState): boolean {
  if (status !== "running") return false;
  const last = messages.findLast(({ queued, optimistic }) => !queued && !optimistic);
  if (last?.streaming && last.parts.length > 0) return false;
  return !last?.parts.some((part) => isToolPart(part) && part.state === "input-available");
}
