// The shapes of the contract that a server generates for its app, and the helper types which that file imports.
import type * as wire from "./wire.gen.js";

/** The children that one tool may call, by key. `agentId` is undefined for a child that the app does not register. */
export type Roster = Record<string, { agentId: string | undefined; output: unknown }>;

/** One tool's types. */
export type ToolContract = {
  kind: "server" | "client" | "subagent" | "workflow";
  input: unknown;
  output: unknown;
  data: unknown;
  roster?: Roster;
};

/** One agent's types. By itself it stands for any agent. */
export type AgentContract = {
  id: string;
  clientData: unknown;
  metadata: unknown;
  output: unknown;
  tools: Record<string, ToolContract>;
  commands: Record<string, { input: unknown; output: unknown }>;
};

/** An app's types. By itself it stands for any app. */
export type AppContract = { agents: Record<string, AgentContract> };

/** The ids of an app's agents. */
export type AgentId<App extends AppContract> = keyof App["agents"] & string;

/** The names of an agent's tools. */
export type ToolName<C extends AgentContract> = keyof C["tools"] & string;

/** The names of an agent's commands. */
export type CommandName<C extends AgentContract> = keyof C["commands"] & string;

/** The children that a tool may call. */
export type RosterOf<C extends AgentContract, Name extends ToolName<C>> = C["tools"][Name] extends {
  roster: infer R extends Roster;
}
  ? R
  : Roster;

/** `T` with some fields retyped. Each member of a union is retyped by itself, so that it still narrows. */
type Retype<T, Fields> = T extends unknown ? Omit<T, keyof Fields> & Fields : never;

/** A field that is left out of the JSON when it has no value. */
type Field<Key extends string, T> = undefined extends T ? { [K in Key]?: T } : { [K in Key]: T };

type Child<R extends Roster, Key extends keyof R> = { agent: Key } & Field<"agentId", R[Key]["agentId"]>;

/** What the model passes to a subagent tool. */
export type SubagentInput<R extends Roster = Roster> = {
  agent: keyof R & string;
  task: string;
  threadId?: wire.ThreadId;
  description?: string;
  runInBackground?: boolean;
  model?: string;
  tools?: string[];
  permissionMode?: "read-only" | "ask" | "auto";
  outputSchema?: wire.JsonValue;
  deliver?: string;
};

/** What a parent shows of one child run. Narrowing on `agent` narrows `agentId` and `output`. */
export type SubagentData<R extends Roster = Roster> = {
  [Key in keyof R & string]: Retype<wire.SubagentToolData, Child<R, Key> & { output?: R[Key]["output"] }>;
}[keyof R & string];

/** A child's answer, or the receipt of a background start. Narrowing on `agent` narrows `agentId` and `output`. */
export type SubagentOutput<R extends Roster = Roster> = {
  [Key in keyof R & string]:
    | Retype<Extract<wire.SubagentResult, { status: "completed" }>, Child<R, Key> & Field<"output", R[Key]["output"]>>
    | Retype<Exclude<wire.SubagentResult, { status: "completed" }>, Child<R, Key>>;
}[keyof R & string];
