// Runs client tools: claim the call, run it, answer it.
import type { AgentContract, ToolName } from "../contract.js";
import { ActionClosedError, isTransient, messageOf, UnauthorizedError } from "../errors.js";
import { actionsOf } from "../parts.js";
import type { Action } from "../state.js";
import type * as wire from "../wire.gen.js";
import { retry } from "./backoff.js";
import type { Link } from "./link.js";
import { type Address, threadPath } from "./watches.js";

/** What a client tool is handed beside its input. */
export type ClientToolContext = {
  action: Action;
  /** Aborts when the call no longer waits, such as after a stop. */
  signal: AbortSignal;
};

/** Runs one call. What it throws is told to the model. */
export type ClientTool<Input = never, Output = unknown> = (
  input: Input,
  context: ClientToolContext,
) => Output | Promise<Output>;

/** The functions that run an agent's client tools, by name. */
export type ClientToolMap<C extends AgentContract = AgentContract> = {
  [Name in ToolName<C>]?: "client" extends C["tools"][Name]["kind"]
    ? ClientTool<
        // biome-ignore lint/suspicious/noExplicitAny: with no contract, each function states its own input
        string extends Name ? any : C["tools"][Name]["input"],
        C["tools"][Name]["output"]
      >
    : "This tool runs on the server. Only a client tool can be served here.";
};

/** Chooses the function for a call, which may be a descendant's. */
export type FindClientTool = (action: Action) => ClientTool | undefined;

const mayPass = (error: unknown): boolean => isTransient(error) || error instanceof UnauthorizedError;

/** Runs the client tools that a thread and its descendants call, until the returned function is called. */
export function serveTools(link: Link, address: Address, find: FindClientTool): () => void {
  return link.watches.observe(address, ({ state }) => {
    for (const action of state ? actionsOf(state) : []) {
      if (action.kind !== "client" || action.claimed || link.serving.has(action.actionId)) continue;
      const tool = find(action);
      if (tool) void serve(link, address, action, tool);
    }
  });
}

async function serve(link: Link, address: Address, action: wire.Action, tool: ClientTool): Promise<void> {
  const { actionId } = action;
  const closed = new AbortController();
  const { signal } = closed;
  link.serving.add(actionId);
  // A watch of its own, since the user may leave the thread while the tool runs.
  const unwatch = link.watches.observe(address, ({ state }) => {
    if (state && !actionsOf(state).some((open) => open.actionId === actionId)) closed.abort();
  });
  // The thread waits for these, so they are repeated for as long as the action is open.
  const post = (body: unknown, ...rest: string[]): Promise<unknown> => {
    const path = [...threadPath(address), "actions", actionId, ...rest];
    return retry(() => link.request({ method: "POST", path, body, signal }), mayPass, signal);
  };

  try {
    await post({ claimant: link.claimant() } satisfies wire.Claim, "claim");
    try {
      await post({ output: (await tool(action.input as never, { action, signal })) ?? null });
    } catch (thrown) {
      // The tool failed, or its output was refused. Either way the model must hear, or the thread would wait for ever.
      await post({ error: messageOf(thrown) } satisfies wire.Answer);
    }
  } catch (error) {
    const overtaken = signal.aborted || error instanceof ActionClosedError;
    if (!overtaken) console.error(`Subthread could not answer the client tool ${action.toolName}.`, error);
  } finally {
    unwatch();
  }
}
