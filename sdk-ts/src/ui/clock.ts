"use client";

import { useSyncExternalStore } from "react";

const listeners = new Set<() => void>();
let timer: ReturnType<typeof setInterval> | undefined;

function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  timer ??= setInterval(() => {
    for (const tick of listeners) tick();
  }, 1000);
  return () => {
    listeners.delete(listener);
    if (listeners.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

/** A label that depends on the time. One timer serves every label, and a server renders none. */
export function useClock(label: (now: number) => string): string {
  return useSyncExternalStore(
    subscribe,
    () => label(Math.floor(Date.now() / 1000) * 1000),
    () => "",
  );
}
