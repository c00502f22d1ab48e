import { type CSSProperties, type ReactNode, useState } from "react";
import type { AdminRun, AdminTree } from "../../src/admin/index.js";
import { useClock } from "../../src/ui/clock.js";
import { formatDuration } from "../../src/ui/format.js";
import { StatusIcon } from "../../src/ui/index.js";
import { Button } from "../../src/ui/views/controls.js";
import { Cost, formatCount, statusOf, tokensOf } from "./basics.js";

/** How many turns show at first, and how many more each click adds. */
const TURNS = 10;

type Row = { run: AdminRun; depth: number };
type Props = { tree: AdminTree; selected?: string; onSelect(run: AdminRun): void };

/** Each run under the one that delegated it. Turns can be days apart, so each has a time scale of its own. */
export function Timeline({ tree, selected, onSelect }: Props): ReactNode {
  const [shown, setShown] = useState(TURNS);
  const now = Number(useClock(String));
  const threads = new Map(tree.threads.map((thread) => [thread.threadId, thread]));
  const turns = turnsOf(tree.runs);

  const drawTurn = (rows: Row[]): ReactNode => {
    const endOf = ({ endedAt, createdAt }: AdminRun): number => endedAt ?? Math.max(now, createdAt);
    const { createdAt: start, runId: turnId } = (rows[0] as Row).run;
    const length = Math.max(1, ...rows.map(({ run }) => endOf(run) - start));
    const share = (millis: number): string => `${(100 * millis) / length}%`;
    return (
      <tbody key={turnId}>
        {rows.map(({ run, depth }) => (
          <tr key={run.runId} data-selected={run.runId === selected || undefined}>
            <th scope="row" style={{ "--depth": depth } as CSSProperties} data-child={depth > 0 || undefined}>
              <button type="button" aria-pressed={run.runId === selected} onClick={() => onSelect(run)}>
                <StatusIcon status={statusOf(run.status)} />
                <span className="agent">{run.agent}</span>{" "}
                <span className="title" dir="auto">
                  {run.parentRunId ? threads.get(run.threadId)?.title : `Turn ${run.number}`}
                </span>
              </button>
            </th>
            <td className="track">
              <span
                className="st bar"
                data-status={statusOf(run.status)}
                data-background={run.background || undefined}
                style={{ marginLeft: share(run.createdAt - start), width: share(endOf(run) - run.createdAt) }}
              >
                {run.background && <span className="st-unseen">In the background</span>}
              </span>
            </td>
            <td className="number">{formatSpan(endOf(run) - run.createdAt)}</td>
            <td className="number wide">{formatCount(tokensOf(run.usage))}</td>
            <td className="number">
              <Cost usage={run.usage} />
            </td>
          </tr>
        ))}
      </tbody>
    );
  };
  return (
    <>
      {turns.length > shown && (
        <div className="more">
          <Button onClick={() => setShown(shown + TURNS)}>Show earlier turns</Button>
        </div>
      )}
      <div className="panel timeline">
        <table aria-label="Runs">
          <thead>
            <tr>
              <th scope="col">Run</th>
              <th scope="col" className="track">
                Timeline
              </th>
              <th scope="col" className="number">
                Time
              </th>
              <th scope="col" className="number wide">
                Tokens
              </th>
              <th scope="col" className="number">
                Cost
              </th>
            </tr>
          </thead>
          {turns.slice(-shown).map(drawTurn)}
        </table>
      </div>
    </>
  );
}

function turnsOf(runs: AdminRun[]): Row[][] {
  const children = Map.groupBy(runs, (run) => run.parentRunId);
  const rowsOf = (run: AdminRun, depth: number): Row[] => [
    { run, depth },
    ...(children.get(run.runId) ?? []).flatMap((child) => rowsOf(child, depth + 1)),
  ];
  return (children.get(undefined) ?? []).map((run) => rowsOf(run, 0));
}

function formatSpan(millis: number): string {
  if (millis < 1000) return `${millis}ms`;
  return millis < 10_000 ? `${(millis / 1000).toFixed(1)}s` : formatDuration(millis);
}
