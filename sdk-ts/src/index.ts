export {
  type AgentClient,
  type ClientOptions,
  createClient,
  type SubthreadClient,
  type ThreadsClient,
} from "./client/client.js";
export type { Connection, Observed } from "./client/feed.js";
export { isStoredFile } from "./client/files.js";
export type { ConnectionOptions, SocketClass, SocketLike } from "./client/options.js";
export { isSettled, type RunClient } from "./client/run.js";
export type { ActionRef, ThreadActions, ThreadClient } from "./client/thread.js";
export type { ClientTool, ClientToolContext, ClientToolMap, FindClientTool } from "./client/tools.js";
export type {
  AgentContract,
  AgentId,
  AppContract,
  CommandName,
  Roster,
  RosterOf,
  SubagentData,
  SubagentInput,
  SubagentOutput,
  ToolContract,
  ToolName,
} from "./contract.js";
export {
  ActionClosedError,
  ConnectionError,
  SubthreadError,
  type SubthreadErrorCode,
  ThreadAgentMismatchError,
  ThreadBusyError,
  ThreadDirectExecutionError,
  ThreadNotFoundError,
  UnauthorizedError,
} from "./errors.js";
export { createId } from "./id.js";
export { isActionOf, isToolPart, subagentOf, subagentsOf, type ToolCall, textOf, toolNameOf } from "./parts.js";
// These take the place of the wire types of the same names, to which they add an agent's contract.
export type {
  Action,
  Regenerate,
  Run,
  RunState,
  SendInput,
  SubthreadMessage,
  SubthreadPart,
  ThreadState,
  ToolPart,
  TriggerInput,
} from "./state.js";
export { type ChatActions, type ChatOptions, type ChatState, type ChatStore, createChatStore } from "./store/chat.js";
export type { Store } from "./store/store.js";
export {
  createThreadListStore,
  type ThreadListActions,
  type ThreadListQuery,
  type ThreadListState,
  type ThreadListStore,
} from "./store/threads.js";
export type * from "./wire.gen.js";
