import { createError, isTransient } from "../errors.js";
import type { ServerFrame, ThreadState } from "../wire.gen.js";
import { backoff } from "./backoff.js";
import { Feed, type Observed } from "./feed.js";
import { request } from "./http.js";
import type { ConnectionOptions } from "./options.js";
import { Socket } from "./socket.js";

/** Names a thread. */
export type Address = { agent: string; threadId: string };

/** The route of a thread. */
export function threadPath({ agent, threadId }: Address): string[] {
  return ["agents", agent, "threads", threadId];
}

type Watch = {
  address: Address;
  feed: Feed;
  /** Absent while a snapshot is awaited. */
  epoch?: number;
  seq: number;
  failures: number;
  retry?: ReturnType<typeof setTimeout>;
};

const keyOf = ({ agent, threadId }: Partial<Address>): string => JSON.stringify([agent, threadId]);

/** Keeps one feed for each watched thread, all on one socket that is open only while there is a feed. */
export class Watches {
  readonly #options: ConnectionOptions;
  readonly #onThreadChange: () => void;
  readonly #byAddress = new Map<string, Watch>();
  readonly #byEpoch = new Map<number | undefined, Watch>();
  #socket?: Socket;

  /** `onThreadChange` is called when a watched thread's status or title changes, or it is made or deleted. */
  constructor(options: ConnectionOptions, onThreadChange: () => void) {
    this.#options = options;
    this.#onThreadChange = onThreadChange;
  }

  /** Calls the listener with each change. It is also called soon with a state that is already held. */
  observe(address: Address, listener: (observed: Observed) => void): () => void {
    const watch = this.#byAddress.get(keyOf(address)) ?? this.#start(address);
    const { feed } = watch;
    this.revive(address);
    let due = feed.current.state !== undefined || feed.current.error !== undefined;
    const call = (observed: Observed): void => {
      due = false;
      listener(observed);
    };
    // Not at once, so that the listener can use the function that is returned here.
    queueMicrotask(() => due && call(feed.current));
    const remove = feed.listeners.add(call);
    return () => {
      due = false;
      remove();
      // Late, so that a component that remounts keeps its watch.
      setTimeout(() => this.#endIfUnused(watch));
    };
  }

  /** The feed of a thread that is being watched. */
  feed(address: Address): Feed | undefined {
    return this.#byAddress.get(keyOf(address))?.feed;
  }

  /** Tries a broken watch again now. */
  revive(address: Address): void {
    const watch = this.#byAddress.get(keyOf(address));
    if (!watch) return;
    void this.#socket?.connect();
    if (watch.feed.current.connection !== "failed") return;
    watch.feed.interrupt(false);
    this.#ask(watch);
  }

  #start(address: Address): Watch {
    this.#socket ??= new Socket(this.#options, {
      opened: () => this.#each((watch) => this.#ask(watch)),
      received: (frame) => this.#receive(frame),
      lost: (error) => this.#each((watch) => watch.feed.interrupt(false, error)),
    });
    const path = threadPath(address);
    const feed = new Feed((before) => request<ThreadState>(this.#options, { method: "GET", path, query: { before } }));
    const watch: Watch = { address, feed, seq: 0, failures: 0 };
    this.#byAddress.set(keyOf(address), watch);
    this.#ask(watch);
    return watch;
  }

  #endIfUnused(watch: Watch): void {
    const key = keyOf(watch.address);
    if (watch.feed.listeners.size > 0 || this.#byAddress.get(key) !== watch) return;
    this.#byAddress.delete(key);
    this.#detach(watch);
    this.#socket?.send({ type: "unwatch", ...watch.address });
    if (this.#byAddress.size > 0) return;
    this.#socket?.close();
    this.#socket = undefined;
  }

  #each(act: (watch: Watch) => void): void {
    for (const watch of [...this.#byAddress.values()]) {
      if (watch.feed.current.connection !== "failed") act(watch);
    }
  }

  #ask(watch: Watch): void {
    this.#detach(watch);
    this.#socket?.send({ type: "watch", ...watch.address });
  }

  #detach(watch: Watch): void {
    clearTimeout(watch.retry);
    this.#byEpoch.delete(watch.epoch);
    watch.epoch = undefined;
  }

  #receive(frame: ServerFrame): void {
    if (frame.type === "pong" || frame.type === "ready") return;
    const watch = frame.type === "patch" ? this.#byEpoch.get(frame.epoch) : this.#byAddress.get(keyOf(frame));
    if (!watch) return;
    const { feed } = watch;
    const before = feed.current.state;

    if (frame.type === "patch") {
      if (frame.seq === watch.seq + 1) {
        watch.seq = frame.seq;
        feed.patch(frame.ops);
      } else if (frame.seq > watch.seq) this.#ask(watch);
    } else if (frame.type === "snapshot") {
      this.#detach(watch);
      Object.assign(watch, { epoch: frame.epoch, seq: frame.seq, failures: 0 });
      this.#byEpoch.set(frame.epoch, watch);
      feed.replace(frame.state);
    } else if (frame.type === "error") {
      const error = createError(frame.error);
      this.#detach(watch);
      if (isTransient(error)) watch.retry = setTimeout(() => this.#ask(watch), backoff(watch.failures++));
      feed.interrupt(!isTransient(error), error);
    }

    const after = feed.current.state?.thread;
    if (before && (before.thread?.status !== after?.status || before.thread?.title !== after?.title)) {
      this.#onThreadChange();
    }
  }
}
