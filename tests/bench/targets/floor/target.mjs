import { nodeServer } from "../../lib/serve.mjs";

export const server = nodeServer(import.meta.url);

export async function runTurn({ baseUrl, text, tally, postSse }) {
  const bytes = await postSse(`${baseUrl}/turn`, { text }, ({ child, delta }) => {
    if (child) tally.child(child, delta);
    else tally.parent(delta);
  });
  return tally.result(bytes);
}
