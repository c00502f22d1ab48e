import { type ReactNode, useState } from "react";
import type { AdminRun, AdminTree } from "../../src/admin/index.js";
import { useClock } from "../../src/ui/clock.js";
import { formatDuration, tokensOf } from "../../src/ui/format.js";
import { StatusIcon } from "../../src/ui/index.js";
import { Button } from "../../src/ui/views/controls.js";
import { Cost, formatCount } from "./figures.js";
import { Columns } from "./lists.js";
import { statusOf } from "./status.js";

/** How many turns show at first, and how many more each click adds. */
const TURNS = 10;

/** `forks` says, for the run and each ancestor below the turn, whether a later sibling follows. */
type Row = { run: AdminRun; forks: boolean[] };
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
    // A wait for a person can last days, and would squeeze all the work into a sliver.
    const reachOf = (run: AdminRun): number => (run.status === "waiting" ? run.createdAt : endOf(run));
    const waits = rows.some(({ run }) => run.status === "waiting");
    const length = Math.max(1, ...rows.map(({ run }) => reachOf(run) - start)) * (waits ? 1.25 : 1);
    const place = (run: AdminRun): { marginLeft: string; width: string } => {
      const from = (run.createdAt - start) / length;
      const to = run.status === "waiting" ? 1 : (endOf(run) - start) / length;
      return { marginLeft: `${100 * from}%`, width: `${100 * (to - from)}%` };
    };
    return (
      <tbody key={turnId}>
        {rows.map(({ run, forks }) => (
          <tr key={run.runId} data-selected={run.runId === selected || undefined}>
            <th scope="row">
              <button type="button" aria-pressed={run.runId === selected} onClick={() => onSelect(run)}>
                {forks.map((goesOn, depth) => (
                  // biome-ignore lint/suspicious/noArrayIndexKey: there is one for each depth
                  <i key={depth} data-goes-on={goesOn || undefined} />
                ))}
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
                style={place(run)}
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
          <Columns
            columns={{ Run: "", Timeline: "track", Time: "number", Tokens: "number wide", "Own cost": "number" }}
          />
          {turns.slice(-shown).map(drawTurn)}
        </table>
      </div>
    </>
  );
}

function turnsOf(runs: AdminRun[]): Row[][] {
  const children = Map.groupBy(runs, (run) => run.parentRunId);
  const rowsOf = (run: AdminRun, forks: boolean[]): Row[] => [
    { run, forks },
    ...(children.get(run.runId) ?? []).flatMap((child, at, all) => rowsOf(child, [...forks, at < all.length - 1])),
  ];
  return (children.get(undefined) ?? []).map((run) => rowsOf(run, []));
}

function formatSpan(millis: number): string {
  if (millis < 1000) return `${millis}ms`;
  return millis < 10_000 ? `${(millis / 1000).toFixed(1)}s` : formatDuration(millis);
}
