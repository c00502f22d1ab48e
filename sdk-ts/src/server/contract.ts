// Turns the `Backend` type that `npx subthread types` writes into the functions that a backend must have.
import type { AgentContract } from "../contract.js";
import type { AfterToolResult, BeforeToolCall, Claims, Completion, Delegation, ToolContext, Trigger } from "./calls.js";

type Reply<T> = T | Promise<T>;
// biome-ignore lint/suspicious/noConfusingVoidType: a hook with no `return` gives void
type Optional<T> = Reply<T | undefined | void>;

type AgentHooks<C extends AgentContract, Identity> = {
  /** Return nothing to allow the call, `{ input }` to rewrite it, or `{ deny }` with a reason. */
  beforeToolCall(call: BeforeToolCall<C, Identity>): Optional<{ input: unknown } | { deny: string }>;
  /** Return nothing to keep the result, or `{ output }` or `{ error }` to take its place. */
  afterToolResult(call: AfterToolResult<C, Identity>): Optional<{ output: unknown } | { error: string }>;
};

type RosterHooks<Child extends AgentContract, Identity> = {
  /** The text that the child reads. */
  task(call: Delegation<Identity>): Reply<string>;
  /** The child's identity. It stays in its caller's scope. */
  identity(call: Delegation<Identity>): Reply<Identity>;
  /** The child's clientData. */
  clientData(call: Delegation<Identity>): Reply<Child["clientData"]>;
  /** What wakes the parent. Return nothing to wake nobody. */
  onComplete(completion: Completion<Child, Identity>): Optional<Trigger | string>;
};

/** The tools and hooks that a config sends to a backend. By itself it stands for any config. */
export type BackendContract = {
  tools: Record<string, { caller: AgentContract }>;
  agents: Record<string, { agent: AgentContract; hooks: keyof AgentHooks<never, never> }>;
  rosters: Record<string, Record<string, { agent: AgentContract; hooks: keyof RosterHooks<never, never> }>>;
};

type None = Record<never, never>;

/** Some of a backend's tools, for a route that answers only those. */
export type ToolsOf<B extends BackendContract, Name extends keyof B["tools"] = keyof B["tools"]> = {
  tools: Pick<B["tools"], Name>;
  agents: None;
  rosters: None;
};

/** A backend's hooks, for a route that answers only those. */
export type HooksOf<B extends BackendContract> = { tools: None; agents: B["agents"]; rosters: B["rosters"] };

type ToolHandler<C extends AgentContract, Name extends string, Identity> = (
  input: C["tools"][Name]["input"],
  context: ToolContext<C, Identity>,
) => Reply<C["tools"][Name]["output"]>;

/** The hooks that the config lists. With no generated types, any may be given. */
type Listed<Key, Hooks, Names extends keyof Hooks> = string extends Key ? Partial<Hooks> : Pick<Hooks, Names>;

/** A section may be left out when nothing in it is required. */
type Section<Name extends string, T> = None extends T ? { [K in Name]?: T } : { [K in Name]: T };

/** One function for each HTTP tool and each listed hook. */
export type Handlers<B extends BackendContract = BackendContract, Identity = Claims> = Section<
  "tools",
  { [Name in keyof B["tools"]]: ToolHandler<B["tools"][Name]["caller"], Name & string, Identity> }
> &
  Section<
    "agents",
    { [Id in keyof B["agents"]]: Listed<Id, AgentHooks<B["agents"][Id]["agent"], Identity>, B["agents"][Id]["hooks"]> }
  > &
  Section<"rosters", { [Tool in keyof B["rosters"]]: RosterHandlers<B["rosters"][Tool], Identity> }>;

type RosterHandlers<R extends BackendContract["rosters"][string], Identity> = {
  [Key in keyof R]: Listed<Key, RosterHooks<R[Key]["agent"], Identity>, R[Key]["hooks"]>;
};
