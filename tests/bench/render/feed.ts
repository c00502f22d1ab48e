// Plays the turn over loopback in each library's own protocol. It runs outside the browser, so it costs the page nothing.
import type { Server, ServerResponse } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import type { Plugin } from "vite";
import { type WebSocket, WebSocketServer } from "ws";
import { cardOf, historyOf, TOKENS_A_SECOND, type Turn, tokensOf, turns } from "./turn.ts";

/** Sends one token of one stream. `text` is the stream so far. */
type Deliver = (stream: number, token: string, text: string) => void;

export class Feed {
  turn: Turn = turns.answer;
  #deliver: Deliver = () => {};

  readonly plugin: Plugin = {
    name: "feed",
    configurePreviewServer: ({ httpServer, middlewares }) => {
      new WebSocketServer({ server: httpServer as Server }).on("connection", (socket) => this.#serveSubthread(socket));
      middlewares.use("/api/chat", (request, response) => request.resume().on("end", () => this.#serveAiSdk(response)));
    },
  };

  /** Streams to the page that connected last. The streams are spread evenly in time, as unrelated ones are. */
  async play(): Promise<void> {
    const streams = Array.from({ length: this.turn.cards || 1 }, (_, stream) => tokensOf(this.turn, stream));
    const start = performance.now();
    await Promise.all(
      streams.map(async (tokens, stream) => {
        let text = "";
        for (const [at, token] of tokens.entries()) {
          const wait = start + ((at + stream / streams.length) * 1000) / TOKENS_A_SECOND - performance.now();
          if (wait > 0) await sleep(wait);
          text += token;
          this.#deliver(stream, token, text);
        }
      }),
    );
  }

  #cardsIn(threadId: string): ReturnType<typeof cardOf>[] {
    if (threadId === "root") return Array.from({ length: this.turn.cards }, (_, stream) => cardOf(stream));
    const [, stream = 0, level = 0] = threadId.split("-").map(Number);
    return level < this.turn.depth ? [cardOf(stream, level + 1)] : [];
  }

  #serveSubthread(socket: WebSocket): void {
    const send = (frame: object): void => socket.send(JSON.stringify(frame));
    const watches = new Map<string, { epoch: number; seq: number }>();
    const writing = { id: "answer", role: "assistant", streaming: true, parts: [{ type: "text", text: "" }] };
    socket.on("message", (data) => {
      const { type, agent, threadId } = JSON.parse(String(data));
      if (type === "hello" || type === "ping") send({ type: type === "hello" ? "ready" : "pong" });
      if (type !== "watch") return;
      const calls = this.#cardsIn(threadId).map((data) => ({
        type: "tool-subagent",
        state: "input-available",
        ...call(data),
        data,
      }));
      const last = calls.length > 0 ? { id: "calls", role: "assistant", parts: calls } : writing;
      const messages = (threadId === "root" ? [...historyOf(this.turn), last] : [last]).map((message, position) => ({
        ...message,
        position,
        runId: threadId,
        createdAt: 0,
      }));
      const thread = { agent, threadId, status: "running" };
      const watch = { epoch: watches.size + 1, seq: 0 };
      watches.set(threadId, watch);
      const state = { thread, messages, runs: [], pendingActions: [], childActions: [] };
      send({ type: "snapshot", agent, threadId, ...watch, state });
    });
    this.#deliver = (stream, text) => {
      const watch = watches.get(this.turn.cards > 0 ? cardOf(stream, this.turn.depth).threadId : "root");
      if (!watch) throw new Error(`The page does not watch stream ${stream}.`);
      watch.seq++;
      send({ type: "patch", ...watch, ops: [{ op: "append", messageId: "answer", text }] });
    };
  }

  /** A child streams as the AI SDK's guide to subagents has it: each preliminary result is its whole message so far. */
  #serveAiSdk(response: ServerResponse): void {
    response.writeHead(200, { "content-type": "text/event-stream", "x-vercel-ai-ui-message-stream": "v1" });
    const send = (chunk: object): boolean => response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    send({ type: "start", messageId: "answer" });
    if (this.turn.cards === 0) send({ type: "text-start", id: "text" });
    for (const card of this.#cardsIn("root"))
      send({ type: "tool-input-available", toolName: "subagent", ...call(card) });
    this.#deliver = (stream, delta, text) => {
      if (this.turn.cards === 0) return send({ type: "text-delta", id: "text", delta });
      const { toolCallId } = cardOf(stream);
      const output = { id: toolCallId, role: "assistant", parts: [{ type: "text", text, state: "streaming" }] };
      return send({ type: "tool-output-available", toolCallId, output, preliminary: true });
    };
  }
}

function call({ toolCallId, title }: ReturnType<typeof cardOf>): object {
  return { toolCallId, input: { task: title } };
}
