// The same screen on `useChat`. It draws with the same views and styles, and memoizes every row and card.
// Its rows are one flat list, as the AI SDK's guides have them, where `Transcript` groups its own.
import { useChat } from "@ai-sdk/react";
import type { UIMessage } from "ai";
import { memo, type ReactNode, useEffect, useMemo, useRef } from "react";
import type { SubthreadMessage, ToolPart } from "subthread";
import { MessageView, SubagentCardView, ToolCallView } from "subthread/ui";
import { cardOf, historyOf, type Turn } from "../turn.ts";

export function AiSdkChat({ turn, throttle }: { turn: Turn; throttle?: number }): ReactNode {
  const history = useMemo(() => historyOf(turn), [turn]);
  const { messages, sendMessage } = useChat<UIMessage>({ messages: history, throttle });
  const column = useRef<HTMLDivElement>(null);
  useEffect(() => void sendMessage({ text: "Go on" }), [sendMessage]);
  useEffect(() => {
    const scroller = column.current?.parentElement as HTMLElement;
    new ResizeObserver(() => scroller.scrollTo(0, scroller.scrollHeight)).observe(column.current as HTMLElement);
  }, []);
  return (
    <div className="st st-chat">
      <div className="st-scroller">
        <div ref={column} className="st-column st-transcript">
          {messages.map((message) => (
            <Row key={message.id} message={message} />
          ))}
        </div>
      </div>
    </div>
  );
}

const Row = memo(function Row({ message }: { message: UIMessage }): ReactNode {
  return (
    <MessageView message={{ ...message, streaming: message.id === "answer" } as SubthreadMessage} renderTool={draw} />
  );
});

// `useChat` may copy the whole message on each chunk, so a card is memoized on its text, not on its part.
function draw(part: ToolPart): ReactNode {
  if (part.type !== "tool-subagent") return <ToolCallView message={{}} part={part} />;
  const { output } = part as { output?: { parts: { text: string }[] } };
  return <Card id={part.toolCallId} text={output?.parts[0]?.text ?? ""} />;
}

const Card = memo(function Card({ id, text }: { id: string; text: string }): ReactNode {
  const child = useMemo(() => cardOf(Number(id.split("-")[1])), [id]);
  const message = { id, role: "assistant", streaming: true, parts: [{ type: "text", text }] } as SubthreadMessage;
  return (
    <div className="st-call">
      <SubagentCardView child={child}>
        <MessageView message={message} />
      </SubagentCardView>
    </div>
  );
});
