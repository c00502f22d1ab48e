import type { AgentContract } from "../contract.js";
import type { RunState } from "../state.js";
import type { RunId, RunStatus, Stopped } from "../wire.gen.js";
import type { Link } from "./link.js";
import { type Address, threadPath } from "./watches.js";

/** One run of a thread. */
export type RunClient<C extends AgentContract = AgentContract> = {
  readonly runId: RunId;
  /** The run as it stands. */
  state(): Promise<RunState<C>>;
  /** The run once it has completed, failed or been cancelled: check its `status`. It needs no socket. */
  wait(options?: { signal?: AbortSignal }): Promise<RunState<C>>;
  /** Cancels this run alone. */
  stop(): Promise<Stopped>;
};

/** Whether a run has ended for good. */
export function isSettled({ status }: { status: RunStatus }): boolean {
  return status === "completed" || status === "failed" || status === "cancelled";
}

export function createRun(link: Link, address: Address, runId: RunId): RunClient {
  const thread = threadPath(address);
  const path = [...thread, "runs", runId];
  return {
    runId,
    state: () => link.request({ method: "GET", path }),
    async wait({ signal } = {}) {
      for (;;) {
        const run = await link.request<RunState>({ method: "GET", path, query: { wait: true }, signal });
        if (isSettled(run)) return run;
      }
    },
    stop: () => link.request({ method: "POST", path: [...thread, "stop"], body: { runId }, idempotent: true }),
  };
}
