import { SubthreadError, toError } from "../errors.js";

/** What the client needs of a WebSocket. The browser's fits, and so does that of the `ws` package. */
export type SocketLike = {
  send(data: string): void;
  close(): void;
  addEventListener(type: "open" | "close" | "error", listener: () => void): void;
  addEventListener(type: "message", listener: (event: { data: unknown }) => void): void;
};

/** A WebSocket class. */
export type SocketClass = new (url: string) => SocketLike;

/** How to reach a server. */
export type ConnectionOptions = {
  /** Where the server's routes are, such as `https://example.com/api`. In a browser it may be relative. */
  url: string;
  /** A bearer token, or a function that gives a fresh one. It is called for each request and each connection. */
  token?: string | (() => string | undefined | Promise<string | undefined>);
  /** Needed to watch threads where there is no global one, as on Node 20. */
  WebSocket?: SocketClass;
  /** The default is the global one. */
  fetch?: (url: string, init: RequestInit) => Promise<Response>;
  /** How many times a request is repeated while that is safe and may help. The default is 6, over about 8 seconds. */
  retries?: number;
};

/** Refuses options with no url, as from an unset variable. */
export function requireUrl(options: ConnectionOptions, caller: string): void {
  if (typeof options?.url === "string") return;
  throw new SubthreadError("invalid_request", `${caller} needs a url, such as { url: "/api" }.`);
}

/** The address of a route. */
export function resolveUrl({ url }: ConnectionOptions, path: string): URL {
  try {
    return new URL(url.replace(/\/+$/, "") + path, globalThis.location?.href);
  } catch (cause) {
    const message = `The client's url is ${JSON.stringify(url)}. Outside a browser it must be a whole address.`;
    throw new SubthreadError("invalid_request", message, { cause });
  }
}

/** The token for one request or connection. */
export async function resolveToken({ token }: ConnectionOptions): Promise<string | undefined> {
  try {
    // A header would drop the newline of a token read from a file, but the socket's first frame would not.
    return (typeof token === "function" ? await token() : token)?.trim();
  } catch (thrown) {
    throw toError(thrown, "unauthorized", "The token function failed");
  }
}
