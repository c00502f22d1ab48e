// The reviewer's card is built by hand, to show the hooks that the ready-made ones stand on.
import { type ReactNode, useState } from "react";
import type { ToolRenderProps } from "subthread/react";
import { DefaultToolRenderer } from "subthread/ui";
import type { App } from "./app.gen";
import { Reviewer, Support } from "./subthread";

/** Draws a call of the subagent tool: the reviewer as its verdict, and any other child as the ready-made card. */
export function Delegation(tool: ToolRenderProps<App["agents"]["support"], "subagent">): ReactNode {
  const [open, setOpen] = useState(false);
  const child = Support.useSubagent(tool);
  if (child?.agent !== "reviewer") return <DefaultToolRenderer {...tool} />;

  // The roster key has narrowed `output` to the Rust type `Verdict`.
  const { output: verdict, status, error } = child;
  const outcome = verdict ? (verdict.approved ? "approved" : "rejected") : status;
  return (
    <div className="review" data-outcome={outcome}>
      <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
        <strong>{child.title ?? "Review"}</strong> <span className="review-agent">Reviewer</span>{" "}
        <span className="review-outcome">{outcome}</span>
      </button>
      {/* The child's thread is watched only while this is mounted. */}
      {open && (
        <Reviewer.ThreadProvider threadId={child.threadId} readOnly>
          <ReviewSteps />
        </Reviewer.ThreadProvider>
      )}
      {verdict && <p>{verdict.notes.join(" ")}</p>}
      {status === "failed" && <p>{error?.message}</p>}
    </div>
  );
}

function ReviewSteps(): ReactNode {
  const { messages, error } = Reviewer.useChat();
  const steps = messages.filter(({ role }) => role === "assistant");
  return (
    <ol aria-label="The reviewer's steps">
      {steps.flatMap(({ id, parts }) =>
        parts.map((part) => {
          if (part.type === "tool-readDocument") return <li key={part.toolCallId}>Opened {part.input?.file}</li>;
          // The last answer is the verdict as JSON, which the card draws by itself.
          if (part.type === "text") return <li key={id}>{part.text.startsWith("{") ? "Gave a verdict" : part.text}</li>;
          return null;
        }),
      )}
      {error && <li>{error.message}</li>}
    </ol>
  );
}
