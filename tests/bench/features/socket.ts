import { once } from "node:events";
import { WebSocket } from "ws";
import { type Server, until } from "./server.ts";

/** A bare socket that only counts its frames, so that a thousand fit in this process. */
export class Socket extends WebSocket {
  snapshots = 0;
  patches = 0;

  /** Resolves once it has a snapshot of each thread. */
  static async watching(server: Server, ...threadIds: string[]): Promise<Socket> {
    const socket = new Socket(`${server.url}/v1/watch`);
    socket.on("message", (frame: Buffer) => {
      const start = frame.toString("utf8", 0, 32);
      if (start.includes('"snapshot"')) socket.emit("snapshot", ++socket.snapshots);
      else if (start.includes('"patch"')) socket.patches++;
    });
    socket.on("snapshot", (count) => count === threadIds.length && socket.emit("watching"));
    await once(socket, "open");
    socket.send(JSON.stringify({ type: "hello" }));
    for (const threadId of threadIds) socket.send(JSON.stringify({ type: "watch", agent: "lead", threadId }));
    await once(socket, "watching");
    return socket;
  }

  /** Resolves once the server has no more for it. */
  async drained(): Promise<void> {
    let seen = -1;
    await until(async () => {
      const before = seen;
      seen = this.snapshots + this.patches;
      this.ping();
      await once(this, "pong");
      return before === seen;
    });
  }
}
