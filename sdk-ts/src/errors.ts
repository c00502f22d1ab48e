import type { ErrorCode } from "./wire.gen.js";

/** The server's codes, and `connection_failed` for when it gave no answer. */
export type SubthreadErrorCode = ErrorCode | "connection_failed";

const brand = Symbol.for("subthread.error");

/** Every failure that the SDK reports. `instanceof` also recognises errors from another copy of the package. */
export class SubthreadError extends Error {
  /** The one code that a subclass stands for. */
  static readonly code?: SubthreadErrorCode;
  override name = "SubthreadError";
  readonly code: SubthreadErrorCode;
  /** The HTTP status, when a response carried the failure. */
  readonly status?: number;

  constructor(code: SubthreadErrorCode, message: string, options: { status?: number; cause?: unknown } = {}) {
    super(message, options);
    this.code = code;
    this.status = options.status;
    Object.defineProperty(this, brand, { value: true });
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: `this` is the subclass that is asked about
    const code = this.code;
    return brand in Object(value) && (!code || code === (value as SubthreadError).code);
  }
}

/** The token is missing, wrong or expired. */
export class UnauthorizedError extends SubthreadError {
  static override readonly code = "unauthorized";
  override readonly name = "UnauthorizedError";
}

/** This scope has no such thread. */
export class ThreadNotFoundError extends SubthreadError {
  static override readonly code = "thread_not_found";
  override readonly name = "ThreadNotFoundError";
}

/** The thread belongs to another agent. */
export class ThreadAgentMismatchError extends SubthreadError {
  static override readonly code = "thread_agent_mismatch";
  override readonly name = "ThreadAgentMismatchError";
}

/** The thread runs only when its parent delegates to it. */
export class ThreadDirectExecutionError extends SubthreadError {
  static override readonly code = "thread_direct_execution";
  override readonly name = "ThreadDirectExecutionError";
}

/** The thread is working, and the send said `whenBusy: "reject"`. */
export class ThreadBusyError extends SubthreadError {
  static override readonly code = "thread_busy";
  override readonly name = "ThreadBusyError";
}

/** The action was answered, claimed or cancelled first. */
export class ActionClosedError extends SubthreadError {
  static override readonly code = "action_closed";
  override readonly name = "ActionClosedError";
}

/** The server gave no answer, so a write may or may not have been stored. */
export class ConnectionError extends SubthreadError {
  static override readonly code = "connection_failed";
  override readonly name = "ConnectionError";
}

const classes = [
  UnauthorizedError,
  ThreadNotFoundError,
  ThreadAgentMismatchError,
  ThreadDirectExecutionError,
  ThreadBusyError,
  ActionClosedError,
  ConnectionError,
];

/** An error of the class that its code has. */
export function createError(
  { code, message }: { code: SubthreadErrorCode; message: string },
  options?: { status?: number; cause?: unknown },
): SubthreadError {
  return new (classes.find((known) => known.code === code) ?? SubthreadError)(code, message, options);
}

/** The message of whatever was thrown. */
export function messageOf(thrown: unknown): string {
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** Whatever was thrown as a coded error. One that has no code gets this one. */
export function toError(thrown: unknown, code: SubthreadErrorCode, context: string): SubthreadError {
  if (thrown instanceof SubthreadError) return thrown;
  return createError({ code, message: `${context}: ${messageOf(thrown)}` }, { cause: thrown });
}

/** Whether the same request may succeed later. */
export function isTransient(error: unknown): boolean {
  return error instanceof SubthreadError && (error.code === "unavailable" || error.code === "connection_failed");
}
