import type { ThreadsClient } from "../client/client.js";
import { type SubthreadError, toError } from "../errors.js";
import type { ListQuery, ThreadSummary } from "../wire.gen.js";
import { createStore, type Store } from "./store.js";

/** A thread that nobody watches settles unseen, so a list that shows a running one is read again this often. */
const POLL_MILLIS = 5000;

/** Chooses the threads of a list. `limit` is the size of a page. */
export type ThreadListQuery = Omit<ListQuery, "cursor">;

/** All that a list of threads shows. */
export type ThreadListState = {
  /** The latest changed first. */
  threads: ThreadSummary[];
  /** The first page has yet to come. */
  isLoading: boolean;
  hasMore: boolean;
  /** Why the last read failed. `threads` keeps what it had. */
  error?: SubthreadError;
};

/** Neither rejects: a failure shows as `error`. */
export type ThreadListActions = { refresh(): Promise<void>; loadMore(): Promise<void> };

/** A list of threads that stays fresh: after a write, when a run settles, and when the window gains focus. */
export type ThreadListStore = Store<ThreadListState> & { readonly actions: ThreadListActions };

/** Makes a store. It reads the list while it has a subscriber. */
export function createThreadListStore(client: ThreadsClient, query?: ThreadListQuery): ThreadListStore {
  let pages = 1;
  let stale = false;
  let subscribed = false;
  let reading: Promise<void> | undefined;
  let poll: ReturnType<typeof setTimeout> | undefined;

  // Every page is read again, because any change moves a thread to the front.
  const read = async (): Promise<ThreadListState> => {
    const byId = new Map<string, ThreadSummary>();
    let cursor: string | undefined;
    for (let page = 0; page === 0 || (cursor && page < pages); page++) {
      const { items, nextCursor } = await client.list({ ...query, cursor });
      for (const thread of items) byId.set(thread.threadId, thread);
      cursor = nextCursor;
    }
    return { threads: [...byId.values()], isLoading: false, hasMore: cursor !== undefined };
  };
  const failed = (thrown: unknown): ThreadListState => ({
    ...store.getState(),
    isLoading: false,
    error: toError(thrown, "connection_failed", "Could not list threads"),
  });
  const readUntilFresh = async (): Promise<void> => {
    // Changes that come together share one read.
    await undefined;
    while (stale) {
      stale = false;
      setState(await read().catch(failed));
    }
    reading = undefined;
    clearTimeout(poll);
    if (subscribed && store.getState().threads.some(({ status }) => status === "running")) {
      poll = setTimeout(refresh, POLL_MILLIS);
    }
  };
  const refresh = (): Promise<void> => {
    stale = true;
    reading ??= readUntilFresh();
    return reading;
  };
  const loadMore = (): Promise<void> => {
    if (store.getState().hasMore) pages++;
    return refresh();
  };

  const [store, setState] = createStore<ThreadListState>({ threads: [], isLoading: true, hasMore: false }, () => {
    const stopHearing = client.onChange(refresh);
    globalThis.addEventListener?.("focus", refresh);
    subscribed = true;
    void refresh();
    return () => {
      subscribed = false;
      stopHearing();
      clearTimeout(poll);
      globalThis.removeEventListener?.("focus", refresh);
    };
  });
  return { ...store, actions: { refresh, loadMore } };
}
