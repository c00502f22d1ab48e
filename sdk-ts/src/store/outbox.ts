import { describeFile } from "../client/files.js";
import { createId } from "../id.js";
import type { SendInput, SubthreadMessage } from "../state.js";

type Entry = { message: SubthreadMessage; stored?: boolean };

/** The messages that were sent and that the watch has yet to show. */
export class Outbox {
  readonly #entries = new Map<string, Entry>();

  get isEmpty(): boolean {
    return this.#entries.size === 0;
  }

  /** Holds a message while `send` delivers it, and drops it if that fails. */
  async add<T>(input: SendInput, send: (input: SendInput) => Promise<T>): Promise<T> {
    const id = input.messageId ?? createId();
    // A FileList empties when its input is reset, which may be before the send has its turn.
    const files = Array.from(input.files ?? []);
    const entry: Entry = {
      message: {
        id,
        role: "user",
        position: Number.MAX_SAFE_INTEGER,
        runId: "",
        createdAt: Date.now(),
        parts: [
          ...files.map((file) => ({ ...describeFile(file), type: "file" as const })),
          { type: "text", text: input.text ?? "" },
        ],
        metadata: input.metadata,
        optimistic: true,
      },
    };
    this.#entries.set(id, entry);
    try {
      const result = await send({ ...input, ...(input.files && { files }), messageId: id });
      entry.stored = true;
      return result;
    } catch (error) {
      this.#entries.delete(id);
      throw error;
    }
  }

  /** Drops what the watch now shows. A new snapshot also answers for all that is stored, whether it shows it or not. */
  reconcile(shown: SubthreadMessage[], isSnapshot: boolean): void {
    for (const [id, { stored }] of this.#entries) {
      if ((stored && isSnapshot) || shown.findLast((message) => message.id === id)) this.#entries.delete(id);
    }
  }

  /** The transcript with the held messages at its end. */
  after(shown: SubthreadMessage[]): SubthreadMessage[] {
    return this.isEmpty ? shown : [...shown, ...Array.from(this.#entries.values(), ({ message }) => message)];
  }
}
