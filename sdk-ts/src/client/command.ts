import type { AgentContract, CommandName } from "../contract.js";
import type { CommandCall, CommandOutput } from "../wire.gen.js";
import type { Link } from "./link.js";

/** A command's input as an argument list. It may be left out when the command takes none. */
export type CommandInput<
  C extends AgentContract,
  Name extends CommandName<C>,
> = null extends C["commands"][Name]["input"]
  ? [input?: C["commands"][Name]["input"]]
  : [input: C["commands"][Name]["input"]];

export async function runCommand(
  link: Link,
  agent: string,
  name: string,
  input: unknown,
  threadId?: string,
): Promise<unknown> {
  const path = ["agents", agent, "commands", name];
  const body: CommandCall = { input: input as CommandCall["input"], threadId };
  return (await link.request<CommandOutput>({ method: "POST", path, body })).output;
}
