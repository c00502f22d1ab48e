// What watchers cost: many on one thread, many in one scope, and one that has stopped reading.
import { tokens } from "../outside.ts";
import type { Rig, Row, Topic } from "../rig.ts";
import { completed, many } from "../server.ts";
import { Socket } from "../socket.ts";

async function crowd(rig: Rig, count: number): Promise<Row> {
  await using server = await rig.serve();
  const thread = server.thread();
  await completed(thread.send("Hello"));
  const sockets = await many(count, () => Socket.watching(server, thread.threadId));
  const cost = await server.time(1, async () => {
    await completed(thread.send(rig.outside.message({ say: tokens(100), paceMs: 20 })));
    await sockets.at(-1)?.drained();
  });
  const patches = sockets.reduce((sum, socket) => sum + socket.patches, 0);
  return {
    Watchers: count.toLocaleString("en"),
    "Patches each": patches / count,
    "CPU ms": cost["CPU ms"],
    "CPU µs a patch and watcher": (cost["CPU ms"] * 1000) / patches,
    "Peak MiB": server.memory.peakRssMiB,
  };
}

/** One socket watches 200 threads, each of which is sent a message of 500 KB. */
async function flood(rig: Rig, stalls: boolean): Promise<Row> {
  await using server = await rig.serve();
  const threads = Array.from({ length: 200 }, () => server.thread());
  await many(threads.length, (nth) => completed(server.thread(threads[nth]?.threadId).send("Hello")));
  const socket = await Socket.watching(server, ...threads.map((thread) => thread.threadId));
  if (stalls) socket.pause();
  for (const thread of threads) await completed(thread.send("x".repeat(500_000)));
  const row = { Watcher: stalls ? "Stalled" : "Reading", "Peak MiB": server.memory.peakRssMiB };
  socket.terminate();
  return row;
}

async function deletion(rig: Rig, count: number): Promise<Row> {
  await using server = await rig.serve();
  const create = async () => {
    const thread = server.thread();
    await completed(thread.send("Hello"));
    return thread;
  };
  const [others, doomed] = [await many(count, create), await many(5, create)];
  const socket = await Socket.watching(server, ...others.map((thread) => thread.threadId));
  const cost = await server.timeEach(doomed, async (thread) => {
    await thread.delete();
    await socket.drained();
  });
  const snapshots = (socket.snapshots - count) / doomed.length;
  return { "Other threads watched": count.toLocaleString("en"), ...cost, "Snapshots sent to those": snapshots };
}

export const watchers: Topic = async (rig) => ({
  "A reply of 100 tokens, watched": [await crowd(rig, 1), await crowd(rig, 100), await crowd(rig, 1000)],
  "100 MB for one socket": [await flood(rig, false), await flood(rig, true)],
  "Deleting a tree": [await deletion(rig, 1), await deletion(rig, 1000)],
});
