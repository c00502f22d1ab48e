// The small pieces that several pages share.
import { type ReactNode, useContext } from "react";
import type { RunStatus, ThreadStatus, Usage } from "../../src/admin/index.js";
import { useClock } from "../../src/ui/clock.js";
import { formatAge, formatCost } from "../../src/ui/format.js";
import { CurrencyContext, type Status, StatusIcon } from "../../src/ui/index.js";
import { Alert, Button } from "../../src/ui/views/controls.js";
import { statusLabels } from "../../src/ui/views/status.js";
import type { List } from "../data.js";

export function Heading({
  title,
  note,
  children,
}: {
  title: string;
  note?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="heading">
      <title>{`${title} · Subthread`}</title>
      <div>
        <h1 dir="auto">{title}</h1>
        {note && <div className="note">{note}</div>}
      </div>
      {children && <div className="st-buttons">{children}</div>}
    </div>
  );
}

export function statusOf(status: RunStatus): Status {
  return status === "queued" ? "running" : status;
}

export function Badge({ status }: { status: ThreadStatus | RunStatus }): ReactNode {
  if (status === "idle") return <span className="muted">Idle</span>;
  return (
    <span className="st badge" data-status={statusOf(status)}>
      <StatusIcon status={statusOf(status)} silent />
      {statusLabels[statusOf(status)]}
    </span>
  );
}

export function Age({ at }: { at: number }): ReactNode {
  const age = useClock((now) => formatAge(now - at));
  return <span title={new Date(at).toLocaleString()}>{age === "now" ? "just now" : `${age} ago`}</span>;
}

export function Cost({ usage }: { usage?: Usage }): ReactNode {
  const currency = useContext(CurrencyContext);
  return usage?.cost === undefined ? <span className="muted">–</span> : formatCost(usage.cost, currency);
}

export function tokensOf(usage?: Usage): number {
  return usage ? usage.inputTokens + usage.outputTokens : 0;
}

export function formatCount(count: number): string {
  return count.toLocaleString("en");
}

export function Figures({ figures }: { figures: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="figures">
      {Object.entries(figures).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </div>
      ))}
    </dl>
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** A list's error, its emptiness or its items, and a button for more. */
export function Listed<T>(props: { list: List<T>; empty: ReactNode; children(items: T[]): ReactNode }): ReactNode {
  const { data, error, more } = props.list;
  return (
    <>
      {error && <Alert message={error.message} />}
      {data && (data.length > 0 ? props.children(data) : props.empty)}
      {more && (
        <div className="more">
          <Button onClick={more}>Show more</Button>
        </div>
      )}
    </>
  );
}

type ChoiceProps<T> = { label: string; value: T; options: [value: T, label: string][]; onChange(value: T): void };

/** A row of buttons of which one is pressed. */
export function Choice<T extends string>({ label, value, options, onChange }: ChoiceProps<T>): ReactNode {
  return (
    <fieldset className="choice" aria-label={label}>
      {options.map(([option, text]) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

/** A table's headings, each with its classes. */
export function Columns({ columns }: { columns: Record<string, string> }): ReactNode {
  return (
    <thead>
      <tr>
        {Object.entries(columns).map(([name, className]) => (
          <th key={name} scope="col" className={className}>
            {name}
          </th>
        ))}
      </tr>
    </thead>
  );
}
