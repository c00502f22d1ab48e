"use client";

import {
  type FormEvent,
  type KeyboardEvent,
  type ReactNode,
  type SyntheticEvent,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { createId } from "../index.js";
import { useChatActions, useChatSelector } from "../react/index.js";
import { AttachButton, AttachmentList, useAttachments } from "./attachments.js";
import { IconButton } from "./views/controls.js";

type ComposerProps = { placeholder: string; onSend(): void };

/** Where the user writes. A message that could not be sent comes back here. */
export function Composer({ placeholder, onSend }: ComposerProps): ReactNode {
  const { send, stop } = useChatActions();
  const busy = useChatSelector(({ status }) => status !== "idle");
  const [draft, setDraft] = useState("");
  const box = useRef<HTMLTextAreaElement>(null);
  const failed = useRef<{ text: string; files?: File[]; messageId: string }>(undefined);
  const attachments = useAttachments();
  const text = draft.trim();
  const files = attachments.files.length > 0 ? attachments.files : undefined;
  const canSend = Boolean(text || files);

  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "";
    if (draft) box.current.style.height = `${box.current.scrollHeight}px`;
  }, [draft]);

  const submit = (event: FormEvent): void => {
    event.preventDefault();
    if (!canSend) return;
    // A send that got no answer may have been stored. Under the same id it cannot be stored twice.
    const last = failed.current;
    const isSame = last?.text === text && last.files?.length === files?.length;
    const message =
      isSame && (files ?? []).every((file) => last.files?.includes(file))
        ? last
        : { text, files, messageId: createId() };
    failed.current = undefined;
    setDraft("");
    attachments.set([]);
    box.current?.focus();
    onSend();
    send(message).catch(() => {
      failed.current = message;
      setDraft((typed) => [text, typed].filter(Boolean).join("\n\n"));
      attachments.add(files ?? []);
    });
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    // Safari ends a composition before its Enter, and marks the key with 229.
    const composing = event.nativeEvent.isComposing || event.keyCode === 229;
    if (event.key === "Enter" && !event.shiftKey && !composing) submit(event);
  };
  const take = (event: SyntheticEvent, { files }: DataTransfer): void => {
    if (files.length === 0) return;
    event.preventDefault();
    attachments.add(files);
  };
  const onStop = (): void => {
    box.current?.focus();
    void stop();
  };

  return (
    <form
      className="st-composer"
      onSubmit={submit}
      onDragOver={(event) => event.dataTransfer.types.includes("Files") && event.preventDefault()}
      onDrop={(event) => take(event, event.dataTransfer)}
    >
      <AttachmentList {...attachments} />
      <AttachButton add={attachments.add} />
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
        // A copy from a spreadsheet or a document holds a picture of its text too.
        onPaste={(event) => event.clipboardData.getData("text/plain") || take(event, event.clipboardData)}
      />
      {busy && <IconButton icon="stop" label="Stop" variant={canSend ? "quiet" : "primary"} onClick={onStop} />}
      {(canSend || !busy) && <IconButton type="submit" icon="up" label="Send" variant="primary" disabled={!canSend} />}
    </form>
  );
}
