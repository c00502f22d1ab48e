import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { ToolLoopAgent, tool } from "ai";
import { z } from "zod";
import { CHILD_DESCRIPTION, CHILD_PROMPT, PARENT_PROMPT } from "../../lib/scenario.mjs";

const provider = createOpenAICompatible({ name: "bench", baseURL: process.env.MODEL_URL, includeUsage: true });
const shared = { model: provider("bench"), telemetry: { isEnabled: false } };

export const researcher = new ToolLoopAgent({ ...shared, instructions: CHILD_PROMPT });

const inputSchema = z.object({ task: z.string() });

/** The parent agent, given the behaviour of its delegation tool. */
export function createParent(behaviour) {
  const research = tool({ description: CHILD_DESCRIPTION, inputSchema, ...behaviour });
  return new ToolLoopAgent({ ...shared, instructions: PARENT_PROMPT, tools: { research } });
}
