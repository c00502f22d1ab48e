// The pattern from the AI SDK's "Subagents" guide: the tool yields the child's growing message.
import { pipeAgentUIStreamToResponse, readUIMessageStream, toUIMessageStream } from "ai";
import { serve } from "../../lib/serve.mjs";
import { createParent, researcher } from "./agents.mjs";

const agent = createParent({
  async *execute({ task }, { abortSignal }) {
    const result = await researcher.stream({ prompt: task, abortSignal });
    yield* readUIMessageStream({ stream: toUIMessageStream({ stream: result.stream }) });
  },
  toModelOutput: ({ output }) => ({ type: "text", value: output.parts.findLast((part) => part.type === "text").text }),
});

serve(({ messages }, response) => pipeAgentUIStreamToResponse({ response, agent, uiMessages: messages }));
