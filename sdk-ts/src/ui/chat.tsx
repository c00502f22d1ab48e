"use client";

import { type CSSProperties, type ReactNode, useContext } from "react";
import { actionsOf } from "../parts.js";
import { useChatActions, useChatSelector } from "../react/index.js";
import { ApprovalPrompt } from "./approval.js";
import { Composer } from "./composer.js";
import { Notices } from "./notices.js";
import { useStickToBottom } from "./scroll.js";
import { Transcript } from "./transcript.js";
import { Announcer, TurnFooter } from "./turn.js";
import { Button } from "./views/controls.js";
import { CurrencyContext } from "./views/usage.js";

/** The props of `Chat`. */
export type ChatProps = {
  /** What an empty thread shows. */
  greeting?: ReactNode;
  /** Messages that an empty thread offers to send. */
  suggestions?: readonly string[];
  placeholder?: string;
  /** The ISO 4217 code of the currency that the app's prices are in. The default is USD. */
  currency?: string;
  /** Names the conversation to a screen reader. Give each its own when a page has several. */
  label?: string;
  className?: string;
  style?: CSSProperties;
};

/** A whole conversation with the nearest thread. It fills the height of its parent. */
export function Chat({ currency, ...props }: ChatProps): ReactNode {
  const { agent, threadId } = useChatActions();
  const inherited = useContext(CurrencyContext);
  return (
    <CurrencyContext.Provider value={currency ?? inherited}>
      {/* A draft and a scroll position belong to one thread. */}
      <Conversation key={`${agent}/${threadId}`} {...props} />
    </CurrencyContext.Provider>
  );
}

function Conversation(props: ChatProps): ReactNode {
  const { label = "Conversation", placeholder = "Send a message", className, style } = props;
  const { readOnly } = useChatActions();
  const { scroller, hasMoreBelow, follow } = useStickToBottom();
  return (
    <div className={className ? `st st-chat ${className}` : "st st-chat"} style={style}>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a keyboard can scroll only what it can focus */}
      <section ref={scroller} className="st-scroller" aria-label={label} tabIndex={0}>
        <div className="st-column">
          <Welcome {...props} />
          <Transcript />
          <ChildApprovals />
          <TurnFooter />
        </div>
      </section>
      <div className="st-dock">
        {hasMoreBelow && <JumpToEnd onClick={follow} />}
        <Notices />
        {!readOnly && <Composer placeholder={placeholder} onSend={follow} />}
      </div>
      <Announcer />
    </div>
  );
}

function Welcome({ greeting, suggestions = [] }: ChatProps): ReactNode {
  const { send, readOnly } = useChatActions();
  const isEmpty = useChatSelector(
    ({ messages, status, connection }) => messages.length === 0 && status === "idle" && connection === "live",
  );
  if (!isEmpty) return null;
  return (
    <div className="st-welcome">
      <div className="st-greeting">{greeting ?? (readOnly ? "No messages yet" : "How can I help?")}</div>
      {!readOnly && (
        <div className="st-buttons">
          {suggestions.map((text) => (
            <Button key={text} onClick={() => send(text)}>
              {text}
            </Button>
          ))}
        </div>
      )}
    </div>
  );
}

function ChildApprovals(): ReactNode {
  const actions = useChatSelector(({ childActions }) => childActions.filter(({ kind }) => kind === "approval"));
  return actions.map((action) => <ApprovalPrompt key={action.actionId} action={action} />);
}

function JumpToEnd({ onClick }: { onClick(): void }): ReactNode {
  const asks = useChatSelector((state) => actionsOf(state).some(({ kind }) => kind === "approval"));
  return (
    <div className="st-jump">
      <Button icon="down" variant={asks ? "primary" : undefined} onClick={onClick}>
        {asks ? "Approval needed" : "Latest"}
      </Button>
    </div>
  );
}
