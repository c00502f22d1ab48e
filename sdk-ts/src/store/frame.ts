/** A function that has `task` run once before the next paint, however often it is called until then. */
export function oncePerFrame(task: () => void): () => void {
  let cancel: (() => void) | undefined;
  const run = (): void => {
    cancel?.();
    cancel = undefined;
    task();
  };
  return () => {
    if (cancel) return;
    const frame = globalThis.requestAnimationFrame?.(run);
    // A hidden tab paints no frames, and Node has none.
    const timer = setTimeout(run, frame === undefined ? 16 : 250);
    cancel = () => {
      clearTimeout(timer);
      globalThis.cancelAnimationFrame?.(frame);
    };
  };
}
