import { messageOf, SubthreadError } from "../errors.js";
import { lookUp } from "../look-up.js";
import type { Claims } from "./calls.js";
import type { BackendContract, Handlers } from "./contract.js";
import { type Secret, verifyRequest } from "./verify.js";

const brand = Symbol.for("subthread.toolError");

/** A failure whose message the model and browsers may read. Any other error is kept from them. */
export class ToolError extends Error {
  override readonly name = "ToolError";
  /** By which a handler from another copy of the package knows it. */
  readonly [brand] = true;
}

/** A backend's functions, and how its calls are verified. */
export type HandlerOptions<B extends BackendContract, Identity> = Handlers<B, Identity> & {
  /** The value of the variable that the config's `secret_env` names. */
  secret: Secret;
  /** Is told of each private error. The default writes it to the console. */
  onError?: (error: unknown) => void;
};

/** A route's function, as Next.js, Hono, Bun and Deno take it. */
export type Handler = (request: Request) => Promise<Response>;

type Call = { type: string; tool: string; agent: string; input?: unknown };

/** Verifies and answers the calls of `subthread serve`: its HTTP tools and its hooks. */
export function createHandler<B extends BackendContract = BackendContract, Identity = Claims>(
  options: HandlerOptions<B, Identity>,
): Handler {
  const { secret, onError = console.error } = options;
  const failure = (status: number, message: string) => Response.json({ error: { message } }, { status });
  return async (request) => {
    if (request.method !== "POST") return failure(405, "Calls are posted.");
    let call: Call | undefined;
    try {
      call = (await verifyRequest(request, secret)) as Call;
      return Response.json(await answer(options, call, request.signal));
    } catch (error) {
      if (brand in Object(error)) return failure(422, messageOf(error));
      if (!call && error instanceof SubthreadError) return failure(error.status ?? 400, error.message);
      onError(error);
      return failure(500, "The handler failed.");
    }
  };
}

async function answer(handlers: object, { type, ...call }: Call, signal: AbortSignal): Promise<unknown> {
  if (type === "tool") {
    const { input, ...context } = call;
    return (await find(handlers, ["tools", call.tool])(input, { ...context, signal })) ?? null;
  }
  const isAgentHook = type === "beforeToolCall" || type === "afterToolResult";
  const owner = isAgentHook ? ["agents", call.agent] : ["rosters", call.tool, call.agent];
  const value = (await find(handlers, [...owner, type])(call)) ?? null;
  return { value: type === "onComplete" && typeof value === "string" ? { notification: value } : value };
}

function find(handlers: object, path: string[]): (...args: unknown[]) => unknown {
  const step = (parent: unknown, key: string) => lookUp(Object(parent), key);
  const found = path.reduce(step, handlers);
  if (typeof found !== "function") throw new Error(`The handler has no function at ${path.join(".")}.`);
  return found as (...args: unknown[]) => unknown;
}
