import { once } from "node:events";
import { createClient } from "subthread";
import { expect, onTestFinished, test } from "vitest";
import { WebSocket } from "ws";
import { serverForSuite } from "../harness/server.js";

const server = serverForSuite();

/** Each is 256 KiB. Half of them are still more than the system's socket buffers hold. */
const UPDATES = 120;

test("a watcher that never reads holds back no other, and is kept no backlog", async () => {
  const token = "slow:ada";
  const thread = createClient({ url: server.url, token, WebSocket }).agent("flooder").thread("main");
  const stalled = new WebSocket(`${server.url.replace("http", "ws")}/v1/watch`);
  onTestFinished(() => stalled.terminate());
  const frames: { type: string; state?: unknown }[] = [];
  stalled.on("message", (data) => frames.push(JSON.parse(`${data}`)));
  await once(stalled, "open");
  await thread.send("Flood");
  stalled.send(JSON.stringify({ type: "hello", token }));
  stalled.send(JSON.stringify({ type: "watch", agent: "flooder", threadId: "main" }));
  await expect.poll(() => frames[1]?.type).toBe("snapshot");
  stalled.pause();
  frames.length = 0;

  let updates = 0;
  onTestFinished(thread.watch(() => updates++));
  await expect.poll(() => updates, { timeout: 50_000 }).toBeGreaterThan(UPDATES);
  await thread.stop();

  // All that the server and the system had kept for it arrives now, and then a snapshot in place of the rest.
  stalled.resume();
  await expect.poll(() => frames.at(-1)?.state).toEqual(await thread.refresh());
  expect(frames.length).toBeLessThan(UPDATES / 2);
});
