// Stands in for an outside service.
import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export type Received<Body> = { path: string; headers: IncomingHttpHeaders; body: string; json: Body };

/** Serves on loopback until the test ends, and gives the origin. */
export async function listenRaw(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** Like `listenRaw`, and records each request. What `answer` returns is sent as JSON, unless it replies by itself. */
export async function listen<Body = Record<string, unknown>>(
  answer: (request: Received<Body>, response: ServerResponse) => unknown,
): Promise<{ url: string; requests: Received<Body>[] }> {
  const requests: Received<Body>[] = [];
  const url = await listenRaw(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const received = { path: request.url ?? "", headers: request.headers, body, json: JSON.parse(body || "null") };
    requests.push(received);
    const reply = await answer(received, response);
    if (!response.headersSent) response.setHeader("content-type", "application/json").end(JSON.stringify(reply));
  });
  return { url, requests };
}

/** A loopback port that was free a moment ago. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}
