/** The tasks that wait, each with what cancels its own callbacks. */
const due = new Map<() => void, () => void>();

/** The first callback runs every store's task, so that React commits all their changes together. */
function flush(): void {
  const tasks = [...due];
  due.clear();
  for (const [task, cancel] of tasks) {
    cancel();
    task();
  }
}

/** A function that has `task` run once before the next paint, however often it is called until then. */
export function oncePerFrame(task: () => void): () => void {
  return () => {
    if (due.has(task)) return;
    // Each task asks for itself, since a shared callback that a test's fake clock dropped would stall every store.
    const frame = globalThis.requestAnimationFrame?.(flush);
    // A hidden tab paints no frames, and Node has none.
    const timer = setTimeout(flush, frame === undefined ? 16 : 250);
    due.set(task, () => {
      clearTimeout(timer);
      globalThis.cancelAnimationFrame?.(frame);
    });
  };
}
