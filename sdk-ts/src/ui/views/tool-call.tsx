import type { ReactNode } from "react";
import {
  type SubagentData,
  type SubthreadMessage,
  subagentOf,
  subagentsOf,
  type ToolPart,
  toolNameOf,
} from "../../index.js";
import { delegationOf, nameOfCall } from "../calls.js";
import { SubagentCardView } from "./card.js";
import { Disclosure, Field } from "./controls.js";
import { JsonView } from "./json.js";
import { type Status, StatusIcon } from "./status.js";

/** The props of `ToolCallView`. */
export type ToolCallViewProps = {
  message: Pick<SubthreadMessage, "children">;
  part: ToolPart;
  /** Draws each child of the call. The default is a `SubagentCardView` with no transcript. */
  renderChild?(child: SubagentData): ReactNode;
};

const drawCard = (child: SubagentData): ReactNode => <SubagentCardView child={child} />;

/** A tool call, drawn from its data alone: a subagent call as its card, any other as a line with a card for each child. */
export function ToolCallView({ message, part, renderChild = drawCard }: ToolCallViewProps): ReactNode {
  const only = subagentOf({ part });
  const children = subagentsOf({ message, part });
  const { status, note, problem } = describe(part);
  return (
    <div className="st st-call">
      {!only && (
        <Disclosure
          summary={
            <>
              <StatusIcon status={status} silent={note !== undefined} />
              <span className="st-call-name">{nameOfCall(toolNameOf(part), part.input)}</span>{" "}
              <span className="st-call-hint">
                {note ?? (children.length > 0 ? tally(children) : hintOf(part.input))}
              </span>
            </>
          }
        >
          <Payload label="Input" value={part.input} />
          {part.state === "output-available" ? (
            <Payload label="Output" value={part.output} />
          ) : (
            <Payload label="Progress" value={part.data} />
          )}
        </Disclosure>
      )}
      {children.map((child) => (
        <div key={child.runId}>{renderChild(child)}</div>
      ))}
      {problem && !only?.error && only?.status !== "cancelled" && (
        <p className="st-call-problem" data-status={status}>
          {problem}
        </p>
      )}
    </div>
  );
}

function Payload({ label, value }: { label: string; value: unknown }): ReactNode {
  if (value === undefined) return null;
  return (
    <Field label={label}>
      <JsonView value={value} />
    </Field>
  );
}

function describe(part: ToolPart): { status: Status; note?: string; problem?: string } {
  switch (part.state) {
    case "output-available":
      return { status: "completed" };
    case "approval-requested":
      return { status: "waiting", note: "Waiting for approval" };
    case "output-denied":
      return { status: "cancelled", note: "Denied", problem: part.approval.reason };
    case "output-error":
      if (part.errorCode === "cancelled") return { status: "cancelled", note: "Stopped" };
      return { status: "failed", problem: part.errorText };
    default:
      return { status: "running" };
  }
}

function tally(children: SubagentData[]): string {
  return `${children.filter(({ status }) => status === "completed").length} of ${children.length} done`;
}

/** The first text in a call's input, which is most often what the call is about. */
function hintOf(input: unknown): string | undefined {
  const values = typeof input === "object" && input ? Object.values(input) : [input];
  return (delegationOf(input)?.task ?? values.find((value) => typeof value === "string"))?.slice(0, 120);
}
