import { Listeners } from "../listeners.js";

/** State for a view, in the form that React's `useSyncExternalStore` takes. It does I/O only while it has a subscriber. */
export type Store<State> = {
  /** The same object until something changes. */
  getState(): State;
  /** Returns the function that ends the subscription. */
  subscribe(listener: () => void): () => void;
};

/** Whether two values are the same, or are arrays or plain objects with the same members. */
export function shallowEqual(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => item === b[at]);
  if (!isPlain(a) || !isPlain(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => key in b && a[key] === b[key]);
}

function isPlain(value: unknown): value is Record<string, unknown> {
  return !!value && Object.getPrototypeOf(value) === Object.prototype;
}

/** A store and its setter. `start` runs for the first subscriber, and what it returns runs when the last has left. */
export function createStore<State>(initial: State, start: () => () => void): [Store<State>, (next: State) => void] {
  const listeners = new Listeners();
  let state = initial;
  let stop: (() => void) | undefined;
  const subscribe = (listener: () => void): (() => void) => {
    stop ??= start();
    const remove = listeners.add(listener);
    return () => {
      remove();
      if (listeners.size > 0) return;
      stop?.();
      stop = undefined;
    };
  };
  const set = (next: State): void => {
    if (shallowEqual(state, next)) return;
    state = next;
    listeners.emit();
  };
  return [{ getState: () => state, subscribe }, set];
}
