/** The milliseconds to wait after this many earlier failures: doubling to 5 s, and spread so that clients do not herd. */
export function backoff(failures: number): number {
  return Math.min(200 * 2 ** failures, 5000) * (0.5 + Math.random() / 2);
}

/** Repeats `attempt`, with backoff, while `again` says so. An abort ends the wait, and rejects with its reason. */
export async function retry<T>(
  attempt: () => Promise<T>,
  again: (error: unknown, failures: number) => boolean,
  signal?: AbortSignal,
): Promise<T> {
  for (let failures = 0; ; failures++) {
    signal?.throwIfAborted();
    try {
      return await attempt();
    } catch (error) {
      signal?.throwIfAborted();
      if (!again(error, failures)) throw error;
    }
    await sleep(backoff(failures), signal);
  }
}

function sleep(millis: number, signal?: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const wake = (): void => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, millis);
    signal?.addEventListener("abort", wake);
  });
}
