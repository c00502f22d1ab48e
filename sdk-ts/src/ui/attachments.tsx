"use client";

// The files that wait in the composer.
import { type ReactNode, useRef, useState } from "react";
import { Alert, IconButton } from "./views/controls.js";
import { Icon } from "./views/icon.js";

const MAX_FILES = 20;
/** What fits in a request of 8 MiB once it is base64, with room for the text. */
const MAX_BYTES = 6_000_000;

type Attachments = {
  files: File[];
  refusal?: string;
  add(files: ArrayLike<File>): void;
  set(files: File[]): void;
};

export function useAttachments(): Attachments {
  const [state, setState] = useState<{ files: File[]; refusal?: string }>({ files: [] });
  const add = (chosen: ArrayLike<File>): void => {
    const added = Array.from(chosen);
    setState((held) => {
      const files = [...held.files];
      let refusal: string | undefined;
      for (const file of added) {
        const bytes = files.reduce((sum, { size }) => sum + size, file.size);
        if (files.length < MAX_FILES && bytes <= MAX_BYTES) files.push(file);
        else
          refusal = `${file.name} does not fit. A message holds ${MAX_FILES} files and ${MAX_BYTES / 1e6} MB in all.`;
      }
      return { files, refusal };
    });
  };
  return { ...state, add, set: (files) => setState({ files }) };
}

export function AttachButton({ add }: Pick<Attachments, "add">): ReactNode {
  const picker = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton icon="plus" label="Attach files" onClick={() => picker.current?.click()} />
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          add(target.files ?? []);
          // So that the same file can be chosen again.
          target.value = "";
        }}
      />
    </>
  );
}

export function AttachmentList({ files, refusal, set }: Attachments): ReactNode {
  if (files.length === 0 && !refusal) return null;
  return (
    <div className="st-attachments">
      {files.map((file, index) => (
        <button
          // biome-ignore lint/suspicious/noArrayIndexKey: two files may share a name, and a row holds no state
          key={index}
          type="button"
          className="st-chip"
          aria-label={`Remove ${file.name}`}
          onClick={() => set(files.filter((_, at) => at !== index))}
        >
          <Icon name={file.type.startsWith("image/") ? "image" : "file"} />
          <span>{file.name}</span>
          <Icon name="close" />
        </button>
      ))}
      {refusal && <Alert message={refusal} />}
    </div>
  );
}
