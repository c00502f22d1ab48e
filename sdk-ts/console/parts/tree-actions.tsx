import { type ReactNode, useRef } from "react";
import { Button } from "../../src/ui/views/controls.js";
import { useAccess } from "../data.js";
import { href } from "../route.js";

type Props = {
  rootId: string;
  /** None once the tree is deleted. */
  threads: number;
  isBusy: boolean;
  onDone(error?: Error): void;
};

/** Stop, export and delete. */
export function TreeActions({ rootId, threads, isBusy, onDone }: Props): ReactNode {
  const { admin, session } = useAccess();
  const dialog = useRef<HTMLDialogElement>(null);
  const attempt = (act: () => Promise<unknown>) => () => act().then(() => onDone(), onDone);
  const download = async (): Promise<void> => {
    const lines = [];
    for await (const line of admin.threads.export(rootId)) lines.push(`${JSON.stringify(line)}\n`);
    const file = URL.createObjectURL(new Blob(lines, { type: "application/x-ndjson" }));
    Object.assign(document.createElement("a"), { href: file, download: `${rootId}.jsonl` }).click();
    setTimeout(() => URL.revokeObjectURL(file), 60_000);
  };
  const remove = async (): Promise<void> => {
    dialog.current?.close();
    await admin.threads.delete(rootId);
    location.hash = href(["threads"]);
  };
  const mayChange = !session.readOnly && threads > 0;
  return (
    <>
      {mayChange && isBusy && (
        <Button icon="stop" onClick={attempt(() => admin.threads.stop(rootId))}>
          Stop all
        </Button>
      )}
      <Button icon="down" onClick={attempt(download)}>
        Export
      </Button>
      {mayChange && <Button onClick={() => dialog.current?.showModal()}>Delete…</Button>}
      <dialog ref={dialog} aria-labelledby="delete-title">
        <h2 id="delete-title">Delete {threads === 1 ? "this thread" : `these ${threads} threads`}?</h2>
        <p>All work stops, and the transcripts go for good. The audit record and usage stay.</p>
        <div className="st-buttons">
          <Button onClick={() => dialog.current?.close()}>Cancel</Button>
          <Button variant="primary" data-danger onClick={attempt(remove)}>
            Delete
          </Button>
        </div>
      </dialog>
    </>
  );
}
