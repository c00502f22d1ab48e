"use client";

import { type ReactNode, useRef, useState } from "react";
import type { SubagentData } from "../../index.js";
import { useAwayMark } from "../away.js";
import { useClock } from "../clock.js";
import { formatDuration, humanize, withoutMarkup } from "../format.js";
import { Markdown } from "../markdown/markdown.js";
import { Field, IconButton } from "./controls.js";
import { Icon } from "./icon.js";
import { fieldsOf, JsonView } from "./json.js";
import { type Status, StatusIcon, statusLabels } from "./status.js";
import { UsageView } from "./usage.js";

/** The props of `SubagentCardView`. */
export type SubagentCardViewProps = {
  child: SubagentData;
  defaultOpen?: boolean;
  /** Gives the card a Stop button while the child runs. */
  onStop?(): void;
  /** The child's transcript. It is mounted only while the card is open. */
  children?: ReactNode;
};

/** One child run, drawn from its data alone. */
export function SubagentCardView({ child, defaultOpen = false, onStop, children }: SubagentCardViewProps): ReactNode {
  const [open, setOpen] = useState(defaultOpen);
  const toggle = useRef<HTMLButtonElement>(null);
  const { status, error, output, resultPreview } = child;
  const hasOutput = output !== undefined && output !== null;
  const canOpen = Boolean(children || resultPreview || hasOutput);
  const preview = hasOutput ? inOneLine(output) : resultPreview && withoutMarkup(resultPreview);
  const stop = (): void => {
    // The button is about to go, and the focus must not go with it.
    toggle.current?.focus();
    onStop?.();
  };
  return (
    <div ref={useAwayMark()} className="st st-card" data-status={statusOf(child)}>
      <div className="st-card-bar">
        <button
          ref={toggle}
          type="button"
          className="st-card-toggle"
          aria-expanded={canOpen ? open : undefined}
          aria-disabled={!canOpen || undefined}
          onClick={() => setOpen(canOpen && !open)}
        >
          <SubagentHeader child={child} />
          {canOpen && <Icon name="chevron" />}
        </button>
        {onStop && status === "running" && <IconButton icon="stop" label={`Stop ${nameOf(child)}`} onClick={stop} />}
      </div>
      {!open && preview && <p className="st-card-preview">{preview}</p>}
      {open && canOpen && (
        <div className="st-card-body">
          {children || (resultPreview && <Markdown text={resultPreview} />)}
          {hasOutput && (
            <Field label="Result">
              <JsonView value={output} />
            </Field>
          )}
        </div>
      )}
      {error && status === "failed" && <p className="st-card-error">{error.message}</p>}
    </div>
  );
}

/** A child's status, title, agent, current activity, elapsed time and usage. It may stand inside a button. */
export function SubagentHeader({ child }: { child: SubagentData }): ReactNode {
  const status = statusOf(child);
  const activity = status === "running" && child.activity ? `${humanize(child.activity)}…` : statusLabels[status];
  return (
    <span className="st st-card-header">
      <StatusIcon status={status} silent />
      <span className="st-card-title">{nameOf(child)}</span>{" "}
      <span className="st-card-facts">
        {child.title && <span className="st-tag">{humanize(child.agent)}</span>}{" "}
        {child.background && <span className="st-tag">Background</span>}{" "}
        <span className="st-card-activity" data-status={status}>
          {activity}
        </span>{" "}
        {child.status === "running" ? (
          <Elapsed since={child.startedAt} />
        ) : (
          child.endedAt !== undefined && <span>{formatDuration(child.endedAt - child.startedAt)}</span>
        )}{" "}
        <UsageView usage={child.usage} />
      </span>
    </span>
  );
}

function Elapsed({ since }: { since: number }): ReactNode {
  return <span>{useClock((now) => formatDuration(now - since))}</span>;
}

function nameOf({ title, agent }: SubagentData): string {
  return title || humanize(agent);
}

function statusOf({ status, waiting }: SubagentData): Status {
  return waiting && status === "running" ? "waiting" : status;
}

/** The start of a typed output, such as "onTime: 0.97 · regions: west, north". */
function inOneLine(output: unknown): string {
  const brief = (value: unknown): string => (typeof value === "string" ? value : JSON.stringify(value));
  const list = (value: unknown): string => [value].flat().map(brief).join(", ");
  return (
    fieldsOf(output)
      .map(([name, value]) => `${name}: ${list(value)}`)
      .join(" · ") || list(output)
  ).slice(0, 300);
}
