import type { SocketClass, SocketLike } from "../client/options.js";

/** A WebSocket class whose connections a test can cut. */
export type DroppableSockets = {
  /** Pass it to `createClient`. */
  WebSocket: SocketClass;
  /** Cuts every open connection. The client reconnects by itself. */
  drop(): void;
  /** How many connections have been made and not closed. */
  readonly open: number;
};

/** Wraps a real WebSocket class, to test how an app bears a lost connection to a real server. */
export function droppableSockets(Base: SocketClass = globalThis.WebSocket): DroppableSockets {
  const open = new Set<SocketLike>();
  return {
    WebSocket: class extends Base {
      constructor(url: string) {
        super(url);
        open.add(this);
        this.addEventListener("close", () => open.delete(this));
      }
    },
    drop() {
      // `ws` can cut a connection with no closing handshake, as a network does.
      for (const socket of open as Set<SocketLike & { terminate?(): void }>)
        (socket.terminate ?? socket.close).call(socket);
    },
    get open() {
      return open.size;
    },
  };
}
