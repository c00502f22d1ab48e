"use client";

import { useSyncExternalStore } from "react";
import { Listeners } from "../listeners.js";

const listeners = new Listeners();
let timer: ReturnType<typeof setInterval> | undefined;

function subscribe(listener: () => void): () => void {
  const remove = listeners.add(listener);
  timer ??= setInterval(() => listeners.emit(), 1000);
  return () => {
    remove();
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
