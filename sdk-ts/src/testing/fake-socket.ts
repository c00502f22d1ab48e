import type { SocketLike } from "../client/options.js";
import type { ClientFrame, ServerFrame } from "../wire.gen.js";

/** A socket in memory. The client holds it as a WebSocket, and a fake server holds its other end. */
export class FakeSocket implements SocketLike {
  readonly #listeners: [string, (event: { data: unknown }) => void][] = [];
  readonly #onFrame: (frame: ClientFrame) => void;
  closed = false;

  constructor(onFrame: (frame: ClientFrame) => void) {
    this.#onFrame = onFrame;
    this.#dispatch("open");
  }

  addEventListener(type: string, listener: (event: { data: unknown }) => void): void {
    this.#listeners.push([type, listener]);
  }

  send(data: string): void {
    if (!this.closed) this.#onFrame(JSON.parse(data));
  }

  close(): void {
    this.#dispatch("close");
    this.closed = true;
  }

  /** Sends a frame to the client. */
  push(frame: ServerFrame): void {
    this.#dispatch("message", JSON.stringify(frame));
  }

  #dispatch(type: string, data?: string): void {
    if (this.closed) return;
    queueMicrotask(() => {
      for (const [wanted, listener] of this.#listeners) if (wanted === type) listener({ data });
    });
  }
}
