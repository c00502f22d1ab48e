// Opening a short thread and a long one, through each interface.
import { createClient } from "subthread";
import { tokens } from "../outside.ts";
import type { Topic } from "../rig.ts";
import { completed, type Server } from "../server.ts";
import { Socket } from "../socket.ts";

const SIZES = [100, 10_000];
const ROUNDS = 51;

async function read(url: string): Promise<unknown> {
  const reply = await fetch(url);
  if (!reply.ok) throw new Error(await reply.text());
  return reply.json();
}

/** With a new client, so that it connects and holds nothing yet. */
function firstState({ url }: Server, id: string): Promise<void> {
  return new Promise((resolve, onError) => {
    const listener = () => {
      resolve();
      queueMicrotask(() => end());
    };
    const end = createClient({ url }).agent("lead").thread(id).watch(listener, { onError });
  });
}

const WAYS: Record<string, (server: Server, id: string) => Promise<unknown>> = {
  HTTP: ({ url }, id) => read(`${url}/v1/agents/lead/threads/${id}`),
  "HTTP, the oldest page": ({ url }, id) => read(`${url}/v1/agents/lead/threads/${id}?before=101`),
  "A new socket": async (server, id) => (await Socket.watching(server, id)).close(),
  "The client's `watch`": firstState,
  "The AI SDK's history": ({ url }, id) => read(`${url}/v1/agents/lead/chat/${id}`),
};

export const opening: Topic = async (rig) => {
  const fill = (server: Server) =>
    Promise.all(
      SIZES.map(async (size) => {
        for (let turn = 0; turn < size / 2; turn++) {
          await completed(server.thread(`of-${size}`).send(rig.outside.message({ say: tokens(50) })));
        }
      }),
    );
  // Summaries keep the prompts short, and so the filling linear.
  const database = await rig.filled("opening", fill, { model: "context_window = 16000" });
  await using server = await rig.serve({ database });
  const rows = [];
  for (const [way, open] of Object.entries(WAYS)) {
    // The client's first rounds are slow, whichever thread they open.
    await server.time(ROUNDS, () => open(server, `of-${SIZES[0]}`));
    for (const size of SIZES) {
      const cost = await server.time(ROUNDS, () => open(server, `of-${size}`));
      rows.push({ Through: way, Messages: size.toLocaleString("en"), ...cost });
    }
  }
  return { "Opening a thread": rows };
};
