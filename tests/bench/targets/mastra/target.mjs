import { nodeServer } from "../../lib/serve.mjs";

export const server = nodeServer(import.meta.url, {
  MASTRA_TELEMETRY_DISABLED: "1",
  MASTRA_OFFLINE: "1",
  MASTRA_AUTO_REFRESH_PROVIDERS: "false",
});

export async function runTurn({ baseUrl, thread, text, tally, postSse }) {
  const body = { messages: text, memory: { thread: thread.id, resource: `user-${thread.id}` } };
  const bytes = await postSse(`${baseUrl}/api/agents/supervisor/stream`, body, ({ type, payload }) => {
    if (type.endsWith("error")) throw new Error(JSON.stringify(payload));
    if (type === "text-delta") tally.parent(payload.text);
    if (type === "tool-output" && payload.output.type === "text-delta") {
      tally.child(payload.toolCallId, payload.output.payload.text);
    }
  });
  return tally.result(bytes);
}
