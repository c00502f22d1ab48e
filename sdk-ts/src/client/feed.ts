import type { SubthreadError } from "../errors.js";
import { Listeners } from "../listeners.js";
import type { Op, ThreadState } from "../wire.gen.js";
import { applyOp, reuse } from "./patch.js";

/** How a watch stands. It mends itself in every state but `failed`. */
export type Connection = "connecting" | "live" | "reconnecting" | "failed";

/** A watched thread's state, once the first has come, and how current it is. */
export type Observed<State = ThreadState> = { state?: State; connection: Connection; error?: SubthreadError };

/** The client's copy of one watched thread, shared by all who watch it. */
export class Feed {
  readonly listeners = new Listeners<Observed>();
  current: Observed = { connection: "connecting" };
  readonly #readPage: (before: number) => Promise<ThreadState>;
  /** Older pages are wanted down to this position. */
  #floor = Number.POSITIVE_INFINITY;
  #filling?: Promise<void>;
  /** The ops that came while a page was being read. Cleared by a snapshot, which outdates that read. */
  #missed?: Op[];

  constructor(readPage: (before: number) => Promise<ThreadState>) {
    this.#readPage = readPage;
  }

  /** Takes a snapshot. Older pages that were loaded stay in view while they are read again. */
  replace(state: ThreadState): void {
    const held = this.current.state?.messages ?? [];
    const { before = Number.NEGATIVE_INFINITY } = state;
    const older = held.filter(({ position }) => position >= this.#floor && position < before);
    this.#missed = undefined;
    this.#set({ state: { ...state, messages: [...older, ...reuse(held, state.messages)] }, connection: "live" });
    // If this fails, `before` still says that there is more to load.
    if (older.length > 0) this.#fill().catch(() => {});
  }

  patch(ops: Op[]): void {
    const { state } = this.current;
    this.#missed?.push(...ops);
    if (state) this.#set({ state: ops.reduce(applyOp, state), connection: "live" });
  }

  /** Notes that the state is no longer current. An earlier error stands until a snapshot comes. */
  interrupt(failed: boolean, error = this.current.error): void {
    const { state } = this.current;
    this.#set({ state, connection: failed ? "failed" : state ? "reconnecting" : "connecting", error });
  }

  /** Adds the page before the oldest message held. */
  async loadOlder(): Promise<void> {
    const before = this.current.state?.before;
    if (before === undefined) return;
    this.#floor = Math.min(this.#floor, before - 1);
    await this.#fill();
  }

  #fill(): Promise<void> {
    this.#filling ??= this.#readDownToFloor().finally(() => {
      this.#filling = undefined;
      this.#missed = undefined;
    });
    return this.#filling;
  }

  async #readDownToFloor(): Promise<void> {
    for (;;) {
      const before = this.current.state?.before;
      if (before === undefined || before <= this.#floor) return;
      const missed: Op[] = [];
      this.#missed = missed;
      const page = await this.#readPage(before);
      if (this.#missed === missed) this.#addPage(before, missed.reduce(applyOp, page));
    }
  }

  #addPage(end: number, page: ThreadState): void {
    const { before: _, ...state } = this.current.state as ThreadState;
    const { before: start = Number.NEGATIVE_INFINITY } = page;
    const messages = [
      ...state.messages.filter(({ position }) => position < start),
      ...reuse(state.messages, page.messages).filter(({ position }) => position < end),
      ...state.messages.filter(({ position }) => position >= end),
    ];
    this.#floor = Math.min(this.#floor, start);
    this.#set({ ...this.current, state: { ...state, messages, ...("before" in page && { before: start }) } });
  }

  #set(observed: Observed): void {
    this.current = observed;
    this.listeners.emit(observed);
  }
}
