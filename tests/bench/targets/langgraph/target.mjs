import { nodeServer } from "../../lib/serve.mjs";

export const server = nodeServer(import.meta.url, { LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" });

export async function runTurn({ baseUrl, thread, text, tally, postSse }) {
  // Event names carry the namespace: "messages|tools:<id>|model_request:<id>" comes from a child.
  const bytes = await postSse(`${baseUrl}/turn`, { threadId: thread.id, text }, (data, event) => {
    if (event === "error") throw new Error(JSON.stringify(data));
    const [message] = data;
    if (message.type !== "ai") return;
    if (event.includes("|tools:")) tally.child(event, message.content);
    else tally.parent(message.content);
  });
  return tally.result(bytes);
}
