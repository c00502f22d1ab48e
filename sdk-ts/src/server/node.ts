import type { Handler } from "./handler.js";

// What is used of Node's request and response, so that this entry also loads where there is no Node.
type NodeRequest = AsyncIterable<Uint8Array> & {
  method?: string | undefined;
  headers: Record<string, string | string[] | undefined>;
  readableDidRead: boolean;
};
type NodeResponse = {
  writeHead(status: number, headers: Record<string, string>): { end(body: string): unknown };
  on(event: "close", listener: () => void): unknown;
  writableEnded: boolean;
};

/** Adapts a handler to `node:http` and Express. Mount it before any body parser, since the raw body is what is signed. */
export function toNodeListener(handler: Handler): (request: NodeRequest, response: NodeResponse) => Promise<void> {
  return async (request, response) => {
    const hangUp = new AbortController();
    response.on("close", () => response.writableEnded || hangUp.abort());
    const headers = Object.entries(request.headers).filter(([name]) => !name.startsWith(":"));
    const init = {
      ...(request.method === "POST" && { method: "POST", body: bodyOf(request), duplex: "half" }),
      headers: headers.map(([name, value]): [string, string] => [name, `${value}`]),
      signal: hangUp.signal,
    };
    const forwarded = new Request("http://localhost", init);
    const reply = await handler(forwarded);
    response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text());
  };
}

function bodyOf(request: NodeRequest): ReadableStream<Uint8Array> {
  const chunks = request[Symbol.asyncIterator]();
  return new ReadableStream({
    async start() {
      if (request.readableDidRead) throw new Error("The body was already read. Mount the handler before body parsers.");
    },
    async pull(output) {
      const { done, value } = await chunks.next();
      if (done) output.close();
      else output.enqueue(value);
    },
  });
}
