import { type ReactNode, useState } from "react";
import type { AdminTree } from "../../src/admin/index.js";
import { isSettled } from "../../src/index.js";
import { tokensOf } from "../../src/ui/format.js";
import { Alert } from "../../src/ui/views/controls.js";
import { useAccess, usePoll } from "../data.js";
import { Choice } from "../parts/choice.js";
import { Deliveries } from "../parts/deliveries.js";
import { Age, Cost, Figures, formatCount } from "../parts/figures.js";
import { Heading } from "../parts/heading.js";
import { AuditRecord } from "../parts/record.js";
import { Badge } from "../parts/status.js";
import { Timeline } from "../parts/timeline.js";
import { StoredTranscript } from "../parts/transcript.js";
import { TreeActions } from "../parts/tree-actions.js";
import { Waiting } from "../parts/waiting.js";
import { refine, useRoute } from "../route.js";

/** The tree that holds a thread. */
export function Tree({ id }: { id: string }): ReactNode {
  const { admin } = useAccess();
  const { data: tree, error, refresh } = usePoll(() => admin.threads.tree(id), id, 1000);
  const [failure, setFailure] = useState<Error>();
  const onDone = (failed?: Error): void => {
    setFailure(failed);
    refresh();
  };
  const root = tree?.threads[0];
  if (error?.code === "thread_not_found") {
    return (
      <div className="page">
        <Heading title={id} note="This scope has no such thread. If it was deleted, its audit record follows.">
          <TreeActions rootId={id} threads={0} isBusy={false} onDone={onDone} />
        </Heading>
        {failure && <Alert message={failure.message} />}
        <AuditRecord id={id} threads={[]} />
      </div>
    );
  }
  const problem = failure ?? error;
  const alert = problem && <Alert message={problem.message} />;
  if (!tree || !root) return <div className="page">{alert}</div>;

  const isBusy = tree.runs.some((run) => !isSettled(run));
  const last = tree.runs.findLast((run) => run.threadId === root.threadId);
  const note = (
    <>
      <Badge status={root.status === "idle" ? (isBusy ? "running" : (last?.status ?? "idle")) : root.status} />
      <span>
        {root.createdBy} with {root.agent}, <Age at={root.createdAt} />
      </span>
      <code>{root.threadId}</code>
    </>
  );
  return (
    <div className="page">
      <Heading title={root.title ?? root.threadId} note={note}>
        <TreeActions rootId={root.threadId} threads={tree.threads.length} isBusy={isBusy} onDone={onDone} />
      </Heading>
      {alert}
      <Figures
        figures={{
          Cost: <Cost usage={tree.usage} />,
          Tokens: formatCount(tokensOf(tree.usage)),
          Delegations: formatCount(tree.runs.filter((run) => run.parentRunId).length),
          "Failed runs": formatCount(tree.runs.filter((run) => run.status === "failed").length),
        }}
      />
      <Details tree={tree} id={id} onAnswered={refresh} />
    </div>
  );
}

function Details({ tree, id, onAnswered }: { tree: AdminTree; id: string; onAnswered(): void }): ReactNode {
  const { query } = useRoute();
  const view = query.get("view") ?? "";
  const run = tree.runs.find((it) => it.runId === query.get("run")) ?? tree.runs.findLast((it) => it.threadId === id);
  const threadId = run?.threadId ?? id;
  const views: [string, string][] = [
    ["", "Transcript"],
    ["record", "Audit record"],
    ["deliveries", "Deliveries"],
  ];
  return (
    <>
      <Timeline tree={tree} selected={run?.runId} onSelect={({ runId }) => refine({ run: runId, view: "" })} />
      {tree.actions.map((action) => (
        <Waiting key={action.actionId} action={action} onAnswered={onAnswered} />
      ))}
      <div className="toolbar">
        <Choice label="View" value={view} options={views} onChange={(next) => refine({ view: next })} />
        {view === "" && (
          <span className="note">
            {run?.agent} <code>{threadId}</code>
          </span>
        )}
      </div>
      {view === "deliveries" && <Deliveries rootId={tree.rootId} />}
      {view === "record" && <AuditRecord id={id} threads={tree.threads} />}
      {view === "" && (
        <>
          {run?.status === "failed" && <Alert message={[run.error?.message, run.detail].filter(Boolean).join(" ")} />}
          <StoredTranscript key={threadId} threadId={threadId} />
        </>
      )}
    </>
  );
}
