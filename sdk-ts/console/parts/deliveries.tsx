import { type ReactNode, useState } from "react";
import type { Delivery } from "../../src/admin/index.js";
import { StatusIcon } from "../../src/ui/index.js";
import { Alert, Button } from "../../src/ui/views/controls.js";
import { useAccess, useList } from "../data.js";
import { Age } from "./figures.js";
import { Empty, Listed } from "./lists.js";

const icons = { pending: "running", delivered: "completed", parked: "failed" } as const;

/** The results that a tree sent outside the app. */
export function Deliveries({ rootId }: { rootId: string }): ReactNode {
  const { admin, session } = useAccess();
  const list = useList((page) => admin.deliveries({ ...page, rootThreadId: rootId }), rootId);
  const [failure, setFailure] = useState<Error>();
  const retry = (id: string): void => {
    setFailure(undefined);
    admin.retryDelivery(id).then(list.refresh, setFailure);
  };
  const draw = ({ deliveryId, status, target, message, lastError, createdAt }: Delivery): ReactNode => (
    <div key={deliveryId} className="panel delivery">
      <div className="note">
        <StatusIcon status={icons[status]} silent />
        <strong>
          {message.agent} to {[target.channel, target.chat, target.thread].filter(Boolean).join(":")}
        </strong>
        <span>
          {status}, from <Age at={createdAt} />
        </span>
        {status === "parked" && !session.readOnly && (
          <Button icon="retry" onClick={() => retry(deliveryId)}>
            Retry
          </Button>
        )}
      </div>
      <p className="st-plain">{message.text.slice(0, 500)}</p>
      {status !== "delivered" && lastError && <p className="detail">{lastError}</p>}
    </div>
  );
  return (
    <>
      {failure && <Alert message={failure.message} />}
      <Listed list={list} empty={<Empty title="No deliveries">No child's result was sent to a channel.</Empty>}>
        {(deliveries) => deliveries.map(draw)}
      </Listed>
    </>
  );
}
