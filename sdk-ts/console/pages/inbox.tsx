import type { ReactNode } from "react";
import type { Action, ThreadSummary } from "../../src/admin/index.js";
import { type List, useAccess, usePoll } from "../data.js";
import { Age } from "../parts/figures.js";
import { Heading } from "../parts/heading.js";
import { Empty, Listed } from "../parts/lists.js";
import { Waiting } from "../parts/waiting.js";
import { href } from "../route.js";

export function Inbox({ actions }: { actions: List<Action> }): ReactNode {
  return (
    <div className="page narrow">
      <Heading title="Inbox" note="Calls that wait for a decision, the longest waiting first." />
      <Listed
        list={actions}
        empty={<Empty title="Nothing is waiting">A call that needs approval will show here.</Empty>}
      >
        {(all) => all.map((action) => <Item key={action.actionId} action={action} onAnswered={actions.refresh} />)}
      </Listed>
    </div>
  );
}

function Item({ action, onAnswered }: { action: Action; onAnswered(): void }): ReactNode {
  const { admin } = useAccess();
  const rootOf = async (id: string): Promise<ThreadSummary> => {
    const thread = await admin.threads.get(id);
    return thread.parentThreadId ? rootOf(thread.parentThreadId) : thread;
  };
  const root = usePoll(() => rootOf(action.threadId), [], 600_000).data;
  return (
    <div className="asked">
      <div className="note">
        <a href={href(["threads", action.threadId])} dir="auto">
          {root?.title ?? action.threadId}
        </a>
        <span>
          {root?.createdBy && `for ${root.createdBy}, `}
          <Age at={action.createdAt} />
        </span>
      </div>
      <Waiting action={action} onAnswered={onAnswered} />
    </div>
  );
}
