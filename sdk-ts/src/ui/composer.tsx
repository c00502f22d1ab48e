"use client";

import { type FormEvent, type KeyboardEvent, type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { createId } from "../index.js";
import { useChatActions, useChatSelector } from "../react/index.js";
import { IconButton } from "./views/controls.js";

type ComposerProps = { placeholder: string; onSend(): void };

/** Where the user writes. A message that could not be sent comes back here. */
export function Composer({ placeholder, onSend }: ComposerProps): ReactNode {
  const { send, stop } = useChatActions();
  const busy = useChatSelector(({ status }) => status !== "idle");
  const [draft, setDraft] = useState("");
  const box = useRef<HTMLTextAreaElement>(null);
  const failed = useRef<{ text: string; messageId: string }>(undefined);
  const text = draft.trim();

  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "";
    if (draft) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [draft]);

  const submit = (event: FormEvent): void => {
    event.preventDefault();
    if (!text) return;
    // A send that got no answer may have been stored. Under the same id it cannot be stored twice.
    const message = failed.current?.text === text ? failed.current : { text, messageId: createId() };
    failed.current = undefined;
    setDraft("");
    box.current?.focus();
    onSend();
    send(message).catch(() => {
      failed.current = message;
      setDraft((typed) => (typed ? `${text}\n\n${typed}` : text));
    });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    // Safari ends a composition before its Enter, and marks the key with 229.
    const composing = event.nativeEvent.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !composing) submit(event);
  };
  const onStop = (): void => {
    box.current?.focus();
    void stop();
  };

  return (
    <form className="st-composer" onSubmit={submit}>
      <textarea
        ref={box}
        rows={1}
        dir="auto"
        aria-label="Message"
        enterKeyHint="send"
        placeholder={placeholder}
        value={draft}
        onChange={(event) => setDraft(event.target.value)}
        onKeyDown={onKeyDown}
      />
      {busy && <IconButton icon="stop" label="Stop" variant={text ? "quiet" : "primary"} onClick={onStop} />}
      {(text || !busy) && <IconButton type="submit" icon="up" label="Send" variant="primary" disabled={!text} />}
    </form>
  );
}
