// Not a contender. It makes five canned model calls and passes their bytes on unparsed, so that
// the model and the driver become the bottleneck and the rig's own limit can be read off.
import { once } from "node:events";
import { Agent, request } from "node:http";
import { CHILD_PROMPT, CHILD_TOKENS, CHILDREN, PARENT_PROMPT } from "../../lib/scenario.mjs";
import { SSE_HEADERS, serve } from "../../lib/serve.mjs";

const agent = new Agent({ keepAlive: true });
const tools = [{ type: "function", function: { name: "subagent" } }];
const findings = Array(CHILDREN).fill({ role: "tool", content: `c${CHILD_TOKENS - 1}` });

async function relay(res, system, messages) {
  const req = request(`${process.env.MODEL_URL}/chat/completions`, { method: "POST", agent });
  req.end(JSON.stringify({ stream: true, tools, messages: [{ role: "system", content: system }, ...messages] }));
  const [reply] = await once(req, "response");
  let pending = Buffer.alloc(0);
  reply.on("data", (data) => {
    // Forward whole events only, since the children share one response.
    const bytes = pending.length ? Buffer.concat([pending, data]) : data;
    const last = bytes.lastIndexOf("\n\n");
    const end = last === -1 ? 0 : last + 2;
    res.write(bytes.subarray(0, end));
    pending = bytes.subarray(end);
  });
  await once(reply, "end");
}

serve(async ({ text }, res) => {
  res.writeHead(200, SSE_HEADERS);
  await relay(res, PARENT_PROMPT, [{ role: "user", content: text }]);
  await Promise.all(findings.map((_, i) => relay(res, CHILD_PROMPT, [{ role: "user", content: `Topic ${i}` }])));
  await relay(res, PARENT_PROMPT, findings);
  res.end();
});
