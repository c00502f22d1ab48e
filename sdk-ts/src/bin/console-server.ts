// Serves the console's page on this machine, and passes its requests on to a server. So the server need not list the
// console among its allowed origins. It holds no token: the page sends its own with each request.
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import http, { type ClientRequest, type IncomingMessage, type ServerResponse } from "node:http";
import https from "node:https";
import type { AddressInfo } from "node:net";
import { type Duplex, pipeline } from "node:stream";

const page = new URL("../console/", import.meta.url);
const files: Partial<Record<string, [name: string, type: string]>> = {
  "/": ["index.html", "text/html"],
  "/console.js": ["console.js", "text/javascript"],
  "/console.css": ["console.css", "text/css"],
};
const policy = "default-src 'self'; img-src * data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/** `target` is where the server's routes are. It resolves with the address of the page. */
export async function serveConsole(target: URL, port: number): Promise<string> {
  const server = http.createServer((request, response) => {
    if (!isOwnPage(request)) return refuse(response, 403, "forbidden", "The console answers only its own page.");
    if (!isRoute(request)) return void sendFile(request, response);
    const upstream = forward(target, request);
    upstream.on("response", (reply) => {
      response.writeHead(reply.statusCode ?? 502, reply.headers);
      pipeline(reply, response, () => {});
    });
    upstream.on("error", ({ message }) => {
      if (response.headersSent) response.destroy();
      else refuse(response, 502, "connection_failed", `Could not reach ${target.origin}: ${message}`);
    });
    response.on("close", () => upstream.destroy());
    request.pipe(upstream);
  });
  server.on("upgrade", (request: IncomingMessage, socket: Duplex) => {
    socket.on("error", () => {});
    if (!isOwnPage(request) || !isRoute(request)) return socket.destroy();
    const upstream = forward(target, request);
    upstream.on("upgrade", (reply, peer, head) => {
      const headers = Object.entries(reply.headers).map(([name, value]) => `${name}: ${value}\r\n`);
      socket.write(`HTTP/1.1 101 Switching Protocols\r\n${headers.join("")}\r\n`);
      socket.write(head);
      pipeline(socket, peer, socket, () => peer.destroy());
    });
    for (const failure of ["response", "error"]) upstream.on(failure, () => socket.destroy());
    upstream.end();
  });
  await once(server.listen(port, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/`;
}

/** The server cannot check these once the request has been passed on, so no other site's page may get this far. */
function isOwnPage({ headers: { host = "", origin } }: IncomingMessage): boolean {
  return /^(127\.0\.0\.1|localhost)(:\d+)?$/.test(host) && (origin === undefined || origin === `http://${host}`);
}

function isRoute({ url = "" }: IncomingMessage): boolean {
  return url.startsWith("/v1/");
}

function forward(target: URL, { method, url, headers }: IncomingMessage): ClientRequest {
  // Cookies are not kept apart by port, so these would be other local apps'.
  const { host, origin, cookie, referer, ...kept } = headers;
  const path = target.pathname.replace(/\/+$/, "") + url;
  return (target.protocol === "https:" ? https : http).request(target, { method, path, headers: kept });
}

async function sendFile({ url = "" }: IncomingMessage, response: ServerResponse): Promise<void> {
  const [name, type] = files[url.replace(/\?.*/, "")] ?? [];
  const body = name && (await readFile(new URL(name, page)).catch(() => undefined));
  if (!body) return refuse(response, 404, "not_found", "There is no such file.");
  response.writeHead(200, { "content-type": `${type}; charset=utf-8`, "content-security-policy": policy }).end(body);
}

function refuse(response: ServerResponse, status: number, code: string, message: string): void {
  response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify({ error: { code, message } }));
}
