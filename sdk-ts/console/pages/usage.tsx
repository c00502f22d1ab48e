import type { ReactNode } from "react";
import type { UsageGroup, UsageGrouping, UsageReport } from "../../src/admin/index.js";
import { humanize, tokensOf } from "../../src/ui/format.js";
import { Alert } from "../../src/ui/views/controls.js";
import { useAccess, usePoll } from "../data.js";
import { Choice } from "../parts/choice.js";
import { Cost, Figures, formatCount } from "../parts/figures.js";
import { Heading } from "../parts/heading.js";
import { Columns, Empty } from "../parts/lists.js";
import { refine, useRoute } from "../route.js";

const DAY = 86_400_000;
/** A scope can have far more users than a page should draw. */
const MAX_ROWS = 200;
const groupings = (["agent", "user", "category", "day"] as const).map((by): [string, string] => [by, humanize(by)]);
const periods: [string, string][] = [
  ["1", "24 hours"],
  ["7", "7 days"],
  ["30", "30 days"],
  ["all", "All time"],
];

export function Usage(): ReactNode {
  const { admin } = useAccess();
  const { query } = useRoute();
  const by = (query.get("by") ?? "agent") as UsageGrouping;
  const days = query.get("days") ?? "7";
  const read = async () => ({
    by,
    report: await admin.usage({ by, since: days === "all" ? undefined : Date.now() - Number(days) * DAY }),
  });
  const { data, error } = usePoll(read, [by, days], 10_000);
  const usage = data?.report.usage;
  return (
    <div className="page">
      <Heading title="Usage" note="What every run used, those of deleted threads included.">
        <Choice label="Period" value={days} options={periods} onChange={(next) => refine({ days: next })} />
      </Heading>
      {error && <Alert message={error.message} />}
      <Figures
        figures={{
          Cost: <Cost usage={usage} />,
          "Input tokens": formatCount(usage?.inputTokens ?? 0),
          "Output tokens": formatCount(usage?.outputTokens ?? 0),
          Runs: formatCount(data?.report.runs ?? 0),
        }}
      />
      <div className="toolbar">
        <Choice label="Split by" value={by} options={groupings} onChange={(next) => refine({ by: next })} />
      </div>
      {data && (data.report.runs > 0 ? <Table {...data} /> : <Empty title="No runs in this period" />)}
    </div>
  );
}

function Table({ by, report }: { by: UsageGrouping; report: UsageReport }): ReactNode {
  const size = ({ usage }: UsageGroup): number => (report.usage.cost ? (usage.cost ?? 0) : tokensOf(usage));
  const sorted = by === "day" ? report.groups.toReversed() : report.groups.toSorted((a, b) => size(b) - size(a));
  const groups = sorted.slice(0, MAX_ROWS);
  const largest = Math.max(...groups.map(size)) || 1;
  return (
    <div className="panel timeline">
      <table aria-label="Usage">
        <Columns
          columns={{ [humanize(by)]: "", Share: "track", Runs: "number", Tokens: "number wide", Cost: "number" }}
        />
        <tbody>
          {groups.map((group) => (
            <tr key={group.key}>
              <th scope="row">{group.key || <span className="muted">None</span>}</th>
              <td className="track">
                <span className="bar" style={{ width: `${(100 * size(group)) / largest}%` }} />
              </td>
              <td className="number">{formatCount(group.runs)}</td>
              <td className="number wide">{formatCount(tokensOf(group.usage))}</td>
              <td className="number">
                <Cost usage={group.usage} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {sorted.length > MAX_ROWS && <p className="more muted">And {formatCount(sorted.length - MAX_ROWS)} more.</p>}
    </div>
  );
}
