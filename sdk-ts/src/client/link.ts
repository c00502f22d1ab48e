import { createId } from "../id.js";
import { Listeners } from "../listeners.js";
import { type HttpRequest, request } from "./http.js";
import type { ConnectionOptions } from "./options.js";
import { Watches } from "./watches.js";

/** What all the handles of one client share. */
export type Link = {
  request<T>(call: HttpRequest): Promise<T>;
  watches: Watches;
  /** Told whenever lists of threads may be out of date. */
  threadChanges: Listeners;
  /** This client's name when it claims a client tool. */
  claimant(): string;
  /** The client-tool actions that it has taken up, so that it runs each once however many watch the thread. */
  serving: Set<string>;
};

/** Does no I/O, so it is safe on a server and at a module's top level. */
export function createLink(options: ConnectionOptions): Link {
  const threadChanges = new Listeners();
  let claimant: string | undefined;
  return {
    async request<T>(call: HttpRequest): Promise<T> {
      const result = await request<T>(options, call);
      if (call.method !== "GET") threadChanges.emit();
      return result;
    },
    watches: new Watches(options, () => threadChanges.emit()),
    threadChanges,
    claimant: () => (claimant ??= createId()),
    serving: new Set(),
  };
}
