// Counts, costs and ages.
import { type ReactNode, useContext } from "react";
import type { Usage } from "../../src/admin/index.js";
import { useClock } from "../../src/ui/clock.js";
import { formatAge, formatCost } from "../../src/ui/format.js";
import { CurrencyContext } from "../../src/ui/index.js";

export function Age({ at }: { at: number }): ReactNode {
  const age = useClock((now) => formatAge(now - at));
  return <span title={new Date(at).toLocaleString()}>{age === "now" ? "just now" : `${age} ago`}</span>;
}

export function Cost({ usage }: { usage?: Usage }): ReactNode {
  const currency = useContext(CurrencyContext);
  return usage?.cost === undefined ? <span className="muted">–</span> : formatCost(usage.cost, currency);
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
