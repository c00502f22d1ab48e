import { createError, isTransient, SubthreadError, toError } from "../errors.js";
import type { ClientFrame, ServerFrame } from "../wire.gen.js";
import { backoff } from "./backoff.js";
import { toJson } from "./json.js";
import { type ConnectionOptions, resolveToken, resolveUrl, type SocketClass, type SocketLike } from "./options.js";

/** A silent socket is pinged after one of these periods, and given up after the next. */
const HEARTBEAT_MILLIS = 15_000;
/** Failures to connect that pass as a blip, before they are reported. */
const QUIET_FAILURES = 3;

/** What a socket tells its owner. */
type SocketEvents = {
  /** A new connection can take frames. */
  opened(): void;
  received(frame: ServerFrame): void;
  /** The connection ended, and another will be tried. The error is given when the trouble looks lasting. */
  lost(error: SubthreadError | undefined): void;
};

/** One connection, and how far it has come. */
type Attempt = { socket?: SocketLike; open?: boolean; ready?: boolean; silences: number };

/** Stays connected until it is closed: says hello with a fresh token, notices silence, and reconnects with backoff. */
export class Socket {
  readonly #options: ConnectionOptions;
  readonly #events: SocketEvents;
  readonly #class: SocketClass;
  readonly #url: string;
  /** The connection in hand. Events of any other are ignored. */
  #current?: Attempt;
  #failures = 0;
  #heartbeat?: ReturnType<typeof setInterval>;
  #reconnect?: ReturnType<typeof setTimeout>;

  constructor(options: ConnectionOptions, events: SocketEvents) {
    this.#options = options;
    this.#events = events;
    this.#class = options.WebSocket ?? globalThis.WebSocket;
    if (!this.#class) {
      throw new SubthreadError("invalid_request", "There is no global WebSocket. Pass createClient the one from `ws`.");
    }
    this.#url = resolveUrl(options, "/v1/watch").href.replace(/^http/, "ws");
    globalThis.addEventListener?.("online", this.connect);
    void this.connect();
  }

  /** Connects now, unless a connection is in hand. */
  readonly connect = async (): Promise<void> => {
    if (this.#current) return;
    clearTimeout(this.#reconnect);
    const current: Attempt = { silences: 0 };
    this.#current = current;
    const fail = (error: SubthreadError): void => {
      if (this.#current === current) this.#fail(error);
    };
    const dropped = (): void =>
      fail(createError({ code: "connection_failed", message: `Could not reach ${this.#url}` }));
    this.#heartbeat = setInterval(() => {
      if (++current.silences > 2) dropped();
      else if (current.silences > 1) this.send({ type: "ping" });
    }, HEARTBEAT_MILLIS);

    try {
      const token = await resolveToken(this.#options);
      if (this.#current !== current) return;
      const socket = new this.#class(this.#url);
      current.socket = socket;
      socket.addEventListener("close", dropped);
      socket.addEventListener("error", dropped);
      socket.addEventListener("open", () => {
        if (this.#current !== current) return;
        current.open = true;
        this.send({ type: "hello", token });
        this.#events.opened();
      });
      socket.addEventListener("message", ({ data }) => {
        if (this.#current !== current) return;
        current.silences = 0;
        let frame: ServerFrame;
        try {
          frame = JSON.parse(data as string);
        } catch {
          return dropped();
        }
        if (frame.type === "ready") {
          current.ready = true;
          this.#failures = 0;
        } else if (frame.type === "error" && frame.threadId === undefined) fail(createError(frame.error));
        else this.#events.received(frame);
      });
    } catch (thrown) {
      fail(toError(thrown, "connection_failed", `Could not reach ${this.#url}`));
    }
  };

  /** Sends a frame if a connection is open. Otherwise it is dropped: `opened` is the time to say everything again. */
  send(frame: ClientFrame): void {
    if (this.#current?.open) this.#current.socket?.send(toJson(frame));
  }

  close(): void {
    globalThis.removeEventListener?.("online", this.connect);
    this.#release();
  }

  #release(): void {
    const socket = this.#current?.socket;
    this.#current = undefined;
    clearInterval(this.#heartbeat);
    clearTimeout(this.#reconnect);
    socket?.close();
  }

  #fail(error: SubthreadError): void {
    // A token that expires in use is routine. One that is refused while fresh is not.
    const lasting = !this.#current?.ready && (!isTransient(error) || this.#failures >= QUIET_FAILURES);
    this.#release();
    this.#reconnect = setTimeout(this.connect, backoff(this.#failures++));
    this.#events.lost(lasting ? error : undefined);
  }
}
