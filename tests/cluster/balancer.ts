// A load balancer that knows nothing of threads: each request and each socket goes to the next node.
import { once } from "node:events";
import { createServer, request } from "node:http";
import { type AddressInfo, connect } from "node:net";
import { pipeline } from "node:stream";
import { onTestFinished } from "vitest";

/** Serves until the test ends, and returns what `createClient` takes. A dead node costs its caller the connection. */
export async function balance(urls: string[]): Promise<string> {
  const nodes = urls.map((url) => new URL(url));
  let turn = 0;
  const next = () => ({ host: "127.0.0.1", port: Number(nodes[turn++ % nodes.length]?.port) });

  const server = createServer((incoming, outgoing) => {
    const { url: path, method, headers } = incoming;
    const onward = request({ ...next(), path, method, headers, agent: false }, (reply) => {
      pipeline(reply, outgoing.writeHead(reply.statusCode ?? 502, reply.headers), () => {});
    });
    incoming.pipe(onward).on("error", () => outgoing.destroy());
  });
  server.on("upgrade", ({ url, headers }, socket) => {
    const onward = connect({ ...next(), noDelay: true });
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${value}\r\n`);
    onward.write(`GET ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    pipeline(socket, onward, socket, () => {});
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}${nodes[0]?.pathname}`;
}
