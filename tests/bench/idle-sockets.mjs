// The server's memory with many idle sockets, each watching a thread of its own: `node idle-sockets.mjs [COUNT]`.
import { once } from "node:events";
import { withRig } from "./lib/rig.mjs";
import * as subthread from "./targets/subthread/target.mjs";

const COUNT = Number(process.argv[2] ?? 10_000);
const AT_ONCE = 100;

/** @param {number} port @param {string} threadId */
async function watch(port, threadId) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/v1/watch`);
  await once(socket, "open");
  socket.send(JSON.stringify({ type: "hello" }));
  socket.send(JSON.stringify({ type: "watch", agent: "parent", threadId }));
  await new Promise((resolve) => {
    socket.onmessage = ({ data }) => JSON.parse(data).type === "snapshot" && resolve();
  });
  return socket;
}

let port = 0;
const target = {
  ...subthread,
  /** @param {Parameters<typeof subthread.server>[0]} rig */
  server(rig) {
    port = rig.port;
    return subthread.server(rig);
  },
};

await withRig(target, { serverCore: 1, driverCore: 0 }, async (rig) => {
  const before = rig.usage().peakRssMiB;
  const sockets = [];
  while (sockets.length < COUNT) {
    const batch = Array.from({ length: AT_ONCE }, (_, n) => watch(port, `idle-${sockets.length + n}`));
    sockets.push(...(await Promise.all(batch)));
  }
  console.log(`${sockets.length} sockets: ${rig.usage().peakRssMiB.toFixed(0)} MiB, from ${before.toFixed(0)} MiB`);
});
process.exit();
