// What a call is about, read from its name and input alone.
import { humanize } from "./format.js";

/** The input of a subagent call. `rest` is whatever else the model chose, such as `runInBackground`. */
export type Delegation = { agent: string; task: string; rest?: object };

/** Reads an input that has the shape of a subagent call's. */
export function delegationOf(input: unknown): Delegation | undefined {
  const { agent, task, ...rest } = Object(input);
  if (typeof agent !== "string" || typeof task !== "string" || !/^[\w-]{1,64}$/.test(agent)) return undefined;
  return { agent, task, rest: Object.keys(rest).length > 0 ? rest : undefined };
}

/** Such as "Issue refund" or "Delegate to Researcher". */
export function nameOfCall(toolName: string, input: unknown): string {
  const child = delegationOf(input)?.agent;
  if (child === undefined) return humanize(toolName);
  return `Delegate to ${humanize(child)}${meansOf(toolName)}`;
}

/** A model can give any tool a delegation's input, so only the name that says nothing more is left out. */
export function meansOf(toolName: string): string {
  return toolName === "subagent" ? "" : ` using ${humanize(toolName)}`;
}
