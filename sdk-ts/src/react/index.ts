export type { ClientToolMap } from "../client/tools.js";
export type { AgentContract, SubagentData } from "../contract.js";
export { isActionOf, isToolPart, textOf, toolNameOf } from "../parts.js";
export type { Action, SubthreadMessage, SubthreadPart, ToolPart } from "../state.js";
export type { ChatActions, ChatState } from "../store/chat.js";
export { type AgentBinding, createSubthreadReact, type SubthreadReact } from "./bindings.js";
export type { AgentOptions, ToolRendererMap, ToolRenderProps } from "./context.js";
export { type UseFileResult, useFile } from "./file.js";
export {
  type UseChatResult,
  type UseThreadsResult,
  useChat,
  useChatActions,
  useChatSelector,
  useClient,
  useMessage,
  useMessageIds,
  useSubagent,
  useSubagents,
  useThreads,
} from "./hooks.js";
export { Provider, type ProviderProps, ThreadProvider, type ThreadProviderProps } from "./providers.js";
export { Tool, type ToolProps } from "./tool.js";
