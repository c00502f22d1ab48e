// A Mastra supervisor with one sub-agent and memory on a LibSQL file, behind Mastra's own HTTP routes.
import { join } from "node:path";
import { serve } from "@hono/node-server";
import { Mastra } from "@mastra/core";
import { Agent } from "@mastra/core/agent";
import { MastraServer } from "@mastra/hono";
import { LibSQLStore } from "@mastra/libsql";
import { Memory } from "@mastra/memory";
import { Hono } from "hono";
import { CHILD_DESCRIPTION, CHILD_PROMPT, PARENT_PROMPT } from "../../lib/scenario.mjs";

const model = { id: "bench/bench", url: process.env.MODEL_URL, apiKey: "unused" };
const storage = new LibSQLStore({ id: "bench", url: `file:${join(process.env.DATA_DIR, "mastra.db")}` });

const researcher = new Agent({
  id: "researcher",
  name: "researcher",
  description: CHILD_DESCRIPTION,
  instructions: CHILD_PROMPT,
  model,
});
const supervisor = new Agent({
  id: "supervisor",
  name: "supervisor",
  instructions: PARENT_PROMPT,
  model,
  agents: { researcher },
  memory: new Memory(),
});

const mastra = new Mastra({ agents: { supervisor }, storage });
await storage.init();

const app = new Hono().get("/health", (c) => c.text("ok"));
await new MastraServer({ app, mastra }).init();
serve({
  fetch: app.fetch,
  hostname: "127.0.0.1",
  port: Number(process.env.PORT),
  serverOptions: { keepAliveTimeout: 300_000 },
});
