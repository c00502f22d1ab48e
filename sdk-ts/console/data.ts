import { createContext, useCallback, useContext, useEffect, useRef, useState } from "react";
import type { Admin, AdminSession, Page, PageQuery } from "../src/admin/index.js";
import type { SubthreadError } from "../src/index.js";

type Access = { admin: Admin; session: AdminSession };

export const AccessContext = createContext<Access | undefined>(undefined);

export function useAccess(): Access {
  return useContext(AccessContext) as Access;
}

type Polled<T> = { data?: T; error?: SubthreadError; refresh(): void };

/**
 * Reads now, when `key` changes, and then at intervals while the tab shows. The last result stays until the next comes.
 * A slow read is repeated less often, so that an open console takes little from a server.
 */
export function usePoll<T>(read: () => Promise<T>, key: unknown, interval = 2000): Polled<T> {
  const [state, setState] = useState<Omit<Polled<T>, "refresh">>({});
  const [round, setRound] = useState(0);
  const latest = useRef(read);
  latest.current = read;
  const identity = JSON.stringify(key);
  // biome-ignore lint/correctness/useExhaustiveDependencies: `identity` and `round` are the reasons to read again
  useEffect(() => {
    let timer: ReturnType<typeof setTimeout>;
    let ended = false;
    const poll = async (force?: boolean): Promise<void> => {
      const start = performance.now();
      if (force || !document.hidden) {
        await latest.current().then(
          (data) => ended || setState({ data }),
          (error) => ended || setState(({ data }) => ({ data, error })),
        );
      }
      if (!ended) timer = setTimeout(poll, Math.max(interval, Math.min(30_000, 10 * (performance.now() - start))));
    };
    void poll(true);
    return () => {
      ended = true;
      clearTimeout(timer);
    };
  }, [identity, round, interval]);
  return { ...state, refresh: useCallback(() => setRound((count) => count + 1), []) };
}

export type List<T> = Polled<T[]> & { more?(): void };

/** A list that stays current, as far as it has been opened. */
export function useList<T>(read: (page: PageQuery) => Promise<Page<T>>, key: unknown, interval?: number): List<T> {
  const identity = JSON.stringify(key);
  const [opened, setOpened] = useState({ identity, pages: 1 });
  const pages = opened.identity === identity ? opened.pages : 1;
  const readAll = async (): Promise<Page<T>> => {
    let page = await read({});
    for (let count = 1; count < pages && page.nextCursor; count++) {
      const next = await read({ cursor: page.nextCursor });
      page = { ...next, items: [...page.items, ...next.items] };
    }
    return page;
  };
  const { data, ...rest } = usePoll(readAll, [identity, pages], interval);
  const more = data?.nextCursor ? () => setOpened({ identity, pages: pages + 1 }) : undefined;
  return { ...rest, data: data?.items, more };
}
