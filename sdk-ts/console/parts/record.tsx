import type { ReactNode } from "react";
import type { AuditEvent, ThreadSummary } from "../../src/admin/index.js";
import { humanize, tokensOf } from "../../src/ui/format.js";
import { JsonView } from "../../src/ui/index.js";
import { Disclosure } from "../../src/ui/views/controls.js";
import { useAccess, useList } from "../data.js";
import { formatCount } from "./figures.js";
import { Empty, Listed } from "./lists.js";

const moment = new Intl.DateTimeFormat("en", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  hourCycle: "h23",
});

/** A tree's audit record. Each line opens to all that was recorded. */
export function AuditRecord({ id, threads }: { id: string; threads: ThreadSummary[] }): ReactNode {
  const { admin } = useAccess();
  const list = useList((page) => admin.threads.events(id, page), id);
  const agents = new Map(threads.map(({ threadId, agent }) => [threadId, agent]));
  const line = ({ at, kind, user, threadId, ...rest }: AuditEvent, summary: string): ReactNode => (
    <Disclosure
      summary={
        <>
          <time>{moment.format(at)}</time> <span className="actor">{user ?? agents.get(threadId) ?? "system"}</span>{" "}
          <span className="kind" data-kind={kind}>
            {humanize(kind)}
          </span>{" "}
          <span className="st-call-hint">{summary || "\u00a0"}</span>
        </>
      }
    >
      <JsonView value={{ at: new Date(at).toISOString(), threadId, ...rest }} />
    </Disclosure>
  );
  return (
    <Listed list={list} empty={<Empty title="Nothing is recorded" />}>
      {(events) => (
        <ol className="panel record">
          {events.map((event, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: the record only grows at its end
            <li key={index}>{line(event, summarize(event))}</li>
          ))}
        </ol>
      )}
    </Listed>
  );
}

function summarize(event: AuditEvent): string {
  switch (event.kind) {
    case "sent":
      return "a message";
    case "triggered":
      return event.childRunId ? "by a child's report" : "by the app";
    case "delegated":
      return `to ${event.agent}: ${event.task.slice(0, 200)}`;
    case "attempted":
      return `${event.model} · ${event.error ?? `${formatCount(tokensOf(event.usage))} tokens`}`;
    case "approved":
      return event.editedInput === undefined ? event.toolName : `${event.toolName}, with edited input`;
    case "denied":
      return event.reason ? `${event.toolName}: ${event.reason}` : event.toolName;
    case "answered":
      return event.toolName;
    case "stopped":
      return `${event.cancelled.length} cancelled`;
    case "delivered":
    case "delivery_retried":
      return event.target;
    case "delivery_failed":
      return `${event.target}: ${event.error}`;
    case "renamed":
      return event.title;
    case "settled":
      return event.error ? `${event.status}: ${event.error.message}` : event.status;
    default:
      return "";
  }
}
