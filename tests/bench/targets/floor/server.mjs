// A bare relay: the same five model calls with fetch, deltas forwarded. No framework, storage or history.
import { CHILD_DESCRIPTION, CHILD_PROMPT, PARENT_PROMPT } from "../../lib/scenario.mjs";
import { SSE_HEADERS, serve } from "../../lib/serve.mjs";
import { sseParser } from "../../lib/sse.mjs";

const parameters = {
  type: "object",
  properties: { agent: { type: "string" }, task: { type: "string" } },
  required: ["agent", "task"],
};
const TOOLS = [{ type: "function", function: { name: "subagent", description: CHILD_DESCRIPTION, parameters } }];

async function chat(messages, tools, onText) {
  const response = await fetch(`${process.env.MODEL_URL}/chat/completions`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ model: "bench", stream: true, messages, tools }),
  });
  if (!response.ok) throw new Error(await response.text());

  const reply = { role: "assistant", content: "", tool_calls: [] };
  const feed = sseParser(({ choices }) => {
    const delta = choices[0]?.delta;
    if (delta?.content) {
      reply.content += delta.content;
      onText(delta.content);
    }
    for (const { index, ...call } of delta?.tool_calls ?? []) {
      if (call.id) reply.tool_calls[index] = call;
      else reply.tool_calls[index].function.arguments += call.function.arguments;
    }
  });
  const decoder = new TextDecoder();
  for await (const bytes of response.body) feed(decoder.decode(bytes, { stream: true }));
  return reply;
}

const opening = (system, user) => [
  { role: "system", content: system },
  { role: "user", content: user },
];

serve(async ({ text }, res) => {
  res.writeHead(200, SSE_HEADERS);
  const forward = (child) => (delta) => res.write(`data: ${JSON.stringify({ child, delta })}\n\n`);

  const messages = opening(PARENT_PROMPT, text);
  const plan = await chat(messages, TOOLS, forward());
  const results = plan.tool_calls.map(async (call) => {
    const { task } = JSON.parse(call.function.arguments);
    const { content } = await chat(opening(CHILD_PROMPT, task), undefined, forward(call.id));
    return { role: "tool", tool_call_id: call.id, content };
  });
  await chat([...messages, plan, ...(await Promise.all(results))], TOOLS, forward());
  res.end();
});
