// What `subthread serve` tells a backend.
import type { AgentContract, ToolName } from "../contract.js";
import type { ErrorInfo, JsonValue, Usage } from "../wire.gen.js";

/** The claims of the user's token, or null with no `[auth]`. */
export type Claims = Record<string, unknown> | null;

/** Whom a run works for. */
export type Caller<Identity = Claims, ClientData = unknown> = {
  /** The tenant. */
  scope: string;
  /** From the token, or from a parent's `identity` hook. */
  identity: Identity;
  /** What the client sent with its message. It is untrusted. */
  clientData: ClientData;
};

/** A run of one of these agents. Narrowing on `agent` narrows `clientData`. */
export type RunInfo<C extends AgentContract = AgentContract, Identity = Claims> = C extends unknown
  ? Caller<Identity, C["clientData"]> & { agent: C["id"]; threadId: string; runId: string }
  : never;

/** An HTTP tool's second argument. */
export type ToolContext<C extends AgentContract = AgentContract, Identity = Claims> = RunInfo<C, Identity> & {
  toolCallId: string;
  /** The same if the call is sent again. Hand it to whatever must not happen twice. */
  idempotencyKey: string;
  permissionMode: "read-only" | "ask" | "auto";
  workingDirectory?: string;
  /** Fires when the server hangs up, as on a stop or a timeout. */
  signal: AbortSignal;
};

type HookedCall<C extends AgentContract, Identity> = RunInfo<C, Identity> & {
  toolCallId: string;
  source: "server" | "client" | "subagent";
};

/** What `beforeToolCall` is asked about. Narrowing on `tool` narrows `input`. */
export type BeforeToolCall<C extends AgentContract = AgentContract, Identity = Claims> = {
  [Name in ToolName<C>]: HookedCall<C, Identity> & { tool: Name; input: C["tools"][Name]["input"] };
}[ToolName<C>];

/** What `afterToolResult` is asked about. Narrowing on `tool` narrows `input` and `output`. */
export type AfterToolResult<C extends AgentContract = AgentContract, Identity = Claims> = {
  [Name in ToolName<C>]: HookedCall<C, Identity> & {
    tool: Name;
    /** Null for a workflow's background child. */
    input: C["tools"][Name]["input"] | null;
  } & ({ output: C["tools"][Name]["output"]; error?: undefined } | { output?: undefined; error: ErrorInfo });
}[ToolName<C>];

/** What a mapper is told. */
export type Delegation<Identity = Claims> = {
  tool: string;
  /** The roster key. */
  agent: string;
  /** As the model wrote it. */
  task: string;
  description?: string;
  /** The earlier thread that the model follows up on. */
  threadId?: string;
  parent: { threadId: string; runId: string; toolCallId: string; toolName: string };
  caller: Caller<Identity>;
};

/** What wakes a parent. */
export type Trigger = { notification: string; data?: JsonValue; hidden?: boolean };

/** A background child has settled. */
export type Completion<Child extends AgentContract = AgentContract, Identity = Claims> = {
  tool: string;
  /** The roster key. */
  agent: string;
  task: string;
  description?: string;
  threadId: string;
  /** The same if the hook is called again after a crash. */
  runId: string;
  status: "completed" | "failed" | "cancelled";
  /** Its last answer, which is partial unless it completed. */
  text: string;
  output?: Child["output"];
  error?: ErrorInfo;
  usage: Usage;
  /** The run that delegated. */
  parent: RunInfo<AgentContract, Identity>;
  /** What would wake the parent with no hook. */
  defaultTrigger: Trigger;
};
