// The AI SDK tuned by hand: child deltas travel as transient data parts instead of whole messages.
import { createAgentUIStream, createUIMessageStream, pipeUIMessageStreamToResponse } from "ai";
import { serve } from "../../lib/serve.mjs";
import { createParent, researcher } from "../ai-sdk/agents.mjs";

const parentWritingTo = (writer) =>
  createParent({
    async execute({ task }, { abortSignal, toolCallId }) {
      const result = await researcher.stream({ prompt: task, abortSignal });
      let text = "";
      for await (const delta of result.textStream) {
        text += delta;
        writer.write({ type: "data-child", id: toolCallId, data: delta, transient: true });
      }
      return text;
    },
  });

serve(({ messages }, response) => {
  const execute = async ({ writer }) =>
    writer.merge(await createAgentUIStream({ agent: parentWritingTo(writer), uiMessages: messages }));
  return pipeUIMessageStreamToResponse({ response, stream: createUIMessageStream({ execute }) });
});
