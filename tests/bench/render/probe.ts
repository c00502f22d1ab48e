// Runs in the page, ahead of its scripts.

type Fiber = {
  flags: number;
  child: Fiber | null;
  sibling: Fiber | null;
  alternate: Fiber | null;
  memoizedProps: { message?: { id: string; runId?: string; streaming?: boolean }; part?: unknown } | null;
};

export type Probed = {
  /** When each frame began. */
  frames: number[];
  /** The most renders of one message between two frames. */
  mostInAFrame: number;
  /** Renders of messages that were not streaming. */
  bystanders: number;
};

declare global {
  var probed: Probed | undefined;
}

/** Fills `probed` from the moment that it is set. Counting renders takes script time, so timed runs leave it off. */
export function probe(countRenders: boolean): void {
  const renders = new Map<string, number>();
  requestAnimationFrame(function onFrame(time) {
    globalThis.probed?.frames.push(time);
    renders.clear();
    requestAnimationFrame(onFrame);
  });
  if (!countRenders) return;

  const PERFORMED_WORK = 1;
  const visit = (first: Fiber | null, rendered: Map<string, boolean>): void => {
    for (let fiber = first; fiber; fiber = fiber.sibling) {
      const message = fiber.memoizedProps?.message;
      if (message && fiber.flags & PERFORMED_WORK) rendered.set(`${message.runId}/${message.id}`, !!message.streaming);
      if (fiber.child !== fiber.alternate?.child) visit(fiber.child, rendered);
    }
  };
  const onCommitFiberRoot = (_renderer: number, root: { current: Fiber }): void => {
    if (!globalThis.probed) return;
    const rendered = new Map<string, boolean>();
    visit(root.current, rendered);
    for (const [key, streaming] of rendered) {
      const count = (renders.get(key) ?? 0) + 1;
      renders.set(key, count);
      globalThis.probed.mostInAFrame = Math.max(globalThis.probed.mostInAFrame, count);
      if (!streaming) globalThis.probed.bystanders++;
    }
  };
  // The hook through which React tells its developer tools of each commit, in a production build too.
  Object.assign(globalThis, {
    __REACT_DEVTOOLS_GLOBAL_HOOK__: { supportsFiber: true, inject: () => 1, onCommitFiberRoot },
  });
}
