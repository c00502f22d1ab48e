// LangChain's subagent-as-a-tool pattern on LangGraph. The child runs as a subgraph and inherits
// the parent's SQLite checkpointer; the SSE encoding is LangGraph's own.
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { ChatOpenAI } from "@langchain/openai";
import { createAgent, tool } from "langchain";
import { z } from "zod";
import { CHILD_DESCRIPTION, CHILD_PROMPT, PARENT_PROMPT } from "../../lib/scenario.mjs";
import { SSE_HEADERS, serve } from "../../lib/serve.mjs";

const model = new ChatOpenAI({
  model: "bench",
  apiKey: "unused",
  useResponsesApi: false,
  configuration: { baseURL: process.env.MODEL_URL },
});
const ask = (content) => ({ messages: [{ role: "user", content }] });

const researcher = createAgent({ name: "researcher", model, systemPrompt: CHILD_PROMPT });
const research = tool(async ({ task }, config) => (await researcher.invoke(ask(task), config)).messages.at(-1).text, {
  name: "research",
  description: CHILD_DESCRIPTION,
  schema: z.object({ task: z.string() }),
});
const parent = createAgent({
  model,
  systemPrompt: PARENT_PROMPT,
  tools: [research],
  checkpointer: SqliteSaver.fromConnString(join(process.env.DATA_DIR, "checkpoints.db")),
});

serve(async ({ threadId, text }, res) => {
  const stream = await parent.stream(ask(text), {
    configurable: { thread_id: threadId },
    streamMode: "messages",
    subgraphs: true,
    encoding: "text/event-stream",
  });
  await pipeline(stream, res.writeHead(200, SSE_HEADERS));
});
