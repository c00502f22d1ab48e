// The wire types, with the JSON in them typed by an agent's contract.
import type { AgentContract, SubagentData, ToolContract, ToolName } from "./contract.js";
import type * as wire from "./wire.gen.js";

type Finished = { state: "output-available" };

/** What a call has in some states, without the JSON that a contract types. */
type Bare<P> = P extends unknown ? Omit<P, "type" | "input" | "data" | "output"> : never;

type Call<Name extends string, T extends ToolContract> = {
  type: `tool-${Name}`;
  input: T["input"];
  data?: T["data"];
} & (Bare<Exclude<wire.ToolPart, Finished>> | (Bare<Extract<wire.ToolPart, Finished>> & { output: T["output"] }));

/** A tool call and what came of it. Narrow on `type`, then on `state`. */
export type ToolPart<C extends AgentContract = AgentContract, Name extends ToolName<C> = ToolName<C>> = {
  [N in Name]: Call<N, C["tools"][N]>;
}[Name];

/** Where `C` is a type parameter, the condition has the compiler narrow the calls of any agent in its place. */
type AnyCall<C extends AgentContract> = C extends unknown ? ToolPart<C> : never;

/** A piece of a message. */
export type SubthreadPart<C extends AgentContract = AgentContract> = Exclude<wire.Part, wire.ToolPart> | AnyCall<C>;

/** One message, in the shape of the AI SDK's `UIMessage`. */
export type SubthreadMessage<C extends AgentContract = AgentContract> = Omit<
  wire.Message,
  "parts" | "metadata" | "children"
> & {
  parts: SubthreadPart<C>[];
  metadata?: C["metadata"];
  children?: SubagentData[];
  /** Shown ahead of the server. Its `runId` is empty and its `position` is last until the stored one replaces it. */
  optimistic?: boolean;
};

/** A call that waits for a person or a browser. Narrowing on `toolName` narrows `input`. */
export type Action<C extends AgentContract = AgentContract, Name extends ToolName<C> = ToolName<C>> = {
  [N in Name]: Omit<wire.Action, "toolName" | "input"> & { toolName: N; input: C["tools"][N]["input"] };
}[Name];

/** An agent working on a thread until it settles. */
export type Run<C extends AgentContract = AgentContract> = Omit<wire.Run, "output"> & { output?: C["output"] };

/** A run with its answer. */
export type RunState<C extends AgentContract = AgentContract> = Omit<wire.RunState, "output"> & Run<C>;

/** A thread with a page of its transcript. */
export type ThreadState<C extends AgentContract = AgentContract> = Omit<
  wire.ThreadState,
  "messages" | "runs" | "pendingActions" | "childActions"
> & { messages: SubthreadMessage<C>[]; runs: Run<C>[]; pendingActions: Action<C>[]; childActions: Action[] };

/** New files, such as an input's `files`, or parts of earlier messages in the tree. */
type Files = ArrayLike<Blob | wire.FilePart>;

/** A user's message. */
export type SendInput<C extends AgentContract = AgentContract> = Omit<
  wire.SendInput,
  "text" | "files" | "clientData" | "metadata"
> &
  ({ text: string; files?: Files } | { text?: string; files: Files }) & {
    clientData?: C["clientData"];
    metadata?: C["metadata"];
  };

/** A notification that wakes a thread without a user's message. */
export type TriggerInput<C extends AgentContract = AgentContract> = Omit<wire.TriggerInput, "clientData" | "data"> & {
  clientData?: C["clientData"];
  data?: unknown;
};

/** Asks for a new answer to the last user message. */
export type Regenerate<C extends AgentContract = AgentContract> = Omit<wire.Regenerate, "clientData"> & {
  clientData?: C["clientData"];
};
