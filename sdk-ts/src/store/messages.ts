import type { AgentContract } from "../contract.js";
import { Listeners } from "../listeners.js";
import type { SubthreadMessage } from "../state.js";
import type { Store } from "./store.js";

/** A thread's messages one by one, so that a delta costs the other rows of a long transcript nothing. */
export type MessageIndex<C extends AgentContract = AgentContract> = {
  /** One message of the current state, found in constant time. */
  getMessage(id: string): SubthreadMessage<C> | undefined;
  /** Listens for changes to one message. Returns the function that ends the subscription. */
  subscribeToMessage(id: string, listener: () => void): () => void;
};

export function indexMessages(store: Store<{ messages: SubthreadMessage[] }>): MessageIndex {
  const listeners = new Map<string, Listeners>();
  let index: { messages?: SubthreadMessage[]; places?: Map<string, number> } = {};
  let stop: (() => void) | undefined;

  const getMessage = (id: string): SubthreadMessage | undefined => {
    const { messages } = store.getState();
    // A delta moves no message, so the index is made again only once it is wrong.
    const found = messages[index.places?.get(id) ?? messages.length];
    if (found?.id === id) return found;
    if (index.messages === messages) return undefined;
    index = { messages, places: new Map(messages.map((each, place) => [each.id, place])) };
    return getMessage(id);
  };

  const start = (): (() => void) => {
    let { messages: seen } = store.getState();
    return store.subscribe(() => {
      const before = seen;
      const after = store.getState().messages;
      seen = after;
      if (before === after) return;
      const changed = [...before.filter((it, at) => it !== after[at]), ...after.filter((it, at) => it !== before[at])];
      for (const id of new Set(changed.map(({ id }) => id))) listeners.get(id)?.emit();
    });
  };

  const subscribeToMessage = (id: string, listener: () => void): (() => void) => {
    const own = listeners.get(id) ?? new Listeners();
    const remove = own.add(listener);
    listeners.set(id, own);
    stop ??= start();
    return () => {
      remove();
      if (listeners.get(id)?.size === 0) listeners.delete(id);
      if (listeners.size > 0) return;
      stop?.();
      stop = undefined;
    };
  };
  return { getMessage, subscribeToMessage };
}
