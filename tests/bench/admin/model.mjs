import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/** A model that answers a number with that many delegations, and anything else with one word. */
export async function serveModel() {
  const server = createServer(async (request, response) => {
    const last = (await json(request)).messages.at(-1);
    const length = (last.role === "user" && Number(last.content)) || 0;
    const call = (_, index) => ({
      index,
      id: `call_${index}`,
      function: { name: "subagent", arguments: JSON.stringify({ agent: "worker", task: `Do part ${index}` }) },
    });
    const choice = length
      ? { delta: { tool_calls: Array.from({ length }, call) }, finish_reason: "tool_calls" }
      : { delta: { content: "Done." }, finish_reason: "stop" };
    const chunk = { choices: [{ index: 0, ...choice }], usage: { prompt_tokens: 100, completion_tokens: 10 } };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: `http://127.0.0.1:${server.address().port}/v1`, close: () => server.close() };
}
