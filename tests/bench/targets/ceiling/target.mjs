import { nodeServer } from "../../lib/serve.mjs";

export const server = nodeServer(import.meta.url);

export async function runTurn({ baseUrl, text, tally, postSse }) {
  const bytes = await postSse(`${baseUrl}/turn`, { text }, ({ id, choices }) => {
    const delta = choices[0]?.delta.content;
    if (delta?.startsWith("c")) tally.child(id, delta);
    else tally.parent(delta);
  });
  return tally.result(bytes);
}
