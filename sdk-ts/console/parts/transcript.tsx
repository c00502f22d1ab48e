import type { ReactNode } from "react";
import type { AdminMessage } from "../../src/admin/index.js";
import type { SubthreadMessage } from "../../src/index.js";
import { MessageView } from "../../src/ui/index.js";
import { useAccess, useList } from "../data.js";
import { Empty, Listed } from "./basics.js";

/** A thread as it is stored, with what its user never sees. */
export function StoredTranscript({ threadId }: { threadId: string }): ReactNode {
  const { admin } = useAccess();
  const list = useList((page) => admin.threads.messages(threadId, page), threadId, 1000);
  return (
    <div className="panel stored st-transcript">
      <Listed list={list} empty={<Empty title="No messages yet" />}>
        {(messages) => messages.map((message) => <Stored key={message.id} message={message} />)}
      </Listed>
    </div>
  );
}

function Stored({ message }: { message: AdminMessage }): ReactNode {
  const { hidden, replaced, withheld, details = {} } = message;
  const marks = [
    hidden && "Hidden from the user",
    replaced && "Replaced by a new answer",
    withheld && "Stopped before the model read it",
  ].filter(Boolean);
  return (
    <div data-marked={marks.length > 0 || undefined}>
      {marks.length > 0 && <div className="mark">{marks.join(" · ")}</div>}
      <MessageView message={message as SubthreadMessage} />
      {Object.entries(details).map(([call, detail]) => (
        <p key={call} className="detail">
          {detail}
        </p>
      ))}
    </div>
  );
}
