import type { ReactNode } from "react";
import type { RunStatus, ThreadStatus } from "../../src/admin/index.js";
import { type Status, StatusIcon } from "../../src/ui/index.js";
import { statusLabels } from "../../src/ui/views/status.js";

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
