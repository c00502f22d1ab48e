import { createError, isTransient, SubthreadError, toError } from "../errors.js";
import type { ErrorBody } from "../wire.gen.js";
import { retry } from "./backoff.js";
import { toJson } from "./json.js";
import { type ConnectionOptions, resolveToken, resolveUrl } from "./options.js";

/** One HTTP request. */
export type HttpRequest = {
  method: "GET" | "POST" | "PATCH" | "DELETE";
  /** The segments after `/v1`, not yet escaped. */
  path: readonly string[];
  query?: Record<string, string | number | boolean | undefined>;
  body?: unknown;
  /** A repeat changes nothing, so it may be sent again when it is unknown whether it arrived. A GET always is. */
  idempotent?: boolean;
  /** Gives a Blob, and not JSON. */
  binary?: boolean;
  signal?: AbortSignal;
};

/** Sends a request, repeats it while that is safe, and gives its JSON or throws a coded error. */
export function request<T>(options: ConnectionOptions, call: HttpRequest): Promise<T> {
  return exchange(options, call, (response) =>
    call.binary && response.ok ? (response.blob() as Promise<T>) : read<T>(response),
  );
}

/** As `request`, for a reply in JSON Lines, which it gives as they come. */
export async function* requestLines<T>(options: ConnectionOptions, call: HttpRequest): AsyncGenerator<T> {
  const body = await exchange(
    options,
    call,
    async (response) => (response.ok && response.body) || read<never>(response),
  );
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = chunk.value.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const line of lines) yield JSON.parse(line);
    }
  } catch (thrown) {
    throw toError(thrown, "connection_failed", "The reply was cut short");
  } finally {
    await reader.cancel().catch(() => {});
  }
}

async function exchange<T>(
  options: ConnectionOptions,
  call: HttpRequest,
  take: (response: Response) => Promise<T>,
): Promise<T> {
  const { method, signal, idempotent = method === "GET" } = call;
  const url = resolveUrl(options, `/v1/${call.path.map(segment).join("/")}`);
  for (const [name, value] of Object.entries(call.query ?? {})) {
    if (value !== undefined) url.searchParams.set(name, String(value));
  }
  const body = call.body === undefined ? undefined : toJson(call.body);

  const attempt = async (): Promise<T> => {
    const token = await resolveToken(options);
    const headers: Record<string, string> = {};
    if (token) headers.authorization = `Bearer ${token}`;
    if (body) headers["content-type"] = "application/json";
    try {
      // Next.js would otherwise keep a thread's state, such as the one that it read while building.
      const response = await (options.fetch ?? fetch)(url.href, { method, headers, body, signal, cache: "no-store" });
      return await take(response);
    } catch (thrown) {
      throw toError(thrown, "connection_failed", `Could not reach ${url.origin}`);
    }
  };
  const mayRepeat = (error: unknown): boolean =>
    idempotent ? isTransient(error) : (error as SubthreadError).code === "unavailable";
  return retry(attempt, (error, failures) => failures < (options.retries ?? 6) && mayRepeat(error), signal);
}

function segment(name: string): string {
  // A URL drops these however they are escaped, so the request would reach another route.
  if (/^\.{0,2}$/.test(name ?? "")) {
    throw new SubthreadError("invalid_request", `${JSON.stringify(name)} cannot be used as an id.`);
  }
  return encodeURIComponent(name.toWellFormed());
}

async function read<T>(response: Response): Promise<T> {
  const { status } = response;
  const text = await response.text();
  if (status === 204) return undefined as T;
  const json = parse(text);
  if (response.ok && json) return json as T;
  const error = (json as Partial<ErrorBody> | undefined)?.error;
  if (error?.code) throw createError(error, { status });
  // Something else answered: a proxy, which may have passed the request on, or whatever is at a wrong url.
  const code = status >= 500 ? "connection_failed" : (foreignCodes[status] ?? "not_found");
  throw createError(
    { code, message: `${response.url} answered ${status}, but not as a Subthread server.` },
    { status },
  );
}

const foreignCodes: Partial<Record<number, SubthreadError["code"]>> = {
  401: "unauthorized",
  403: "forbidden",
  413: "payload_too_large",
  429: "limit_reached",
};

function parse(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
