// Times the plain client with many watched threads, on a socket in memory. It needs Node 22.18 or later.
//   node tests/bench/render/threads.ts
import { setImmediate as tick } from "node:timers/promises";
import { createClient, type SocketLike } from "subthread";

const DELTAS = 200_000;

async function time(threads: number, messages: number): Promise<object> {
  const heard = new Map<string, (event: { data: unknown }) => void>();
  const push = (frame: object): void => heard.get("message")?.({ data: JSON.stringify(frame) });
  const parts = [{ type: "text", text: "Some words. ".repeat(20) }];
  const transcript = Array.from({ length: messages }, (_, position) => ({ id: `m${position}`, position, parts }));
  const state = { messages: transcript, runs: [], pendingActions: [], childActions: [] };
  class Socket implements SocketLike {
    addEventListener(type: string, listener: (event: { data: unknown }) => void): void {
      heard.set(type, listener);
    }
    send(data: string): void {
      const { type, agent, threadId } = JSON.parse(data);
      if (type === "watch") push({ type: "snapshot", agent, threadId, epoch: Number(threadId), seq: 0, state });
    }
    close(): void {}
  }

  const agent = createClient({ url: "http://subthread.invalid", WebSocket: Socket }).agent("support");
  let calls = 0;
  const start = performance.now();
  const ends = Array.from({ length: threads }, (_, id) => agent.thread(String(id)).watch(() => calls++));
  await tick();
  heard.get("open")?.({ data: undefined });
  const opened = performance.now();
  const ops = [{ op: "append", messageId: `m${messages - 1}`, text: "word" }];
  for (let at = 0; at < DELTAS; at++)
    push({ type: "patch", epoch: at % threads, seq: Math.floor(at / threads) + 1, ops });
  const micros = (millis: number): number => Number((millis * 1000).toFixed(1));
  const delta = micros((performance.now() - opened) / DELTAS);
  if (calls !== threads + DELTAS) throw new Error(`The listeners were called ${calls} times.`);
  for (const end of ends) end();
  return { threads, messages, "µs to open one": micros((opened - start) / threads), "µs a delta": delta };
}

await time(100, 100);
console.table([await time(10, 100), await time(100, 100), await time(1000, 100), await time(1, 10_000)]);
