// Checked by tsc. Nothing here runs.
import { expectTypeOf } from "vitest";
import {
  type AgentContract,
  type ClientToolMap,
  createClient,
  isActionOf,
  isToolPart,
  type SubagentOutput,
  type SubthreadError,
  type SubthreadMessage,
  ThreadBusyError,
} from "../src/index.js";
import { Provider, Tool, type ToolRenderProps, useChat, useSubagent } from "../src/react/index.js";
import type { App } from "./app.js";
import { Researcher, Subthread, Support, Transcript } from "./desk.js";

type SupportContract = App["agents"]["support"];
const client = createClient<App>({ url: "/api", WebSocket });
const thread = client.agent("support").thread("t");

export async function agentsAndSends() {
  // @ts-expect-error no such agent
  client.agent("suport");
  // @ts-expect-error no such agent
  createClient<App>({ url: "/api", agent: "suport" });
  // @ts-expect-error no such agent
  Subthread.agent("suport");
  await thread.send({ text: "Hi", clientData: { page: "/" }, metadata: { source: "web" }, whenBusy: "steer" });
  // @ts-expect-error clientData is typed
  await thread.send({ text: "Hi", clientData: { page: 1 } });
  // @ts-expect-error metadata is typed
  await thread.send({ text: "Hi", metadata: { sauce: "web" } });
  // @ts-expect-error no such mode
  await thread.send({ text: "Hi", whenBusy: "later" });

  const run = await client.agent("researcher").thread("t").send("Look");
  expectTypeOf((await run.wait()).output).toEqualTypeOf<{ claims: string[] } | undefined>();
  const byDefault = createClient<App, "researcher">({ url: "/api", agent: "researcher" });
  expectTypeOf(byDefault.thread("t").agent).toEqualTypeOf<"researcher">();
}

export async function withNoContract() {
  const any = createClient({ url: "/api", agent: "whichever" });
  await any
    .agent("other")
    .thread("t")
    .send({ text: "Hi", clientData: [1] });
  await any.command("anything", { a: 1 });
  any.thread("t").serveTools({ pickFile: (input: { accept: string }) => input.accept });
  for (const part of (await any.thread("t").refresh()).messages.flatMap((message) => message.parts)) {
    if (part.type === "text") expectTypeOf(part.text).toBeString();
    if (isToolPart(part) && part.state === "output-available") expectTypeOf(part.output).toBeUnknown();
    if (part.type === "tool-search") expectTypeOf(part.toolCallId).toBeString();
  }
}

export function parts(message: SubthreadMessage<SupportContract>) {
  expectTypeOf(message).toExtend<SubthreadMessage>();
  for (const part of message.parts) {
    // @ts-expect-error no such tool
    if (part.type === "tool-searchDocs") continue;
    if (isToolPart(part) && part.state === "output-error") expectTypeOf(part.errorText).toBeString();
    if (part.type !== "tool-searchDocuments") continue;
    expectTypeOf(part.input).toEqualTypeOf<{ query: string }>();
    expectTypeOf(part.data).toEqualTypeOf<{ scanned: number } | undefined>();
    // @ts-expect-error there is an output only in one state
    part.output;
    // @ts-expect-error no such field
    if (part.state === "output-available") part.output.hit;
  }
}

export function results(result: SubagentOutput<SupportContract["tools"]["subagent"]["roster"]>) {
  // @ts-expect-error no such roster key
  if (result.agent === "writer") return;
  if (result.agent === "helper") expectTypeOf(result.agentId).toBeUndefined();
  if (result.agent !== "researcher") return;
  expectTypeOf(result.agentId).toEqualTypeOf<"researcher">();
  if (result.status === "completed") expectTypeOf(result.output).toEqualTypeOf<{ claims: string[] }>();
  // @ts-expect-error a receipt has no text
  else result.text;
}

export async function actionsAndCommands() {
  const { pendingActions, childActions } = await thread.refresh();
  for (const action of pendingActions) {
    if (action.toolName === "refund") {
      await thread.approve(action, { input: { amount: 1 } });
      // @ts-expect-error an edited input is typed
      await thread.approve(action, { input: { amount: "1" } });
    } else if (action.toolName === "pickFile") {
      await thread.respond(action, { output: { name: "a.pdf" } });
      // @ts-expect-error an output is typed
      await thread.respond(action, { output: { size: 1 } });
    }
  }
  for (const action of childActions) await thread.approve(action, { input: { anything: true } });
  for (const action of childActions) {
    if (!isActionOf<SupportContract>(action, "support") || action.toolName !== "refund") continue;
    expectTypeOf(action.input.amount).toBeNumber();
    await thread.approve(action, { input: { amount: 1 } });
  }

  thread.serveTools({ pickFile: async ({ accept }) => ({ name: accept }) });
  // @ts-expect-error the output is typed
  thread.serveTools({ pickFile: () => 1 });
  // @ts-expect-error it runs on the server
  thread.serveTools({ refund: () => ({ receipt: "" }) });

  expectTypeOf(await thread.command("escalate", { reason: "" })).toEqualTypeOf<{ ticket: number }>();
  await client.agent("support").command("ping");
  // @ts-expect-error it needs its input
  await thread.command("escalate");
  // @ts-expect-error no such command
  await thread.command("escalat", { reason: "" });
}

export function errors(error: SubthreadError) {
  if (error instanceof ThreadBusyError) return;
  expectTypeOf(error.message).toBeString();
}

export function Cards(props: {
  subagent: ToolRenderProps<SupportContract, "subagent">;
  workflow: ToolRenderProps<SupportContract, "run_workflow">;
  refund: ToolRenderProps<SupportContract, "refund">;
}) {
  const child = Support.useSubagent(props.subagent);
  const [worker] = Support.useSubagents(props.workflow);
  const untyped = useSubagent(props.refund);
  // @ts-expect-error not a subagent tool
  Support.useSubagent(props.refund);

  expectTypeOf(untyped?.agentId).toEqualTypeOf<string | undefined>();
  expectTypeOf(worker?.agent).toEqualTypeOf<"digger" | undefined>();
  expectTypeOf(child?.agentId).toEqualTypeOf<"researcher" | "reviewer" | undefined>();
  if (child?.agent === "researcher") {
    expectTypeOf(child.agentId).toEqualTypeOf<"researcher">();
    expectTypeOf(child.output).toEqualTypeOf<{ claims: string[] } | undefined>();
  }
  // @ts-expect-error no such roster key
  return child?.agent === "writer";
}

// @ts-expect-error no such tool
Subthread.agent("support", { toolRenderers: { searchDocs: () => null } });

type ServerOnly = Omit<SupportContract, "tools"> & { tools: Pick<SupportContract["tools"], "refund"> };
// @ts-expect-error it has no client tools
export const serverOnly: ClientToolMap<ServerOnly> = { refund: () => null };

export function Page() {
  const [message] = useChat().messages;
  const part = message?.parts.find(isToolPart);
  const chat = Support.useChat();
  return (
    <Provider client={client}>
      <Subthread.Provider client={createClient<App, "support">({ url: "/api", agent: "support" })} />
      {/* @ts-expect-error clientData is typed */}
      <Support.ThreadProvider threadId="t" clientData={{ page: 1 }} />
      <Researcher.ThreadProvider threadId="t" readOnly />
      <Transcript messages={chat.messages} />
      {message && part && <Tool message={message} part={part} fallback={({ part }) => part.state} />}
    </Provider>
  );
}

export function generic<C extends AgentContract>(message: SubthreadMessage<C>) {
  for (const part of message.parts) {
    if (isToolPart(part) && part.state === "output-error") expectTypeOf(part.errorText).toBeString();
    else if (part.type === "file") expectTypeOf(part.url).toBeString();
  }
  return message.parts.filter(isToolPart).map((part) => <Tool key={part.toolCallId} message={message} part={part} />);
}
