"use client";

// A transcript holds cards and a card holds a transcript, so they share a file.
import { memo, type ReactNode, useContext, useRef, useState } from "react";
import type { SubagentData } from "../index.js";
import {
  type ChatState,
  ThreadProvider,
  Tool,
  type ToolPart,
  type ToolRenderProps,
  useChatActions,
  useChatSelector,
  useMessage,
} from "../react/index.js";
import { ApprovalPrompt } from "./approval.js";
import { useAwayMark } from "./away.js";
import { KeepPlace } from "./keep-place.js";
import { Notices } from "./notices.js";
import { RootContext, useRootActions } from "./root.js";
import { SureToAsk } from "./sure-to-ask.js";
import { Boundary } from "./views/boundary.js";
import { SubagentCardView } from "./views/card.js";
import { Button } from "./views/controls.js";
import { Grouped } from "./views/grouped.js";
import { MessageView } from "./views/message.js";
import { ToolCallView } from "./views/tool-call.js";

/** The props of `Transcript`. */
export type TranscriptProps = {
  /** Shows only this run's messages, with a button for the rest. */
  runId?: string;
};

/** The nearest thread's messages, live. A delta renders only its own message. */
export const Transcript: (props: TranscriptProps) => ReactNode = memo(function Transcript(props: TranscriptProps) {
  const { loadOlder } = useChatActions();
  const list = useRef<HTMLDivElement>(null);
  const [showsAll, setShowsAll] = useState(false);
  const runId = showsAll ? undefined : props.runId;
  const shown = ({ messages }: ChatState) => (runId ? messages.filter((it) => it.runId === runId) : messages);
  const ids = useChatSelector((state) => shown(state).map(({ id }) => id));
  const positions = useChatSelector((state) => shown(state).map(({ position }) => position));
  const { isLoading, hasOlder, isLoadingOlder, count } = useChatSelector(selectPaging);
  return (
    <div ref={list} className="st st-transcript">
      {isLoading && (
        <div className="st-skeleton" role="status">
          <span className="st-unseen">Loading messages</span>
        </div>
      )}
      {count > ids.length ? (
        <Button variant="quiet" onClick={() => setShowsAll(true)}>
          Show the whole thread
        </Button>
      ) : (
        hasOlder && (
          <Button variant="quiet" aria-disabled={isLoadingOlder} onClick={() => isLoadingOlder || loadOlder()}>
            {isLoadingOlder ? "Loading…" : "Load older messages"}
          </Button>
        )
      )}
      <KeepPlace list={list} firstId={ids[0]}>
        <Grouped items={ids} places={positions} draw={(group) => <Rows ids={group} />} />
      </KeepPlace>
    </div>
  );
});

function selectPaging({ isLoading, hasOlder, isLoadingOlder, messages }: ChatState) {
  return { isLoading, hasOlder, isLoadingOlder, count: messages.length };
}

function Rows({ ids }: { ids: string[] }): ReactNode {
  return (
    <div ref={useAwayMark()} className="st-rows">
      {ids.map((id) => (
        <Row key={id} id={id} />
      ))}
    </div>
  );
}

const Row = memo(function Row({ id }: { id: string }): ReactNode {
  const message = useMessage(id);
  const root = useContext(RootContext);
  if (!message) return null;
  const renderTool = (part: ToolPart): ReactNode => (
    <Boundary value={part} fallback={<ToolCallView message={message} part={part} />}>
      <SureToAsk part={part}>
        <Tool message={message} part={part} fallback={DefaultToolRenderer} answerWith={root} />
      </SureToAsk>
    </Boundary>
  );
  return <MessageView message={message} renderTool={renderTool} />;
});

/** What draws a call that the app has no renderer for: its approval, its line, or its children's live cards. */
export function DefaultToolRenderer(
  props: Pick<ToolRenderProps, "part" | "action"> & { message: { children?: SubagentData[] } },
): ReactNode {
  const { message, part, action } = props;
  // A descendant's approval is asked once, at the root, where it shows whether its card is open or not.
  const inCard = useContext(RootContext) !== undefined;
  if (action?.kind === "approval" && !inCard) return <ApprovalPrompt action={action} />;
  return <ToolCallView message={message} part={part} renderChild={(child) => <SubagentCard child={child} />} />;
}

/** The props of `SubagentCard`. */
export type SubagentCardProps = {
  /** From `useSubagent` or `useSubagents`. */
  child: SubagentData;
  defaultOpen?: boolean;
};

/** A child's live card. It watches the child's thread only while it is open. */
export const SubagentCard: (props: SubagentCardProps) => ReactNode = memo(function SubagentCard(
  props: SubagentCardProps,
) {
  const root = useRootActions();
  const { agentId, threadId, runId } = props.child;
  return (
    <SubagentCardView {...props} onStop={root.readOnly ? undefined : () => root.stop({ runId })}>
      {agentId && (
        <RootContext.Provider value={root}>
          <ThreadProvider agent={agentId} threadId={threadId} readOnly>
            <Transcript runId={runId} />
            <Notices watchOnly />
          </ThreadProvider>
        </RootContext.Provider>
      )}
    </SubagentCardView>
  );
});
