import type { ReactNode } from "react";
import type { AdminMessage } from "../../src/admin/index.js";
import type { SubagentData, SubthreadMessage } from "../../src/index.js";
import { MessageView, SubagentCardView, ToolCallView } from "../../src/ui/index.js";
import { useAccess, useList } from "../data.js";
import { Empty, Listed } from "./lists.js";

/** A thread as it is stored, with what its user never sees. */
export function StoredTranscript({ threadId, inCard }: { threadId: string; inCard?: boolean }): ReactNode {
  const { admin } = useAccess();
  const list = useList((page) => admin.threads.messages(threadId, page), threadId, 1000);
  return (
    <div className={inCard ? "stored st-transcript" : "panel stored st-transcript"}>
      <Listed list={list} empty={<Empty title="No messages yet" />}>
        {(messages) => messages.map((message) => <Stored key={message.id} message={message} />)}
      </Listed>
    </div>
  );
}

function Stored({ message }: { message: AdminMessage }): ReactNode {
  const { hidden, replaced, withheld, details = {} } = message;
  const shown = message as SubthreadMessage;
  const marks = [
    hidden && "Hidden from the user",
    replaced && "Replaced by a new answer",
    withheld && "Stopped before the model read it",
  ].filter(Boolean);
  return (
    <div data-marked={marks.length > 0 || undefined}>
      {marks.length > 0 && <div className="mark">{marks.join(" · ")}</div>}
      <MessageView
        message={shown}
        renderTool={(part) => <ToolCallView message={shown} part={part} renderChild={drawChild} />}
      />
      {Object.entries(details).map(([call, detail]) => (
        <p key={call} className="detail">
          {detail}
        </p>
      ))}
    </div>
  );
}

function drawChild(child: SubagentData): ReactNode {
  return (
    <SubagentCardView child={child}>
      <StoredTranscript threadId={child.threadId} inCard />
    </SubagentCardView>
  );
}
