import type { Address } from "../client/watches.js";
import { SubthreadError, toError } from "../errors.js";
import type { ClientFrame, CommandCall, CommandOutput, ErrorInfo, Page, ThreadSummary } from "../wire.gen.js";
import { answer, pageOf } from "./fake-routes.js";
import { FakeSocket } from "./fake-socket.js";
import { FakeThread } from "./fake-thread.js";

/** A request that the client made. */
export type FakeRequest = { method: string; path: string; body?: unknown };

/** Speaks the server's protocol in memory, so that tests run the real client. */
export class FakeServer {
  readonly requests: FakeRequest[] = [];
  readonly failures: ErrorInfo[] = [];
  /** By `agent/name`. */
  readonly commands = new Map<string, (input: never) => unknown>();
  readonly #threads: FakeThread[] = [];
  /** Each socket's watches, with the functions that end them. */
  readonly #sockets = new Map<FakeSocket, Map<FakeThread, () => void>>();
  #epoch = 0;

  thread({ agent, threadId }: Address): FakeThread {
    const known = this.#threads.find(({ address }) => address.agent === agent && address.threadId === threadId);
    const thread = known ?? new FakeThread({ agent, threadId });
    if (!known) this.#threads.push(thread);
    return thread;
  }

  get watched(): Address[] {
    return [...this.#sockets.values()].flatMap((watches) => Array.from(watches.keys(), ({ address }) => address));
  }

  connect(): FakeSocket {
    const watches = new Map<FakeThread, () => void>();
    const socket: FakeSocket = new FakeSocket((frame) => this.#receive(socket, watches, frame));
    this.#sockets.set(socket, watches);
    socket.addEventListener("close", () => {
      for (const end of watches.values()) end();
      this.#sockets.delete(socket);
    });
    return socket;
  }

  dropSockets(): void {
    for (const socket of this.#sockets.keys()) socket.close();
  }

  async fetch(address: string, { method = "GET", body }: RequestInit): Promise<Response> {
    const url = new URL(address);
    const request = { method, path: url.pathname, ...(body && { body: JSON.parse(body as string) }) };
    this.requests.push(request);
    try {
      const failure = this.failures.shift();
      if (failure) throw new SubthreadError(failure.code, failure.message);
      const result = await this.#route(url, request);
      return result === undefined ? new Response(null, { status: 204 }) : Response.json(result);
    } catch (thrown) {
      const { code, message } = toError(thrown, "tool_error", "The command failed");
      return Response.json({ error: { code, message } }, { status: 400 });
    }
  }

  async #route({ pathname, searchParams }: URL, { method, body }: FakeRequest): Promise<unknown> {
    const [agent = "", kind, id, ...route] = pathname.split("/").slice(3).map(decodeURIComponent);
    if (id === undefined) return this.#list(agent, searchParams);
    if (kind === "threads")
      return answer(this.thread({ agent, threadId: id }), method, route, searchParams, body as never);
    const command = this.commands.get(`${agent}/${id}`);
    if (!command) throw new SubthreadError("not_found", `Give the fake a handler with onCommand("${agent}", "${id}").`);
    const output = (await command((body as CommandCall).input as never)) ?? null;
    return { output } as CommandOutput;
  }

  #list(agent: string, query: URLSearchParams): Page<ThreadSummary> {
    const filters = (["parentThreadId", "category", "createdBy"] as const).filter((name) => query.has(name));
    const all = this.#threads
      .flatMap(({ state }) => state.thread ?? [])
      .filter((thread) => thread.agent === agent && thread.listVisibility === "visible")
      .filter((thread) => filters.every((name) => thread[name] === query.get(name)))
      .reverse()
      .sort((a, b) => b.updatedAt - a.updatedAt);
    const start = Number(query.get("cursor"));
    const end = start + Number(query.get("limit") ?? 50);
    return { items: all.slice(start, end), nextCursor: end < all.length ? String(end) : undefined };
  }

  #receive(socket: FakeSocket, watches: Map<FakeThread, () => void>, frame: ClientFrame): void {
    if (frame.type === "hello" || frame.type === "ping") {
      socket.push({ type: frame.type === "hello" ? "ready" : "pong" });
      return;
    }
    const thread = this.thread(frame);
    watches.get(thread)?.();
    watches.delete(thread);
    if (frame.type === "unwatch") return;
    const epoch = ++this.#epoch;
    let seq = 0;
    const snapshot = (): void =>
      socket.push({ type: "snapshot", ...thread.address, epoch, seq, state: pageOf(thread) });
    watches.set(
      thread,
      thread.changes.add((ops) => (ops ? socket.push({ type: "patch", epoch, seq: ++seq, ops }) : snapshot())),
    );
    snapshot();
  }
}
