import type { ReactNode } from "react";
import { Icon } from "./icon.js";

/** How a call, a child or a thread stands. */
export type Status = "running" | "waiting" | "completed" | "failed" | "cancelled";

export const statusLabels: Record<Status, string> = {
  running: "Working",
  waiting: "Needs input",
  completed: "Done",
  failed: "Failed",
  cancelled: "Stopped",
};

/** A status as a shape and a colour. With `silent`, the text beside it already names the status. */
export function StatusIcon({ status, silent }: { status: Status; silent?: boolean }): ReactNode {
  return (
    <span className="st st-status" data-status={status}>
      <Icon name={status} />
      {!silent && <span className="st-unseen">{statusLabels[status]}: </span>}
    </span>
  );
}
