export type * from "./calls.js";
export type { BackendContract, Handlers, HooksOf, ToolsOf } from "./contract.js";
export { createHandler, type Handler, type HandlerOptions, ToolError } from "./handler.js";
export { toNodeListener } from "./node.js";
export { type Secret, verifyRequest } from "./verify.js";
