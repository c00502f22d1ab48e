import type { ReactNode } from "react";
import type { Action, Answer } from "../../src/admin/index.js";
import { type Answerer, ApprovalForm } from "../../src/ui/approval.js";
import { humanize } from "../../src/ui/format.js";
import { useAccess } from "../data.js";

/** A call that waits. An approval can be answered here; a client tool only in its user's browser. */
export function Waiting({ action, onAnswered }: { action: Action; onAnswered(): void }): ReactNode {
  const { admin, session } = useAccess();
  if (action.kind === "client") {
    return (
      <p className="st-notice">
        {humanize(action.agent)} is waiting for a browser to run {humanize(action.toolName)}.
      </p>
    );
  }
  const answer = (body: Answer): Promise<void> => admin.answer(action.actionId, body).finally(onAnswered);
  const answerer: Answerer = {
    threadId: "",
    readOnly: session.readOnly,
    approve: (_, options) => answer({ decision: "approve", input: options?.input as Answer["input"] }),
    deny: (_, options) => answer({ decision: "deny", ...options }),
    clearError() {},
  };
  return <ApprovalForm action={action} thread={answerer} />;
}
