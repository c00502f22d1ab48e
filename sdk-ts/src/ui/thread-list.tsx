"use client";

import type { ReactNode } from "react";
import { createId, type ThreadListQuery, type ThreadSummary } from "../index.js";
import { useThreads } from "../react/index.js";
import { useClock } from "./clock.js";
import { formatAge } from "./format.js";
import { Alert, Button } from "./views/controls.js";
import { StatusIcon } from "./views/status.js";

/** The props of `ThreadList`. */
export type ThreadListProps = {
  agent: string;
  /** The thread that is open. */
  threadId?: string;
  /** Called with the chosen thread's id, or with a fresh one for "New chat". */
  onSelect(threadId: string): void;
  query?: ThreadListQuery;
  /** Names the list to a screen reader. */
  label?: string;
  className?: string;
};

/** An agent's threads, the latest changed first. It needs a Provider, but no ThreadProvider. */
export function ThreadList({
  agent,
  threadId,
  onSelect,
  query,
  label = "Threads",
  className,
}: ThreadListProps): ReactNode {
  const { threads, isLoading, error, hasMore, loadMore, refresh } = useThreads(agent, query);
  return (
    <nav className={className ? `st st-threads ${className}` : "st st-threads"} aria-label={label}>
      <Button icon="plus" onClick={() => onSelect(createId())}>
        New chat
      </Button>
      {error && (
        <Alert message={error.message}>
          <Button onClick={refresh}>Retry</Button>
        </Alert>
      )}
      {threads.length === 0 && !error && <p className="st-label">{isLoading ? "Loading…" : "No threads yet"}</p>}
      <ul>
        {threads.map((thread) => (
          <li key={thread.threadId}>
            <button type="button" aria-current={thread.threadId === threadId} onClick={() => onSelect(thread.threadId)}>
              <span className="st-thread-title">{thread.title || "Untitled"}</span>{" "}
              {thread.status === "idle" ? <Age thread={thread} /> : <StatusIcon status={thread.status} />}
            </button>
          </li>
        ))}
      </ul>
      {hasMore && (
        <Button variant="quiet" onClick={loadMore}>
          Show more
        </Button>
      )}
    </nav>
  );
}

function Age({ thread }: { thread: ThreadSummary }): ReactNode {
  return <small>{useClock((now) => formatAge(now - thread.updatedAt))}</small>;
}
