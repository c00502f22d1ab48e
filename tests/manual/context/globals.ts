// What the manual's samples leave out: earlier imports and values, and the reader's own code.
import type * as testingLibrary from "@testing-library/react";
import type * as ai from "ai";
import type * as react from "react";
import type * as core from "subthread";
import type * as bindings from "subthread/react";
import type * as server from "subthread/server";
import type * as vitest from "vitest";
import type * as generated from "#contract";

type Agents = generated.App["agents"];
type Component<Props> = (props: Props) => react.ReactNode;

declare global {
  type App = generated.App;
  type Backend = generated.Backend;
  type HooksOf<B extends Backend> = server.HooksOf<B>;
  type ToolRenderProps<C extends core.AgentContract, Name extends core.ToolName<C>> = bindings.ToolRenderProps<C, Name>;

  const createClient: typeof core.createClient;
  const isActionOf: typeof core.isActionOf;
  const createHandler: typeof server.createHandler;
  const DefaultChatTransport: typeof ai.DefaultChatTransport;
  const memo: typeof react.memo;
  const useState: typeof react.useState;
  const expect: typeof vitest.expect;
  const fireEvent: typeof testingLibrary.fireEvent;

  const client: core.SubthreadClient<App>;
  const thread: core.ThreadClient<Agents["support"]>;
  const state: core.ThreadState<Agents["support"]>;
  const Subthread: bindings.SubthreadReact<App>;
  const Support: bindings.AgentBinding<Agents["support"]>;
  const api: string;
  const threadId: string;
  const token: string;

  const session: { token(): Promise<string> };
  const input: { files: FileList };
  const orders: { find(order: string, customer: string): Promise<object | undefined> };
  const payments: { refund(order: object, options: { idempotencyKey: string }): Promise<string> };
  function choose(accept: string, signal: AbortSignal): Promise<string>;
  function currentCity(): string;
  function draw(messages: core.SubthreadMessage[]): void;

  const Bubble: Component<{ message?: core.SubthreadMessage }>;
  const Composer: Component<{ onSend(text: string): void; onStop?(): void }>;
  const Confirm: Component<{ amount: number; onYes(): void; onNo(reason: string): void }>;
  const Conversation: Component<object>;
  const Desk: Component<{ client: typeof client; threadId: string }>;
  const SubagentCard: Component<{ tool: ToolRenderProps<Agents["support"], "subagent"> }>;
  const Transcript: Component<{ messages: core.SubthreadMessage[] }>;
}
