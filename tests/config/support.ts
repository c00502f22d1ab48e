import {
  type AppContract,
  isToolPart,
  type SendInput,
  type SubagentData,
  type SubthreadClient,
  type ThreadState,
} from "subthread";
import { defaultModel, type ServeOptions, serveConfig } from "../harness/command.js";
import { scriptedOpenAi } from "../harness/openai.js";

export const JWT_SECRET = "a secret that is long enough to sign these tests' tokens";
export const WEBHOOK_SECRET = `whsec_${Buffer.from("a secret that signs these tests' calls").toString("base64")}`;

/** A roster of one child, `researcher`. `keys` go to the tool, and what follows it to the entry. */
export const roster = (keys = "") => `
[tools.subagent]
kind = "subagent"
${keys}
[tools.subagent.agents.researcher]
description = "Looks things up."
`;

/** Serves a config whose default model follows scripts. */
export async function serveScripted(toml: string, options?: ServeOptions) {
  const model = await scriptedOpenAi();
  const server = await serveConfig(`${toml}\n${defaultModel(model)}`, options);
  return { model, server, ask: (input: string | SendInput, token?: string) => ask(server.client(token), input) };
}

/** Sends to a new thread of `support`, and waits for the run. */
export async function ask(client: SubthreadClient<AppContract>, input: string | SendInput) {
  const thread = client.agent("support").thread();
  const run = await (await thread.send(input)).wait();
  return { thread, run, calls: callsOf(await thread.refresh()) };
}

export const callsOf = ({ messages }: ThreadState) =>
  messages.flatMap(({ parts }) => parts.filter((it) => isToolPart(it)));

/** The card of a thread's first call. */
export const childOf = (state: ThreadState) => callsOf(state)[0]?.data as SubagentData | undefined;
