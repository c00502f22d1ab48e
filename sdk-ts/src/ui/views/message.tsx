import { Fragment, type ReactNode } from "react";
import {
  type AgentContract,
  isToolPart,
  type SubthreadMessage,
  type SubthreadPart,
  type ToolPart,
} from "../../index.js";
import { Markdown } from "../markdown/markdown.js";
import { Disclosure } from "./controls.js";
import { Icon } from "./icon.js";
import { FileView } from "./media.js";
import { ToolCallView } from "./tool-call.js";

/** The props of `MessageView`. */
export type MessageViewProps<C extends AgentContract = AgentContract> = {
  message: SubthreadMessage<C>;
  /** Draws each tool call. The default is `ToolCallView`. */
  renderTool?(part: ToolPart): ReactNode;
};

/** One message, drawn from its data alone. */
export function MessageView<C extends AgentContract>(props: MessageViewProps<C>): ReactNode;
export function MessageView({ message, renderTool }: MessageViewProps): ReactNode {
  const { parts, role, trigger, queued, optimistic } = message;
  const draw = (part: SubthreadPart, streaming: boolean): ReactNode => {
    if (isToolPart(part)) return renderTool ? renderTool(part) : <ToolCallView message={message} part={part} />;
    if (part.type === "file") return <FileView part={part} />;
    if (!part.text) return null;
    if (part.type === "reasoning") return <Reasoning text={part.text} streaming={streaming} />;
    if (trigger) return <Notification text={part.text} />;
    if (role === "assistant") return <Markdown text={part.text} streaming={streaming} />;
    return (
      <p className="st-bubble" dir="auto">
        {part.text}
      </p>
    );
  };
  const kind = trigger ? "trigger" : role;
  return (
    <article
      className="st st-message"
      data-role={kind}
      data-pending={queued || optimistic || undefined}
      aria-label={{ user: "User", assistant: "Assistant", trigger: "Notification" }[kind]}
    >
      {parts.map((part, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: parts are only added at the end
        <Fragment key={index}>{draw(part, message.streaming === true && index === parts.length - 1)}</Fragment>
      ))}
      {queued && <span className="st-label">Queued</span>}
    </article>
  );
}

function Reasoning({ text, streaming }: { text: string; streaming: boolean }): ReactNode {
  const summary = (
    <>
      <Icon name="reasoning" />
      <span className={streaming ? "st-pulse" : undefined}>{streaming ? "Thinking…" : "Reasoning"}</span>
    </>
  );
  return (
    <Disclosure summary={summary}>
      <Markdown text={text} streaming={streaming} />
    </Disclosure>
  );
}

function Notification({ text }: { text: string }): ReactNode {
  const summary = (
    <>
      <Icon name="bell" />
      <span className="st-call-hint">{text.slice(0, 200)}</span>
    </>
  );
  return (
    <Disclosure summary={summary}>
      <p className="st-plain">{text}</p>
    </Disclosure>
  );
}
