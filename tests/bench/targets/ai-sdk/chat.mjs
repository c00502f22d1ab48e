// The server stores nothing, so the client keeps the history and resends it, as useChat does.
export async function sendMessage({ baseUrl, thread, text, tally, postSse }, onChunk) {
  thread.state.messages ??= [];
  const { messages } = thread.state;
  messages.push({ id: `user-${thread.turns}`, role: "user", parts: [{ type: "text", text }] });

  const parts = [];
  const bytes = await postSse(`${baseUrl}/turn`, { messages }, (chunk) => {
    const { type, toolCallId } = chunk;
    if (type.endsWith("error")) throw new Error(chunk.errorText);
    if (type === "start-step") parts.push({ type: "step-start" });
    if (type === "tool-input-available") parts.push({ type: `tool-${chunk.toolName}`, toolCallId, input: chunk.input });
    if (type === "tool-output-available" && !chunk.preliminary) {
      Object.assign(
        parts.find((part) => part.toolCallId === toolCallId),
        { state: "output-available", output: chunk.output },
      );
    }
    if (type === "text-start") parts.push({ type: "text", text: "" });
    if (type === "text-delta") {
      parts.at(-1).text += chunk.delta;
      tally.parent(chunk.delta);
    }
    onChunk(chunk);
  });

  messages.push({ id: `assistant-${thread.turns}`, role: "assistant", parts });
  return tally.result(bytes);
}
